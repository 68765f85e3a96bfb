# Who counts as in the play while a failure unwinds, and in the plays after it.
- hosts: all
  gather_facts: false
  tasks:
    - block:
        - {name: h3 fails, fail: {}, when: inventory_hostname == 'h3'}
      always:
        - {name: who is in, debug: {msg: "{{ ansible_play_hosts }}"}}
    - {name: who is left, debug: {msg: ["{{ ansible_play_hosts }}", "{{ ansible_play_batch }}", "{{ ansible_play_hosts_all }}"]}}
- hosts: all
  gather_facts: false
  serial: 2
  tasks:
    - {name: next play, debug: {msg: ["{{ ansible_play_hosts }}", "{{ ansible_play_batch }}", "{{ ansible_play_hosts_all }}"]}}
