# It is apart from site.yml, since the test's cost grows with the square of a playbook's length.
- import_playbook: draw.yml

# Serial batches, each with pre and post tasks, delegation and a file change that notifies a handler.
- hosts: h1:h2
  gather_facts: false
  serial: 1
  pre_tasks:
    - set_fact: {"drained_{{ inventory_hostname }}": "{{ luck }}"}
      delegate_to: h3
      delegate_facts: true
  tasks:
    - template: {src: conf.j2, dest: "{{ playbook_dir }}/{{ inventory_hostname }}.conf"}
      notify: reload
      when: inventory_hostname == 'h1'
  handlers:
    - name: reload
      shell: echo reload >> {{ playbook_dir }}/{{ inventory_hostname }}.log
      delegate_to: h3
  post_tasks:
    - pause: {prompt: go on?}
      loop: [1, 2]
      loop_control: {pause: 0.01}
      when: inventory_hostname == 'h2'
    - assert: {that: "hostvars.h3['drained_' ~ inventory_hostname] == luck"}
