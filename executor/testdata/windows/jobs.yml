- hosts: all
  gather_facts: false
  tasks:
    - {name: Start a loop of jobs, nap: {seconds: 2}, async: 300, poll: 0, loop: [1, 2], register: started}
    - {name: End at the first poll, nap: {ending: junk}, async: 300, poll: 100, register: quick}
    - {name: End after several polls, nap: {seconds: 3}, async: 300, poll: 1, register: slow}
    - {name: Time out, nap: {seconds: 300}, async: 1, poll: 1, ignore_errors: true, register: late}
    - {name: Fail gracefully, nap: {ending: refuse}, async: 300, poll: 1, ignore_errors: true, register: refused}
    - {name: Throw, nap: {ending: throw}, async: 300, poll: 1, ignore_errors: true, register: thrown}
    - name: Outlive the connection
      meta: reset_connection
    - ansible.windows.async_status: {jid: "{{ item.ansible_job_id }}"}
      loop: "{{ started.results }}"
      register: gathered
      until: gathered is finished
      retries: 100
      delay: 1
    - {async_status: {jid: "{{ item.ansible_job_id }}", mode: cleanup}, loop: "{{ started.results }}"}
    - {win_stat: {path: "{{ slow.folder }}"}, register: folder}
    - assert:
        that:
          - started.results[0].started == 1 and started.results[0].finished == 0 and started.results[0].ansible_job_id is match('\d+\.\d+$')
          - "'.ansible_async' in started.results[0].results_file and started.results[0].ansible_async_watchdog_pid > 0"
          - gathered.results | map(attribute='slept') | list == [2, 2]
          - quick is changed and quick.slept == 0
          - slow.finished == 1 and slow.slept == 3 and slow.ansible_async_watchdog_pid > 0 and '_suppress_tmpdir_delete' not in slow
          - slow.folder_was_there and 'ansible-tmp-' in slow.folder and not folder.stat.exists
          - late is failed and late is not changed and late.finished == 1 and 'timed out' in late.msg
          - refused is failed and refused is changed and refused.msg == 'refused politely' and refused.slept == 0
          - thrown is failed and thrown is not changed and 'thrown on purpose' in thrown.msg
    - {name: Fire and forget, win_shell: "'forgotten'", async: 300, poll: 0}
