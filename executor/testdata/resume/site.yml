# The playbook that is crashed at every write. Each command adds a line to its host's log,
# and each random choice is checked later against a copy of it.
- name: prepare {{ 'the hosts' }}
  hosts: h1:h2
  gather_facts: false
  order: shuffle
  vars_prompt:
    - {name: release, default: "2.4"}
  vars:
    log: "{{ playbook_dir }}/{{ inventory_hostname }}.log"
  roles:
    - {role: app, number: 80}
  handlers:
    - name: restart
      shell: echo restart >> {{ log }}
  tasks:
    - set_fact: {luck: "{{ 1000000000 | random }}"}
    - shell: echo luck {{ luck }} >> {{ log }}; echo {{ luck }}
      register: told
      no_log: true
      notify: restart
    - set_fact: {seen: "{{ seen | default([]) + [item] }}"}
      loop: "{{ range(3) | shuffle }}"
    - block:
        - fail: {msg: planned}
          when: inventory_hostname == 'h2'
      rescue:
        - set_fact: {rescued: "{{ ansible_failed_result.msg }}"}
      always:
        - group_by: {key: "side_{{ inventory_hostname }}"}
    - meta: flush_handlers
    - include_vars: more.yml
    - include_tasks: "{{ ['left', 'right'] | random }}.yml"
    - shell: echo job >> {{ log }}; echo polled
      async: 60
      poll: 30
      register: polled
      when: inventory_hostname == 'h1'
    - shell: echo detached >> {{ log }}
      async: 60
      poll: 0
      register: detached
      when: inventory_hostname == 'h2'
    - async_status: {jid: "{{ detached.ansible_job_id }}"}
      changed_when: false
      when: inventory_hostname == 'h2'
    - add_host: {name: h9, ansible_connection: local, from: "{{ release }}"}
    - set_fact: {leader: "{{ 1000000000 | random }}"}
      run_once: true
    - debug: {}
      register: tried
      until: tried.attempts == 2
      delay: 0
    - set_stats: {data: {hosts: 1}}
    - assert:
        that:
          - told.stdout == luck | string
          - seen | sort == [0, 1, 2]
          - rescued | default('planned') == 'planned'
          - lazy == 'port 80 of ' ~ inventory_hostname
          - went is defined
          - polled.stdout | default('polled') == 'polled'
          - hostvars.h1.leader == hostvars.h2.leader

- hosts: side_h1:h9
  gather_facts: false
  strategy: free
  serial: [2]
  tasks:
    - include_role: {name: app, public: true}
      vars: {number: 81}
    - assert: {that: "hostvars.h9.from == '2.4' and app_name == 'shop'"}
    - fail: {}
      when: inventory_hostname == 'h9'
