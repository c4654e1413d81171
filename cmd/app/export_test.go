package app

// HasRight reports whether the table of rights has the operation.
func HasRight(op Operation) bool { return rights[op] != 0 }
