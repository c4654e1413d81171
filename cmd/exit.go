package cmd

import "github.com/wavedeck/wavedeck/internal/apperr"

// exitCode is the error's kind, or 0 for no error.
func exitCode(err error) int { return int(apperr.KindOf(err)) }
