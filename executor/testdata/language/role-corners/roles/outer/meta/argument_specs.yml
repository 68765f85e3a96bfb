argument_specs:
  main:
    short_description: Sizes things
    options:
      size: {type: int, required: true}
      colour: {choices: [red, green]}
