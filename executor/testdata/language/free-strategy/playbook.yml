# Each host goes its own way through includes, blocks and handlers.
- hosts: all
  gather_facts: false
  strategy: free
  handlers:
    - {name: done, debug: {msg: "{{ mine }}"}}
  tasks:
    - {name: set, set_fact: {mine: "{{ inventory_hostname }}"}, changed_when: true, notify: done, throttle: 1}
    - include_tasks: step.yml
      loop: [1, 2]
    - block:
        - {name: h2 fails, fail: {}, when: mine == 'h2'}
      rescue:
        - {name: rescued, debug: {}}
    - {name: h3 fails, fail: {}, when: mine == 'h3'}
- hosts: all
  gather_facts: false
  strategy: host_pinned
  tasks:
    - {name: pinned, debug: {msg: "{{ hostvars.h3.mine }}"}}
    - meta: end_host
      when: inventory_hostname == 'h1'
    - {name: last, debug: {}}
