package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/worktree"
)

// A preflight answers the questions that package briefs has about the repository and the machine.
type preflight struct {
	*App
	settings settings.Settings
	caller   *ledger.Worker           // nil unless the caller is a worker
	origin   *ledger.Ledger           // of the repository that the caller is in
	bases    map[string]worktree.Base // by the brief's spelling, and by the stored one
	gitErr   error                    // a failure of git, which no change to a brief would fix

	defaultBase      string
	waitsForMachines bool // an unreachable machine refuses no brief

	sandboxTried bool
	sandboxErr   error
}

func (a *App) newPreflight(ctx context.Context) (*preflight, error) {
	p := &preflight{App: a, origin: a.Ledger, bases: map[string]worktree.Base{}}
	if a.Caller != nil {
		p.caller, p.origin = a.Caller.Load(), a.Caller.Ledger
	} else if a.WorkDir != "" && !sameFolder(a.WorkDir, a.RepoPath) {
		if here, err := ledgerAt(ctx, a.WorkDir); err == nil {
			p.origin = here
		}
	}
	var err error
	p.settings, err = a.Settings()
	return p, err
}

func (a *App) warnOfProblems(warnings []briefs.Problem) {
	for _, warning := range warnings {
		a.Notify.Warnf("%s", warning)
	}
}

// checkDrafts pre-flights the drafts. Most waves name no inactive worker, and are checked without reading one.
func (d *dispatch) checkDrafts(ctx context.Context) (briefs.Result, error) {
	if !d.Adopt && d.Pane == "" && len(d.Issues) == 0 {
		state, isPartial, err := d.waveState(ctx, d.Ledger.ListActive)
		if err != nil {
			return briefs.Result{}, err
		}
		result := briefs.Preflight(d.drafts, state)
		namesOthers := slices.ContainsFunc(result.Briefs, func(b briefs.Brief) bool { return len(b.After) > 0 })
		mayNeedOthers := result.Err() != nil || namesOthers
		if !isPartial || !mayNeedOthers {
			return result, cmp.Or(d.gitErr, result.Err())
		}
	}
	state, _, err := d.waveState(ctx, d.Ledger.List)
	if err != nil {
		return briefs.Result{}, err
	}
	result := briefs.Preflight(d.drafts, state)
	return result, cmp.Or(d.gitErr, result.Err())
}

type lister = func() ([]*ledger.Worker, error)

// waveState is repoState with the dispatch's own options.
func (d *dispatch) waveState(ctx context.Context, list lister) (briefs.RepoState, bool, error) {
	var workers []*ledger.Worker
	state, isPartial, err := d.repoState(ctx, func() (_ []*ledger.Worker, err error) {
		workers, err = list()
		return workers, err
	})
	state.Pane = d.Pane
	for i := range state.Workers {
		state.Workers[i].Adopt = state.Workers[i].Adopt && d.Adopt
	}
	if d.Adopt && !d.Again {
		newest := map[string]int{}
		for _, w := range workers {
			newest[w.Name] = w.Number
		}
		state.Finished = map[string][]briefs.Existing{}
		for _, w := range finishedWorkers(workers) {
			state.Finished[w.Name] = append(state.Finished[w.Name], w)
			if newest[w.Name] == w.Number {
				state.Workers = append(state.Workers, w)
			}
		}
	}
	return state, isPartial, err
}

// finishedWorkers describes the pruned workers whose briefs are done, and which no newer worker has repeated. A reader is
// done once it is accepted, and a rival is done once any of its group is. A landing that the user undid counts too,
// since nothing may land it again unasked.
func finishedWorkers(workers []*ledger.Worker) (finished []briefs.Existing) {
	type work struct{ name, goal string }
	newest := map[work]int{}
	for _, w := range workers {
		newest[work{w.Name, w.Spec.Digest}] = w.Number
	}
	workers = slices.DeleteFunc(slices.Clone(workers), func(w *ledger.Worker) bool {
		return !w.Pruned() || newest[work{w.Name, w.Spec.Digest}] != w.Number || w.Spec.Subject != 0
	})
	isDone := func(w *ledger.Worker) bool {
		return w != nil && (w.State() == ledger.Landed || (w.Accepted() && !w.Spec.Kind.MustChange()))
	}
	winners := ledger.Winners(workers)
	for _, w := range workers {
		if isDone(w) || isDone(winners[w.Spec.Group]) {
			finished = append(finished, briefs.Existing{
				Name: w.Name, Number: w.Number, Source: w.Spec.Source, Group: w.Spec.Group.Name,
				Adopt: true, Pruned: true, Digest: w.Spec.Digest, Command: w.Spec.Command,
			})
		}
	}
	return finished
}

