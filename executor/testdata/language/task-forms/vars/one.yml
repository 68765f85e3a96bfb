one: "{{ two }} and one"
next_file: two
