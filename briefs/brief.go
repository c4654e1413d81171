// Package briefs turns what was asked into what a worker is told. Load reads
// drafts, Preflight resolves a whole wave or lists all that is wrong with it,
// and Render and its siblings spell the texts typed to workers, the same for
// the same input. It takes plain values, starts nothing and writes nothing.
package briefs

import (
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/text"
)

// A Kind says what a worker returns.
type Kind string

// The kinds of work.
const (
	Impl      Kind = "impl"
	Generator Kind = "generator"
	Reader    Kind = "reader"
	Review    Kind = "review"
	Ops       Kind = "ops"
)

// MustChange reports whether work of this kind has to change a file.
func (k Kind) MustChange() bool { return k == Impl || k == Generator }

// ReadOnly reports whether work of this kind must change no file.
func (k Kind) ReadOnly() bool { return k == Reader || k == Review }

// A Role says whom a worker answers to and whether it has workers of its own.
type Role string

// The roles.
const (
	Worker     Role = "worker"
	Controller Role = "controller"
	Assistant  Role = "assistant"
)

// A Weight says how much judgement the work needs. It is empty if not stated.
type Weight string

// The weights, lightest first.
const (
	CheapOK     Weight = "cheap-ok"
	NeedsClaude Weight = "needs-claude"
	NeedsHuman  Weight = "needs-human"
)

// The limits of a brief that states none.
const (
	defaultAttempts     = 3
	defaultCheckTimeout = 10 * time.Minute
	DefaultOutput       = 64 << 10
)

// A Source is a file whose text goes into a brief.
type Source struct {
	Path string `json:"path"` // as it was written
	Text string `json:"text"`
}

// A Brief is resolved: flags, front matter and settings are merged and sources
// are read, so it renders alike for ever and can be stored as JSON.
type Brief struct {
	Name string `json:"name"`
	Goal string `json:"goal"` // the body; empty only for a plain command
	File string `json:"file,omitempty"`

	// Either Agent or Command is set.
	Agent          string   `json:"agent,omitempty"`
	Model          string   `json:"model,omitempty"`
	PermissionMode string   `json:"permission_mode,omitempty"`
	Args           []string `json:"args,omitempty"`
	Command        []string `json:"command,omitempty"`

	Base    string   `json:"base,omitempty"`
	Kind    Kind     `json:"kind"`
	Role    Role     `json:"role"`
	Owns    []string `json:"owns,omitempty"`
	Protect []string `json:"protect,omitempty"`
	Check   []string `json:"check,omitempty"`
	Prove   []string `json:"prove,omitempty"`

	Spec      []Source `json:"spec,omitempty"`
	Reference []Source `json:"reference,omitempty"`
	Evidence  []Source `json:"evidence,omitempty"`
	Context   []Source `json:"context,omitempty"`
	RoleText  string   `json:"role_text,omitempty"` // the project's own, if it has one

	After   []string `json:"after,omitempty"`   // names, never numbers
	Review  bool     `json:"review,omitempty"`  // it has a paired review, named ReviewName(Name)
	Subject string   `json:"subject,omitempty"` // it is the paired review of this worker, which is not in After
	Weight  Weight   `json:"weight,omitempty"`
	Notify  string   `json:"notify"` // OWNER or OWNER@PATH

	Skills       []string `json:"skills,omitempty"`
	TDD          bool     `json:"tdd,omitempty"`
	Interns      bool     `json:"interns,omitempty"`
	AutoPush     bool     `json:"auto_push,omitempty"`
	AllowUpgrade bool     `json:"allow_upgrade,omitempty"`
	SessionBreak bool     `json:"session_break,omitempty"`

	Attempts     int           `json:"attempts"`
	CheckTimeout time.Duration `json:"check_timeout"`
	Output       int           `json:"output"` // bytes

	// Adopted marks a brief whose worker exists already: make nothing for it.
	Adopted bool `json:"-"`
}

// ReviewName returns the name of a worker's paired review.
func ReviewName(subject string) string { return subject + "-review" }

// MayDispatch reports whether the worker may have workers of its own.
func (b Brief) MayDispatch() bool { return b.Role == Controller || b.Role == Assistant || b.Interns }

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
