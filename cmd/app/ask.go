package app

import (
	"errors"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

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

// Confirm returns nil if a person agrees. The clause says what would happen, as in "this starts needs-human work".
func (a *App) Confirm(clause, details string) error {
	if a.Ask == nil {
		return apperr.Errorf("%s, which needs a person's confirmation", clause).
			WithHint("run this at a terminal, or pass --yes if a person has agreed")
	}
	answer, err := a.Ask(Question{Text: clause + ". Go ahead?", YesNo: true, Details: details})
	yes, _ := text.Bool(strings.TrimSpace(answer))
	if err != nil || !yes {
		return ErrDeclined
	}
	return nil
}