// repoState describes the repository. A worker that list leaves out is known only by its name, and makes it partial.
func (p *preflight) repoState(ctx context.Context, list lister) (state briefs.RepoState, isPartial bool, err error) {
	state = briefs.RepoState{
		Root: cmp.Or(p.Repo.Here, p.Ledger.Checkout), Bin: p.Ledger.BinPath(), Settings: p.settings,
		Agent:   func(b briefs.Brief) (briefs.AgentFacts, error) { return p.checkAgent(ctx, b) },
		Base:    func(ref string) (string, error) { return p.checkBase(ctx, ref) },
		Branch:  func(name string) error { return p.Repo.CheckNewBranch(ctx, name) },
		Sandbox: func() error { return p.trySandbox(ctx) },
		Files:   func() ([]string, error) { return p.files(ctx) },
	}
	if c := p.caller; c != nil {
		state.Caller = briefs.Caller{
			Name: c.Name, Role: c.Spec.Role, Interns: c.Spec.Interns, PermissionMode: c.Spec.PermissionMode,
			Attempts: c.Spec.Attempts,
		}
	}
	state.Caller.Restricted = p.Restricted
	dirs, err := p.Ledger.WorkerDirs()
	if err != nil {
		return state, false, err
	}
	workers, err := list()
	if err != nil {
		return state, false, err
	}
	names, read, above := map[int]string{}, map[int]*ledger.Worker{}, map[ledger.WorkerID]bool{}
	for _, dir := range dirs {
		names[dir.Number] = dir.Name
	}
	for _, w := range workers {
		read[w.Number] = w
	}
	for _, w := range withAncestors(p.caller) {
		above[w.ID()] = true
	}
	for _, dir := range dirs {
		switch w := read[dir.Number]; {
		case w == nil:
			isPartial = true
			state.Workers = append(state.Workers, briefs.Existing{Name: dir.Name, Number: dir.Number})
		case !w.Pruned():
			state.Workers = append(state.Workers, p.existing(w, names, above[w.ID()]))
		}
	}
	return state, isPartial, nil
}

func (p *preflight) existing(w *ledger.Worker, names map[int]string, isAbove bool) briefs.Existing {
	e := briefs.Existing{
		Name: w.Name, Number: w.Number, Source: w.Spec.Source, Owns: w.Spec.Owns, Protect: w.Spec.Protect,
		ReservesScope: w.ReservesScope(), Stopped: w.State() == ledger.Stopped,
		IsOpen: !w.Closed(), Digest: cmp.Or(w.Spec.GoalDigest, w.Spec.Digest), Command: w.Spec.Command,
		Sandbox: w.Spec.Sandbox, Group: w.Spec.Group.Name, Above: isAbove, Adopt: w.ChildOf(p.Caller),
	}
	if w.Branch == "" && !w.Closed() {
		e.Branch = w.Spec.Branch
	}
	for _, number := range w.Spec.After {
		e.After = append(e.After, names[number])
	}
	if parent := w.Spec.Parent; parent != nil && parent.Repo == p.Ledger.Key {
		e.Parent = names[parent.Number]
	}
	return e
}

// trySandbox makes one sandbox for a whole wave.
func (p *preflight) trySandbox(ctx context.Context) error {
	if !p.sandboxTried {
		p.sandboxTried, p.sandboxErr = true, sandbox.TryUnlessTried(ctx, p.Ledger.SandboxMemo())
	}
	return p.sandboxErr
}

// files lists the files of the default base.
func (p *preflight) files(ctx context.Context) ([]string, error) {
	ref, err := p.checkBase(ctx, "")
	if err != nil {
		return nil, nil //nolint:nilerr // a brief that relies on this base is refused for it; others have their own
	}
	return p.Repo.Files(ctx, p.bases[ref].Commit)
}

