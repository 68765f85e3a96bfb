# What a role sees of its parents, when it runs again, and its argument_specs.
- hosts: h1
  gather_facts: false
  vars: {shared: play}
  roles:
    - {role: outer, size: 3, vars: {entry: given}}
    - {role: inner, when: false}
    - inner
    - inner
  tasks:
    - {name: after roles, debug: {msg: ["{{ entry | default('gone') }}", "{{ inner_default }}", "{{ shared }}", "{{ role_names | unique }}"]}}
    - include_role: {name: inner, allow_duplicates: false}
    - include_role: {name: inner, allow_duplicates: false}
    - set_fact: {shared: fact}
    - include_role: {name: inner}
      vars: {shared: include}
    - import_role: {name: inner}
      vars: {shared: import}
    - block:
        - import_role: {name: outer}
          vars: {size: many, colour: pink}
      rescue:
        - {name: refused, debug: {msg: "{{ ansible_failed_result.argument_errors | length }}"}}
    - block:
        - include_role: {name: "{{ 'absent' }}_tasks"}
          when: false
        - include_tasks: "{{ 'absent' }}.yml"
      rescue:
        - {name: missing file, debug: {msg: rescued}}
