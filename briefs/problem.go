package briefs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

// ErrAgentMissing is wrapped by RepoState.Agent when the program is not installed.
// A PreflightError matches it when nothing else is wrong.
var ErrAgentMissing = apperr.New(apperr.Machine, "agent is missing")

// A Position is where something was written. File may also be a flag, such as
// "--owns", or "stdin". Line is 0 where there is none.
type Position struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return text.Escape(p.File)
	}
	return fmt.Sprintf("%s:%d", text.Escape(p.File), p.Line)
}

// A Problem is one finding of pre-flight. Its message is one line, safe to print.
type Problem struct {
	Position
	Message    string `json:"message"`
	IsMachines bool   `json:"-"` // no change to a brief would fix it
}

func (p Problem) String() string {
	if p.File == "" {
		return p.Message
	}
	return p.Position.String() + ": " + p.Message
}

func problem(at Position, format string, args ...any) Problem {
	message := fmt.Sprintf(format, args...)
	for _, arg := range args {
		if err, ok := arg.(error); ok {
			message = strings.Join(append([]string{message}, apperr.Hints(err)...), "; ")
		}
	}
	return Problem{Position: at, Message: text.Escape(message)}
}

// A mistake is something in a value that is probably not read as its author meant.
type mistake struct {
	message string
	certain bool // no working brief looks like this, so it is refused; other mistakes are warnings
}

// PreflightError is the error of a wave that has problems: a line for each.
type PreflightError struct{ Problems []Problem }

func (e *PreflightError) Error() string {
	if len(e.Problems) == 1 {
		return e.Problems[0].String()
	}
	var b strings.Builder
	fmt.Fprintf(&b, "pre-flight found %d problems", len(e.Problems))
	for _, p := range e.Problems {
		b.WriteString("\n  " + p.String())
	}
	return b.String()
}

// Names reports whether a problem is in the given file.
func (e *PreflightError) Names(file string) bool {
	return slices.ContainsFunc(e.Problems, func(p Problem) bool { return p.File == file })
}

// Unwrap returns ErrAgentMissing if only the machine is at fault, and otherwise nil.
func (e *PreflightError) Unwrap() error {
	if slices.ContainsFunc(e.Problems, func(p Problem) bool { return !p.IsMachines }) {
		return nil
	}
	return ErrAgentMissing
}

// A Result is what pre-flight found.
type Result struct {
	// Adopted says, by file, which briefs stand for workers that exist. It is set even if there are problems.
	Adopted map[string]bool
	// Briefs has each brief after those it depends on, and each paired review
	// just after the worker that it reviews. It is empty if there are problems.
	Briefs   []Brief
	Problems []Problem
	Warnings []Problem
}

// Err returns a *PreflightError if there are problems.
func (r Result) Err() error {
	if len(r.Problems) == 0 {
		return nil
	}
	return &PreflightError{r.Problems}
}
