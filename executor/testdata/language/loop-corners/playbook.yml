# Loops with names, conditions and facts that depend on the item.
- hosts: h1
  gather_facts: false
  vars:
    rules: ["1 == 1", "2 > 1"]
    port: 80
  tasks:
    - name: undefined loop, false condition
      debug: {}
      loop: "{{ missing }}"
      when: missing is defined
    - name: undefined loop
      debug: {}
      loop: "{{ missing }}"
      ignore_errors: true
    - name: expressions as items
      assert: {that: "{{ item }}"}
      loop: ["port == 80", "port > 1"]
    - name: expressions from a variable
      assert: {that: "{{ item }}"}
      loop: "{{ rules }}"
    - name: a list of expressions
      assert: {that: "{{ rules }}"}
    - name: variable names as items
      debug: {var: "{{ item }}"}
      with_items: [port]
    - name: computed names
      set_fact: {"made_{{ item }}": "{{ item }}"}
      loop: [a, b]
    - name: some items may fail
      fail: {}
      loop: [1, 2]
      when: item == 2
      ignore_errors: "{{ item == 2 }}"
      register: some
    - name: the previous item's result
      debug: {msg: "{{ previous.msg | default('none') }}+{{ item }}"}
      loop: [x, y]
      register: previous
    - name: first found
      debug: {msg: "{{ item | basename }}"}
      with_first_found:
        - files: ["{{ missing }}.yml", nothing.yml, playbook.yml]
    - name: shapes
      debug:
        msg: ["{{ made_a }}", "{{ made_b }}", "{{ some.keys() | reject('eq', 'exception') | sort }}", "{{ some.results[0].keys() | sort }}", "{{ previous.keys() | sort }}"]
    - {name: skipped, debug: {}, when: [true, port == 1], register: skipped}
    - {name: nothing, debug: {}, loop: [], register: nothing}
    - {name: plain, set_fact: {a: 1}, register: plain}
    - name: more shapes
      debug: {msg: ["{{ skipped }}", "{{ nothing }}", "{{ plain }}"]}
