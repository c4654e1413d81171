// Package apperr defines the errors that users see. An error has a message that says what happened, a kind that decides
// the exit code, and often a hint that says what to do.
package apperr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
)

// Kind says what the caller should do about an error. Its value is the exit code.
type Kind int

const (
	Usage       Kind = 1 // fix the call
	Machine     Kind = 2 // fix the machine
	NeedsPerson Kind = 3 // get a person
	Retry       Kind = 4 // wait again, or resume
	Rejected    Kind = 5 // have the work redone
)

// Error adds a kind or a hint to an error. Its Error method gives only the message: use Text to show it to a user.
type Error struct {
	Kind Kind // 0 leaves the kind to the errors that Err wraps
	Err  error
	Hint string
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// New returns an error of the given kind, for use as a sentinel.
func New(kind Kind, message string) error { return &Error{Kind: kind, Err: errors.New(message)} }

// Errorf is fmt.Errorf for an error that will be given a kind or a hint.
func Errorf(format string, args ...any) *Error { return &Error{Err: fmt.Errorf(format, args...)} }

// WithKind returns the error with the given kind.
func (e *Error) WithKind(kind Kind) *Error { return &Error{Kind: kind, Err: e.Err, Hint: e.Hint} }

// WithHint returns the error with a line that says what to do about it.
func (e *Error) WithHint(format string, args ...any) error {
	return &Error{Kind: e.Kind, Err: e.Err, Hint: fmt.Sprintf(format, args...)}
}

// List holds an error for each of several workers. Each keeps its own kind and hint.
type List []error

func (l List) Error() string   { return errors.Join(l...).Error() }
func (l List) Unwrap() []error { return l }

// Join returns a List of the errors that are not nil, or nil if there are none.
func Join(errs []error) error {
	errs = slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return err == nil })
	if len(errs) == 0 {
		return nil
	}
	return List(errs)
}

// machineErrors are the system's errors that no change to the call would fix.
var machineErrors = []syscall.Errno{
	syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, syscall.EROFS, syscall.EIO, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM,
}

// KindOf returns the lowest kind among err and the errors that it wraps. That is Usage if none has a kind, and 0 for nil.
func KindOf(err error) Kind {
	if err == nil {
		return 0
	}
	var kinds []Kind
	walk(err, func(err error) {
		switch err := err.(type) { //nolint:errorlint // walk unwraps
		case *Error:
			if err.Kind != 0 {
				kinds = append(kinds, err.Kind)
			}
		case List:
			for _, one := range err {
				kinds = append(kinds, KindOf(one))
			}
		case syscall.Errno:
			if slices.Contains(machineErrors, err) {
				kinds = append(kinds, Machine)
			}
		}
	})
	if errors.Is(err, context.DeadlineExceeded) {
		kinds = append(kinds, Retry)
	}
	if len(kinds) == 0 {
		return Usage
	}
	return slices.Min(kinds)
}

// Hints returns the hints of err and of the errors that it wraps, outermost first.
func Hints(err error) []string {
	var hints []string
	walk(err, func(err error) {
		hinted, ok := err.(*Error) //nolint:errorlint // walk unwraps
		if ok && hinted.Hint != "" && !slices.Contains(hints, hinted.Hint) {
			hints = append(hints, hinted.Hint)
		}
	})
	return hints
}

// Text returns an error as a user sees it: the message, and then a line for each hint.
func Text(err error) string {
	var lines []string
	if list, ok := err.(List); ok { //nolint:errorlint // a wrapped list is part of another message
		for _, one := range list {
			lines = append(lines, Text(one))
		}
		return strings.Join(lines, "\n")
	}
	lines = append(lines, err.Error())
	for _, hint := range Hints(err) {
		lines = append(lines, "hint: "+hint)
	}
	return strings.Join(lines, "\n")
}

// walk visits err and every error that it wraps.
func walk(err error, visit func(error)) {
	if err == nil {
		return
	}
	visit(err)
	walk(errors.Unwrap(err), visit)
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			walk(one, visit)
		}
	}
}

// Line is Text on one line, for an error that becomes part of another message.
func Line(err error) string { return strings.Join(append([]string{err.Error()}, Hints(err)...), "; ") }
