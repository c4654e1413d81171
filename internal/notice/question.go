package notice

import "errors"

// A Question is put to a person. Its texts may hold a brief's words, so escape them before showing them.
type Question struct {
	Text    string
	YesNo   bool   // the answer is "y" or "n"; anything else means no
	Default string // what an empty answer means, if anything
	Details string // to be shown with the question; it may be many lines
}

// An Asker puts a question to a person and returns their answer. An error means that they gave none.
type Asker func(Question) (string, error)

// ErrDeclined means that the person did not agree.
var ErrDeclined = errors.New("declined")
