# The ways to name a module and give it arguments, and variables from files.
- hosts: h1
  gather_facts: false
  vars:
    given: {msg: from a dict}
    which: debug
    limits: {a: 1}
  vars_files:
    - [nowhere.yml, vars/one.yml]
    - "vars/{{ next_file }}.yml"
  vars_prompt:
    - {name: asked, default: fallback}
  tasks:
    - {name: action text, action: debug msg=text}
    - {name: action template, action: "{{ which }} msg=computed"}
    - {name: args template, debug: null, args: "{{ given }}"}
    - {name: whole template, debug: "{{ given }}"}
    - {name: own wins, debug: {msg: own}, args: {msg: args}}
    - {name: "named {{ which }}", ansible.legacy.debug: msg="two words"}
    - {name: null message, debug: {msg: null}}
    - {name: quiet, debug: {msg: hidden, verbosity: 1}}
    - {name: files, debug: {msg: ["{{ one }}", "{{ two }}", "{{ asked }}"]}}
    - {name: a folder, include_vars: {dir: vars, name: found, ignore_files: [two.yml]}}
    - {name: merged, include_vars: {file: limits.yml, hash_behaviour: merge}}
    - {name: loaded, debug: {msg: ["{{ found }}", "{{ limits }}"]}}
    - {name: text stays text, set_fact: flag=yes count=3}
    - {name: types, debug: {msg: ["{{ flag }}", "{{ count }}"]}}
    - {name: cacheable, set_fact: {kept: 1, cacheable: true}}
    - {name: both, debug: {msg: ["{{ ansible_facts }}", "{{ ansible_host is defined }}", "{{ ansible_connection is defined }}"]}}
    - {name: bad name, set_fact: {"a-b": 1}, ignore_errors: true}
    - {name: stats, set_stats: {data: {n: 1}}}
    - {name: bad condition, debug: {}, when: missing > 1, ignore_errors: true}
    - {name: bad verdict, debug: {}, failed_when: missing > 1, ignore_errors: true}
    - {name: forgiven, fail: {}, failed_when: false, register: forgiven}
    - {name: verdict, debug: {msg: ["{{ forgiven.failed }}", "{{ forgiven.failed_when_result }}"]}}
