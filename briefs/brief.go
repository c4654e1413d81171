// Package briefs turns brief files and flags into the text that a worker is given.
//
// Load reads each brief into a Draft. Preflight merges the drafts with the
// settings into Briefs, or lists every problem with them. Render writes the text
// for a Brief, and the same input always gives the same text.
//
// The package starts no process and writes no file.
package briefs

import (
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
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
	// Attachment is set, in place of Text, for evidence that is not text or is too long for a brief.
	Attachment *worktree.Attachment `json:"-"`

	folder string // that of the job, if the file was found there and not named
}

// A Brief has its flags, front matter and settings merged, and its sources read.
type Brief struct {
	Name string
	Goal string // the body, under any stated title; empty only for a plain command or an interactive worker
	File string

	// These keys are stored with the worker. The keys below them only shape its text, or name other workers.
	worker.FixedKeys
	worker.TaskKeys

	StatedTitle string // the key "title"; see Title
	ForeignKeys string // the front matter that belongs to another tool

	Spec      []Source
	Reference []Source
	Evidence  []Source
	Context   []Source
	RoleText  string // from [roles] in the settings; empty for the built-in text

	On, From string // as they were written
	Start    Start  // what those two stand for

	After   []string // names, never numbers
	Subject string   // for a paired review, the reviewed worker; it is not in After
	BestOf  []string // an agent for each worker; pre-flight makes a brief of each, which has Group instead
	Group   string   // the name of the brief that best-of has made this one of
	Notify  string   // OWNER or OWNER@PATH

	Skills       []string
	TDD          bool
	TDDReason    string
	BreakReason  string // of session-break
	NeedsTools   bool   // it must run its workers through MCP
	ForPull      bool   // its work is meant for a pull request
	AllowUpgrade bool

	// Adopted means that the brief's worker exists already, and must not be created again.
	Adopted bool
	// StandsFor is the number of that worker, if it is pruned or has another name.
	StandsFor int
}
