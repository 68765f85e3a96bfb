all:
  hosts:
    direct: {who: direct}
  children:
    edge:
      vars: {who: edge, nested: {a: 1}}
      hosts:
        cdn[1:5:2]:
        web01: {extra: yes}
    café:
      hosts: señor
