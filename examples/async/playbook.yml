- name: Three ways for a job to end
  hosts: all
  gather_facts: false
  tasks:
    - name: Wait for a job, whose end is seen at once whatever poll says
      ansible.builtin.shell: sleep 1; echo backed up
      async: 60
      poll: 30
      register: backup

    - name: Use its result
      ansible.builtin.debug:
        var: backup.stdout

    - name: Let a job run out of time
      ansible.builtin.command: sleep 60
      async: 1
      poll: 1
      ignore_errors: true

    - name: Leave a job behind, which reports after the run has ended
      ansible.builtin.shell: sleep 2; echo the table is locked >&2; exit 1
      async: 60
      poll: 0
