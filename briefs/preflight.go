package briefs

import (
	"cmp"
	"slices"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
)

// The World is what pre-flight must know besides the wave. A nil function skips
// the checks that need it.
type RepoState struct {
	Root     string // the checkout that sources are read from
	Bin      string // wavedeck's absolute path, which counts towards a brief's size
	Settings settings.Settings
	Workers  []Existing
	Caller   Caller

	// Pane, for dispatch --pane, names the worker that takes the wave's one brief.
	Pane string

	// Files lists the repository's files, relative to its top. It is called at
	// most once, and only when an answer depends on it.
	Files func() ([]string, error)

	// Agent checks who would run b: b.Agent (empty for the default) or b.Command,
	// with its model, mode, args and role. Its error refuses the brief; wrap
	// ErrAgentMissing if the program is not installed. Briefs alike share a call.
	Agent func(b Brief) (AgentFacts, error)

	// Base checks a brief's base, and returns what Brief.Base should hold. It is
	// called once for each ref, and with "" for the default.
	Base func(ref string) (string, error)
}

// An Existing worker is one that the repository has already.
type Existing struct {
	Name          string
	Number        int
	Owns          []string
	Protect       []string
	After         []string
	Parent        string // the worker that dispatched it, if one in this repository did
	ReservesScope bool   // it still holds its scope: it is neither landed nor stopped
	Stopped       bool
	Above         bool // it is the caller or one of the caller's ancestors, so the wave may nest in its scope
	Adopt         bool // a brief of this name is this worker, not a clash: for run
}

// The Caller is who dispatches. The zero value is a person.
type Caller struct {
	Name    string // its name, if it is a worker
	Role    ledger.Role
	Interns bool
	Owner   string // the default for notify; if empty, Name or else "coordinator"

	// PermissionMode is the caller's own. A brief that gets no mode from anywhere else inherits it.
	PermissionMode string
}

// AgentFacts are what World.Agent found.
type AgentFacts struct {
	Name        string // the profile's name; empty for a plain command
	StopsAtEdit bool   // it will ask a person before its first edit
	CannotEdit  bool   // it will refuse edits without asking
	Bypass      bool   // it asks for nothing
}

// An entry is a brief on its way through pre-flight.
type entry struct {
	Brief
	draft  *Draft
	values map[string]value // the draft's over the defaults
	review *entry
}

// at returns where a key was given, or else where the brief starts.
func (e *entry) at(key string) Position {
	if v, ok := e.values[key]; ok {
		return v.at
	}
	return e.draft.start()
}

type preflight struct {
	RepoState
	Result
	wave     []*entry
	named    map[string]*entry
	existing map[string]*Existing
	defaults map[string]value
	said     map[Problem]bool // a bad flag or default is one problem, not one a brief
	sources  map[string]sourceText
	agents   map[string]agentAnswer
	bases    map[string]baseAnswer
	tree     tree
}

func newPreflight(w RepoState) *preflight {
	p := &preflight{
		RepoState: w, tree: tree{list: w.Files},
		named: map[string]*entry{}, existing: map[string]*Existing{}, said: map[Problem]bool{},
		sources: map[string]sourceText{}, agents: map[string]agentAnswer{}, bases: map[string]baseAnswer{},
	}
	for i := range w.Workers {
		p.existing[w.Workers[i].Name] = &w.Workers[i]
	}
	return p
}

func (p *preflight) add(to *[]Problem, found ...Problem) {
	for _, f := range found {
		if !p.said[f] {
			p.said[f], *to = true, append(*to, f)
		}
	}
}

func (p *preflight) refuse(at Position, format string, args ...any) {
	p.add(&p.Problems, problem(at, format, args...))
}

func (p *preflight) warn(at Position, format string, args ...any) {
	p.add(&p.Warnings, problem(at, format, args...))
}

// Preflight resolves a wave, or lists every problem with it. It changes neither
// the drafts nor the world, so it can be run again under a lock.
func Preflight(drafts []*Draft, w RepoState) Result {
	p := newPreflight(w)
	p.readDefaults()
	if c := w.Caller; c.Name != "" && c.Role == ledger.RoleWorker && !c.Interns {
		p.refuse(Position{}, "%q is a worker and may not dispatch; report blocked, and ask your owner for interns", c.Name)
	}
	if w.Pane != "" && len(drafts) != 1 {
		p.refuse(Position{File: "--pane"}, "takes one brief, not %d", len(drafts))
		return p.Result
	}
	for _, d := range drafts {
		p.wave = append(p.wave, p.resolve(d))
	}
	p.nameAll()
	for _, e := range p.wave {
		if e.draft.unread {
			continue
		}
		p.weigh(e)
		p.chooseRunner(e)
		if !e.Adopted {
			p.checkComplete(e)
			p.readSources(e)
		}
		p.pairReview(e)
		for _, e := range []*entry{e, e.review} {
			if e != nil && !e.Adopted {
				p.checkAgent(e)
				p.checkBase(e)
				p.checkSize(e)
			}
		}
	}
	order := p.order()
	p.checkOverlaps()
	if len(p.Problems) == 0 {
		for _, e := range order {
			p.Briefs = append(p.Briefs, e.Brief)
		}
	}
	return p.sorted()
}

func (p *preflight) sorted() Result {
	for _, found := range [][]Problem{p.Problems, p.Warnings} {
		slices.SortStableFunc(found, func(a, b Problem) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
		})
	}
	return p.Result
}

// CheckSettings returns a *Refusal if [defaults] has a bad key or value, or the
// context file cannot be read. Preflight checks the same.
func CheckSettings(s settings.Settings) error {
	p := newPreflight(RepoState{Settings: s})
	p.readDefaults()
	p.context()
	return p.Err()
}
