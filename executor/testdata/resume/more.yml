lazy: "port {{ served }} of {{ inventory_hostname }}"
