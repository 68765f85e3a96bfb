- hosts: h1
  gather_facts: false
  tasks:
    - add_host: {name: old, ansible_ssh_host: old.example, ansible_ssh_user: anne, ansible_ssh_port: 2200}
    - add_host: {name: new, ansible_host: new.example, ansible_user: bert, ansible_port: 2201, colour: red}
    - add_host: {name: plain}

- hosts: old:new:plain
  gather_facts: false
  remote_user: "{{ admin }}"
  vars: {admin: carl, z_one: 1, a_one: 2}
  tasks:
    - debug:
        msg: "{{ [ansible_host, ansible_ssh_host, ansible_user, ansible_ssh_user, ansible_port | default('none'), ansible_ssh_port | default('none')] }}"
    - debug:
        msg: "{{ [ansible_host, ansible_delegated_vars.new.colour, ansible_delegated_vars.new.inventory_hostname] }}"
      delegate_to: new
    - debug: {msg: "{{ query('varnames', '^._one$') }}"}

- hosts: h1
  gather_facts: false
  environment:
    LATER: "{{ ansible_env.HOME }}"
    NOW: set
    LEFT_OUT: "{{ omit }}"
  tasks:
    - shell: echo "${LATER-unset} $NOW ${LEFT_OUT-unset}"
      register: said
    - debug: {msg: "{{ said.stdout }}"}
