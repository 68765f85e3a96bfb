stray: true
