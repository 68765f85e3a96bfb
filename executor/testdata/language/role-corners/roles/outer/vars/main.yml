shared: outer
entry: own
