//go:build !crash

package ledger

// Step marks the end of a durable step. Only a build with the crash tag does anything there.
func Step(string) {}
