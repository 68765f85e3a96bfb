- hosts: h1:h2
  gather_facts: false
  tasks:
    - block:
        - set_fact: {luck: "{{ 1000000000 | random }}"}
        - fail: {}
          when: inventory_hostname == 'h2'
      always:
        - meta: clear_host_errors
