- hosts: h1
  gather_facts: false
  roles: [web, db]
  vars: {settings: {kept: 0}}
  tasks:
    -
    - name: one role's topic
      command: "true"
      notify: "web : reload"
    - meta: flush_handlers
    - name: both roles' topic
      command: "true"
      notify: reload
    - meta: flush_handlers
    - include_vars: {dir: vars/parts, hash_behaviour: merge}
    - debug: {msg: "{{ settings | dictsort }}"}
    - validate_argument_spec:
        argument_spec: {count: {type: int, required: true}}
        provided_arguments: {count: null}
      ignore_errors: true
    - validate_argument_spec:
        argument_spec: {word: {type: str, required: true}, count: {type: int}}
        provided_arguments: {word: null, count: null}
      ignore_errors: true
    - {debug: {msg: no loop}, loop: }
    - {debug: {msg: "{{ item }}"}, with_items: " {{ [1, 2] }} "}
    - {debug: {msg: "{{ item is none }}"}, with_items: "{{ none }}"}
