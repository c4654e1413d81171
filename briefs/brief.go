// Package briefs turns what was asked into what a worker is told. Load reads
// drafts, Preflight resolves a whole wave or lists all that is wrong with it,
// and Render and its siblings spell the texts typed to workers, the same for
// the same input. It takes plain values, starts nothing and writes nothing.
package briefs

import (
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
)

// The limits of a brief that states none.
const (
	defaultAttempts     = 3
	DefaultCheckTimeout = 10 * time.Minute
	DefaultOutput       = 64 << 10
)

// A Source is a file whose text goes into a brief.
type Source struct {
	Path string `json:"path"` // as it was written
	Text string `json:"text"`
}

// Brief is a brief with its flags, front matter and settings merged and its sources read. It always renders the same text.
type Brief struct {
	Name string
	Goal string // the body; empty only for a plain command
	File string

	// These keys are stored with the worker. The keys below them only shape its text, or name other workers.
	ledger.FixedKeys
	ledger.TaskKeys

	Spec      []Source
	Reference []Source
	Evidence  []Source
	Context   []Source
	RoleText  string // the project's own, if it has one

	After   []string // names, never numbers
	Subject string   // it is the paired review of this worker, which is not in After
	Notify  string   // OWNER or OWNER@PATH

	Skills       []string
	TDD          bool
	AutoPush     bool
	AllowUpgrade bool

	// Adopted marks a brief whose worker exists already: make nothing for it.
	Adopted bool
}

// ReviewName returns the name of a worker's paired review.
func ReviewName(subject string) string { return subject + "-review" }

// Title is the goal's first line, fit for a commit's subject or a row of a table.
func (b Brief) Title() string {
	if line := firstLine(b.Goal); line != "" {
		return text.Clip(text.Escape(text.Clip(line, 73)), 72)
	}
	return b.Name
}

// firstLine skips rules and fences, and drops a heading's marks.
func firstLine(goal string) string {
	for line := range strings.Lines(goal) {
		if line = strings.TrimSpace(line); strings.Trim(line, "-=*_#`~ ") != "" {
			if rest := strings.TrimLeft(line, "#"); strings.HasPrefix(rest, " ") {
				return strings.TrimSpace(rest)
			}
			return line
		}
	}
	return ""
}
