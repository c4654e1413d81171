package briefs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// RepoState is what pre-flight must know besides the wave. A nil function skips
// the checks that need it.
type RepoState struct {
	Root     string // the checkout that sources are read from
	Bin      string // wavedeck's absolute path, which counts towards a brief's size
	Settings settings.Settings
	Workers  []Existing
	Caller   Caller
	Again    bool // a brief stands only for the worker that has its name

	// Pane, for dispatch --pane, names the worker that takes the wave's one brief.
	Pane string

	// Files lists the repository's files, relative to its top. It is called at
	// most once, and only when an answer depends on it.
	Files func() ([]string, error)

	// Agent checks who would run b: b.Agent (empty for the default) or b.Command,
	// with its model, mode, args and role. Its error refuses the brief; wrap
	// ErrAgentMissing if the program is not installed. Briefs with the same keys share a call.
	Agent func(b Brief) (AgentFacts, error)

	// Base checks a brief's base, and returns what Brief.Base should hold. It is
	// called once for each ref, and with "" for the default.
	Base func(ref string) (string, error)

	// Start finds what the keys on and from stand for, or the keys base and branch if they name the same branch.
	Start func(b Brief) (Start, error)

	// Names lists what the repository goes by: the paths of its checkouts, and the URLs of its remotes.
	Names func() []string
	// Sandbox returns an error unless the machine can make a sandbox.
	Sandbox func() error

	// Branch returns an error unless a branch of that name can be created.
	Branch func(name string) error
}

// An Existing worker is one that the repository has already.
type Existing struct {
	Name          string
	Number        int
	Source        string // its brief's file
	Branch        string // the one that its brief names, if that is still to be created
	OwnBranch     string // the one that it has
	PullBranch    string // that of its open pull request
	Owns          []string
	Protect       []string
	After         []string
	Parent        string // the worker that dispatched it, if one in this repository did
	ReservesScope bool   // others must keep out of its owns, as it is neither landed nor stopped
	Stopped       bool
	Sandbox       bool
	Above         bool // it is the caller or an ancestor of the caller, so the wave may share its files
	IsOpen        bool
	Group         string
	// Pruned marks a worker whose brief is done, which only run is told of. LostName means that a newer one has its name.
	Pruned, LostName bool

	Digest  string
	Command []string

	// These tell whether a brief of another name is this worker's.
	GoalKey, Dir, Base string
	Kind               worker.Kind
	Inputs             []string
	IsReview           bool

	IsDamaged bool // its record cannot be read, so its scope is not known
	Adopt     bool // for run: a brief of this name means this worker, and is not refused
}

// The Caller is who dispatches. The zero value is a person.
type Caller struct {
	Name    string // its name, if it is a worker
	Role    worker.Role
	Interns bool
	IsRun   bool // nobody watches what it starts

	// PermissionMode is the caller's own. A brief that gets no mode from anywhere else inherits it.
	PermissionMode string

	Limits  worker.TaskKeys // its own, if it is a worker
	Allowed *Allowed        // what it may run outside a sandbox; nil if it is not restricted
}

// AgentFacts are what RepoState.Agent found.
type AgentFacts struct {
	Name        string // the profile's name; empty for a plain command
	StopsAtEdit bool   // it will ask a person before its first edit
	CannotEdit  bool   // it will refuse edits without asking
	Bypass      bool   // it asks no permission for anything
	NeedsTools  bool   // its own sandbox keeps it from running the commands for workers

	CountsTokens bool // wavedeck can read its usage
}

// An entry is a brief on its way through pre-flight.
type entry struct {
	Brief
	draft  *Draft
	values map[string]value // the draft's values, and the defaults for the rest
	review *entry

	hasBadMachine bool // it is refused for its machine, so nothing is asked of any machine

	rivals     []*entry // for best-of, the entries that replace this one
	rivalAgent string   // in one of those, the agent that best-of names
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
	byName   map[string]*entry
	existing map[string]*Existing
	finished []Existing // the pruned workers, of which Workers keeps only those that still have their names
	defaults map[string]value
	reported map[Problem]bool // so that a bad flag or default is reported once, and not for each brief
	sources  map[string]sourceText
	agents   map[string]agentResult
	bases    map[string]baseResult
	tree     tree

	groups       map[string][]string // the workers of each best-of group, existing or in the wave
	groupsInWave map[string]bool
	branchOwners map[string]string // the names of workers, by the branch that they name, in lower case
	goalOwners   map[string]string // the names of open workers, by goalKey
}

