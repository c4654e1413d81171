package briefs

import (
	"errors"
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
)

// ErrAgentMissing is wrapped by World.Agent when the program is not installed.
// A Refusal matches it when nothing else is wrong.
var ErrAgentMissing = errors.New("agent is missing")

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
	Message      string `json:"message"`
	AgentMissing bool   `json:"-"`
}

func (p Problem) String() string {
	if p.File == "" {
		return p.Message
	}
	return p.Position.String() + ": " + p.Message
}

func problem(at Position, format string, args ...any) Problem {
	message := strings.ReplaceAll(fmt.Sprintf(format, args...), "\nhint: ", "; ")
	return Problem{Position: at, Message: text.Escape(message)}
}

// PreflightError is the error of a wave that has problems: a line for each.
type PreflightError struct{ Problems []Problem }

func (r *PreflightError) Error() string {
	if len(r.Problems) == 1 {
		return r.Problems[0].String()
	}
	var b strings.Builder
	fmt.Fprintf(&b, "pre-flight found %d problems", len(r.Problems))
	for _, p := range r.Problems {
		b.WriteString("\n  " + p.String())
	}
	return b.String()
}

// Is reports whether target is ErrAgentMissing and only the machine is at fault.
func (r *PreflightError) Is(target error) bool {
	for _, p := range r.Problems {
		if !p.AgentMissing {
			return false
		}
	}
	return target == ErrAgentMissing
}

// A Result is what pre-flight found.
type Result struct {
	// Briefs has each brief after those it depends on, and each paired review
	// just after its subject. It is empty if there are problems.
	Briefs   []Brief
	Problems []Problem
	Warnings []Problem
}

// Err returns a *Refusal if there are problems.
func (r Result) Err() error {
	if len(r.Problems) == 0 {
		return nil
	}
	return &PreflightError{r.Problems}
}
