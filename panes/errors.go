package panes

import (
	"errors"
	"slices"
)

// Errors holds an error for each of several workers, which may each call for a different remedy.
type Errors []error

func (e Errors) Error() string   { return errors.Join(e...).Error() }
func (e Errors) Unwrap() []error { return e }

// Join is errors.Join for the errors of several workers.
func Join(errs []error) error {
	if errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil }); len(errs) == 0 {
		return nil
	}
	return Errors(errs)
}