func newPreflight(w RepoState) *preflight {
	p := &preflight{
		RepoState: w, tree: tree{list: w.Files},
		byName: map[string]*entry{}, existing: map[string]*Existing{}, reported: map[Problem]bool{},
		sources: map[string]sourceText{}, agents: map[string]agentResult{}, bases: map[string]baseResult{},
		branchOwners: map[string]string{}, groups: map[string][]string{}, groupsInWave: map[string]bool{},
	}
	p.finished = slices.DeleteFunc(slices.Clone(w.Workers), func(w Existing) bool { return !w.Pruned })
	p.Workers = slices.DeleteFunc(slices.Clone(w.Workers), func(w Existing) bool { return w.LostName })
	for i, worker := range p.Workers {
		p.existing[worker.Name] = &p.Workers[i]
		p.branchOwners[strings.ToLower(worker.Branch)] = worker.Name
		if worker.Group != "" {
			p.groups[worker.Group] = append(p.groups[worker.Group], worker.Name)
		}
	}
	return p
}

func (p *preflight) add(to *[]Problem, found ...Problem) {
	for _, f := range found {
		if !p.reported[f] {
			p.reported[f] = true
			*to = append(*to, f)
		}
	}
}

func (p *preflight) refuse(at Position, format string, args ...any) {
	p.add(&p.Problems, problem(at, format, args...))
}

func (p *preflight) warn(at Position, format string, args ...any) {
	p.add(&p.Warnings, problem(at, format, args...))
}

func (p *preflight) report(at Position, subject string, m mistake) {
	if m.certain {
		p.refuse(at, "%s %s", subject, m.message)
	} else {
		p.warn(at, "%s %s", subject, m.message)
	}
}

// Preflight resolves a wave, or lists every problem with it. It changes neither
// the drafts nor the state, so it can be run again under a lock.
func Preflight(drafts []*Draft, w RepoState) Result {
	p := newPreflight(w)
	p.readDefaults()
	p.vetSetup()
	p.checkSettingsGlobs()
	if c := w.Caller; c.Name != "" && c.Role == worker.RoleWorker && !c.Interns {
		p.refuse(Position{}, "%q is a worker and may not dispatch; report blocked, and ask your owner for interns",
			c.Name)
	}
	if w.Pane != "" && len(drafts) != 1 {
		p.refuse(Position{File: "--pane"}, "takes one brief, not %d", len(drafts))
		return p.Result
	}
	for _, d := range drafts {
		p.wave = append(p.wave, p.resolve(d))
	}
	p.nameAll()
	p.checkForeignKeys()
	asWritten := p.wave
	p.wave = withRivals(p.wave)
	if !w.Again {
		p.recognise()
	}
	for _, e := range asWritten {
		p.checkRivalsLeft(e)
	}
	p.addNeedsToAfter(asWritten)
	for _, e := range p.wave {
		p.findStart(e)
	}
	p.chooseSandboxes()
	for _, e := range p.wave {
		if e.draft.unreadable {
			continue
		}
		p.raiseWeight(e)
		p.chooseRunner(e)
		if !e.Adopted {
			p.checkWeightKept(e)
			p.checkMachine(e)
			p.checkConfinement(e)
			p.checkDelegation(e)
			p.checkComplete(e)
			p.checkEnforcement(e)
			p.checkIssue(e)
			p.checkRepository(e)
			p.checkDir(e)
			p.checkBranch(e)
			p.readSources(e)
		}
		p.pairReview(e)
		for _, e := range []*entry{e, e.review} {
			if e != nil && !e.Adopted {
				p.choosePermissionMode(e)
				p.checkAgent(e)
				p.checkTokensCounted(e)
				p.checkEscalation(e)
				p.checkBase(e)
				p.checkSize(e)
			}
		}
	}
	order := p.sortWave()
	p.checkOverlaps()
	if len(p.Problems) == 0 {
		for _, e := range order {
			p.Briefs = append(p.Briefs, e.Brief)
		}
	}
	return p.sortedResult()
}

func (p *preflight) sortedResult() Result {
	for _, found := range [][]Problem{p.Problems, p.Warnings} {
		slices.SortStableFunc(found, func(a, b Problem) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
		})
	}
	return p.Result
}

// CheckSettings returns a *PreflightError if [defaults] or setup has a bad key or value, or the
// context file cannot be read. Preflight checks the same.
func CheckSettings(s settings.Settings) error {
	p := newPreflight(RepoState{Settings: s})
	p.readDefaults()
	if v, ok := p.defaults["check"]; ok {
		p.vetCommands(v.at, "check", v.items)
	}
	p.vetSetup()
	p.readContext(restrictions{})
	return p.Err()
}

// Defaults returns the brief that the settings make of one with no keys.
func Defaults(s settings.Settings) Brief {
	p := newPreflight(RepoState{Settings: s})
	p.readDefaults()
	e := p.resolve(&Draft{})
	p.chooseRunner(e)
	return e.Brief
}
