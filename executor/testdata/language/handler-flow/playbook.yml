# Handlers that notify backwards, fail inside a block, include tasks, and share a name.
- hosts: h1:h2
  gather_facts: false
  handlers:
    - {name: first, debug: {msg: first}}
    - {name: second, debug: {msg: second}, changed_when: true, notify: first}
    - {name: twin, debug: {msg: early twin}}
    - {name: twin, debug: {msg: late twin}}
    - {name: from a file, include_tasks: more.yml}
    - block:
        - {name: in a block, debug: {msg: in a block}, listen: topic}
    - {debug: {msg: nameless}, listen: topic}
    - {name: broken, fail: {}, when: inventory_hostname == 'h2'}
  tasks:
    - {name: change, debug: {}, changed_when: true, notify: [second, twin, from a file, topic]}
    - meta: flush_handlers
      when: inventory_hostname == 'h1'
    - {name: between, debug: {msg: between}}
    - block:
        - {name: change again, debug: {}, changed_when: true, notify: broken}
        - meta: flush_handlers
        - {name: after the flush, debug: {msg: fine}}
      rescue:
        - {name: rescued, debug: {msg: "{{ ansible_failed_task.name }}"}}
    - meta: flush_handlers
    - notify: "{{ which }}"
      vars: {which: twin}
      block:
        - {name: inherits notify, debug: {}, changed_when: true}
    - {name: an ignored failure notifies nobody, fail: {}, changed_when: true, ignore_errors: true, notify: second}
