dependencies:
  - src: https://git.example.com/team/base.git
    version: main
