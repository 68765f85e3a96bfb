settings: {first: 1}
