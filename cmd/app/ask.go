package app

import (
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/text"
)

// Confirm returns nil if a person agrees. The clause says what would happen, as in "this starts needs-human work".
func (a *App) Confirm(clause, details string) error {
	if a.Ask == nil {
		return apperr.Errorf("%s, which needs a person's confirmation", clause).
			WithHint("run this at a terminal, or pass --yes if a person has agreed")
	}
	if !a.agrees(clause+". Go ahead?", details) {
		return notice.ErrDeclined
	}
	return nil
}

// agrees needs a person to ask. An error counts as a no.
func (a *App) agrees(question, details string) bool {
	answer, err := a.Ask(notice.Question{Text: question, YesNo: true, Details: details})
	yes, _ := text.Bool(answer)
	return err == nil && yes
}
