two: two
