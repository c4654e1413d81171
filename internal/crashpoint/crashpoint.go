//go:build !crash

// Package crashpoint marks the durable steps of an operation, so that a test can kill wavedeck after each one.
package crashpoint

// Hit marks the end of a durable step. Only a build with the crash tag does anything there.
func Hit(string) {}
