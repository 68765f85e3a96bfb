settings: {second: 2}
