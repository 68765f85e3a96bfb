limits: {b: 2}