// checkBase resolves a base once, and returns a name for it that means the same from any checkout.
func (p *preflight) checkBase(ctx context.Context, ref string) (string, error) {
	isController := p.caller != nil && p.caller.Spec.Role == ledger.RoleController
	if ref == "" && isController && p.caller.Ledger.Key == p.Ledger.Key {
		ref = p.caller.Branch
	}
	ref = cmp.Or(ref, p.defaultBase)
	base, isKnown := p.bases[ref]
	if !isKnown {
		var err error
		base, err = p.Repo.Resolve(ctx, ref)
		if errors.Is(err, worktree.ErrGit) {
			p.gitErr = err
		}
		if err != nil {
			return "", err
		}
	}
	name := cmp.Or(base.Branch, strings.TrimPrefix(base.Ref, "refs/remotes/"))
	p.bases[ref], p.bases[name] = base, base
	return name, nil
}

// DefaultBase returns the base that a brief with none would get now, or "" if there is none.
func (a *App) DefaultBase(ctx context.Context) string {
	p := &preflight{App: a, bases: map[string]worktree.Base{}}
	name, _ := p.checkBase(ctx, "") // a brief that relies on it is refused
	return name
}

// checkAgent checks that the brief's agent or command can run it.
func (p *preflight) checkAgent(ctx context.Context, b briefs.Brief) (_ briefs.AgentFacts, err error) {
	if !b.IsLocal() {
		b.Agent, err = p.checkMachines(ctx, b)
	} else if b.Plain() {
		err = checkProgram(b.Command[0])
	}
	if err != nil || b.Plain() {
		return briefs.AgentFacts{}, err
	}
	profile, err := agents.Lookup(b.Agent, p.settings.Agents)
	if err == nil && b.IsLocal() {
		_, err = profile.Installed()
	}
	if errors.Is(err, agents.ErrMissing) {
		err = notInstalledError{err}
	}
	if err != nil {
		return briefs.AgentFacts{}, err
	}
	may, err := profile.Permissions(b.PermissionMode, b.Args)
	facts := briefs.AgentFacts{
		Name: profile.Name, StopsAtEdit: may.StopsAtEdit, CannotEdit: may.CannotEdit, Bypass: may.Bypass,
		CountsTokens: profile.CountsTokens(), NeedsTools: may.Sandboxed,
	}
	return facts, err
}

// Defaults returns what a brief with no keys would get, as a new worker or as a further brief for the given one. It is
// advice, so it hides errors.
func (a *App) Defaults(w *ledger.Worker) briefs.Brief {
	s, _ := a.Settings()
	b := briefs.Defaults(s)
	if w != nil {
		b.FixedKeys = w.Spec.FixedKeys
	} else if !b.Plain() {
		if profile, err := agents.Lookup(b.Agent, s.Agents); err == nil {
			b.Agent = profile.Name
		}
	}
	return b
}

// isOnPath reports whether a program must be found before its worker starts.
func isOnPath(program string) bool {
	isInWorktree := !filepath.IsAbs(program) && strings.Contains(program, "/") // which does not exist yet
	return !isInWorktree && program != "wavedeck"                              // every worker has that on its PATH
}

func checkProgram(program string) error {
	if !isOnPath(program) {
		return nil
	}
	if _, err := exec.LookPath(program); err != nil {
		return notInstalledError{fmt.Errorf("command %q is not found, or cannot be run", program)}
	}
	return nil
}

// notInstalledError keeps an error's words, and marks it as briefs.ErrAgentMissing.
type notInstalledError struct{ error }

func (e notInstalledError) Unwrap() []error { return []error{e.error, briefs.ErrAgentMissing} }

// specOf returns the part of a brief that is stored, without the numbers of the workers that it names.
func (d *dispatch) specOf(ctx context.Context, b briefs.Brief) (ledger.Spec, error) {
	box, err := d.inboxOf(ctx, b)
	if err != nil {
		return ledger.Spec{}, err
	}
	digest := ledger.DigestOf(b.Goal)
	spec := ledger.Spec{
		Title: b.Title(), Source: b.File, Digest: digest, GoalDigest: digest,
		FixedKeys: b.FixedKeys, TaskKeys: b.TaskKeys, BaseBranch: d.bases[b.Base].Branch,
		Group: ledger.Group{Name: b.Group}, BreakReason: b.BreakReason,
		Critical: d.settings.Critical, Setup: d.settings.Setup, Teardown: d.settings.Teardown,
		Notify: ledger.OwnerID{Owner: box.Owner, Repo: box.Ledger.Key},
	}
	if b.Sandbox {
		spec.SandboxLimits = d.settings.Sandbox.Project
	}
	if d.caller != nil {
		spec.Parent = new(d.caller.ID())
	}
	if d.origin.Key != d.Ledger.Key {
		spec.From = d.origin.Key
	}
	return spec, nil
}
