# Modules and parameters that are not native, as root, in check mode and as a job.
- hosts: h1
  gather_facts: false
  become: true
  tasks:
    - {name: predict, dpkg_selections: {name: curl, selection: hold}, check_mode: true}
    - {name: hold twice, dpkg_selections: {name: curl, selection: hold}, loop: [1, 2]}
    - {name: release in a job, dpkg_selections: {name: curl, selection: install}, async: 60, poll: 1}
    - {name: from a collection, ns.kit.whoami: , become_user: app, register: who}
    - {name: a label, copy: {content: text, dest: /tmp/labelled, setype: tmp_t}, loop: [1, 2]}
    - {name: a label on a folder, file: {path: /tmp/folder, state: directory, setype: tmp_t}}
    - {name: results, debug: {msg: "{{ who.user }}"}}
