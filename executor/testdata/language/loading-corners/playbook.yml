- import_playbook: inner.yml
  become: false
