- name: inner
  debug: {msg: ["{{ size | default('none') }}", "{{ shared }}", "{{ ansible_parent_role_names | default('no parents') }}"]}
