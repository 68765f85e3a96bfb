role: inventory file
own: inventory
