- hosts: h1:h2
  gather_facts: false
  tasks:
    - name: retries run out, and failed_when says that is fine
      command: "false"
      register: spared
      until: spared.rc == 0
      retries: 1
      delay: 0
      failed_when: false
    - debug: {msg: "{{ [spared.failed, spared.failed_when_result, spared.attempts] }}"}
    - name: the same in a loop
      command: "false"
      loop: [1, 2]
      register: each
      until: each.rc == 0
      retries: 1
      delay: 0
      failed_when: each.rc > 1
    - name: retries run out with no failed_when
      command: "true"
      until: false
      retries: 1
      delay: 0
      ignore_errors: true
    - name: a delegate whose name is empty
      command: "true"
      delegate_to: "{{ nobody | default('') }}"
      ignore_errors: true
    - name: an omitted delegate
      command: "true"
      delegate_to: "{{ nobody | default(omit) }}"
    - block:
        - fail:
          when: inventory_hostname == 'h1'
        - debug: {msg: not failed}
      always:
        - meta: clear_host_errors
    - debug: {msg: after the pardon}
    - block:
        - fail:
          when: inventory_hostname == 'h2'
      always:
        - debug: {msg: no pardon this time}
    - debug: {msg: last}
