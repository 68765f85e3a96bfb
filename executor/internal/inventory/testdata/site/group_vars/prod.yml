layer: playbook prod
