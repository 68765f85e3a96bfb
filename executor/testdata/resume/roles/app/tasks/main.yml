- set_fact: {served: "{{ number }}"}
  changed_when: true
  notify: note
