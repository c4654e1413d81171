// Package notice defines what a command tells its user while it runs. The command line prints notices on stderr, and
// the dashboard shows the warnings in its status line.
package notice

import (
	"errors"
	"fmt"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// A Level says how much a notice matters.
type Level int

const (
	Progress Level = iota // what the command is doing or waiting for
	Warning               // something that the user should know even if the command succeeds
)

// A Notice is one message to the user. Its text may hold a worker's words, so escape it before showing it.
type Notice struct {
	Level Level
	Text  string
}

// String returns the notice as the command line prints it.
func (n Notice) String() string {
	if n.Level == Warning {
		return "warning: " + n.Text
	}
	return n.Text
}

// A Func receives notices, from any goroutine. A nil Func drops them.
type Func func(Notice)

func (f Func) Progressf(format string, args ...any) { f.send(Progress, format, args) }

func (f Func) Warnf(format string, args ...any) { f.send(Warning, format, args) }

// WarnOf sends an error, with its hints, as a warning. It does nothing for nil.
func (f Func) WarnOf(err error) {
	if err != nil {
		f.Warnf("%s", apperr.Text(err))
	}
}

func (f Func) send(level Level, format string, args []any) {
	if f != nil {
		f(Notice{level, fmt.Sprintf(format, args...)})
	}
}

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
