package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// A preflight answers the questions that package briefs has about the repository and the machine.
type preflight struct {
	*App
	settings settings.Settings
	caller   *ledger.Worker           // nil unless the caller is a worker
	origin   *ledger.Ledger           // of the repository that the caller is in
	bases    map[string]worktree.Base // by the brief's spelling, and by the stored one
	carried  map[string]briefs.Start  // by the key on, so that a wave fetches a branch once
	gitErr   error                    // a failure of git, which no change to a brief would fix

	defaultBase string
	isRun       bool // so an unreachable machine refuses no brief

	trySandbox func() error // makes one sandbox for a whole wave
}

func (a *App) newPreflight(ctx context.Context) (*preflight, error) {
	p := &preflight{App: a, origin: a.Ledger, bases: map[string]worktree.Base{}}
	p.trySandbox = sync.OnceValue(func() error { return sandbox.TryUnlessTried(ctx, a.Ledger.SandboxMemo()) })
	if a.Caller != nil {
		p.caller, p.origin = a.Caller.Load(), a.Caller.Ledger
	} else if a.WorkDir != "" && !ledger.SameFolder(a.WorkDir, a.RepoPath) {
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

// repoState describes the repository and the given workers. With keepsNames, any other worker is known by its name.
func (p *preflight) repoState(ctx context.Context, dirs []ledger.WorkerDir, workers []*ledger.Worker, keepsNames bool) briefs.RepoState {
	state := briefs.RepoState{
		Root: cmp.Or(p.Repo.Here, p.Ledger.Checkout), Bin: p.Ledger.BinPath(), Settings: p.settings,
		Agent:   func(b briefs.Brief) (briefs.AgentFacts, error) { return p.checkAgent(ctx, b) },
		Base:    func(ref string) (string, error) { return p.checkBase(ctx, ref) },
		Start:   func(b briefs.Brief) (briefs.Start, error) { return p.findStart(ctx, b) },
		Branch:  func(name string) error { return p.Repo.CheckNewBranch(ctx, name) },
		Sandbox: p.trySandbox,
		Names:   sync.OnceValue(func() []string { return p.repositoryNames(ctx) }),
		Files:   func() ([]string, error) { return p.files(ctx) },
	}
	if c := p.caller; c != nil {
		state.Caller = briefs.Caller{
			Name: c.Name, Role: c.Spec.Role, Interns: c.Spec.Interns, PermissionMode: c.Spec.PermissionMode,
			Limits: c.Spec.TaskKeys,
		}
	}
	state.Caller.Allowed, state.Caller.IsRun = p.allowed(p.settings), p.isRun
	names, read, above := map[int]string{}, map[int]*ledger.Worker{}, map[worker.WorkerID]bool{}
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
		case w == nil && keepsNames:
			state.Workers = append(state.Workers, briefs.Existing{Name: dir.Name, Number: dir.Number})
		case w != nil && !w.Pruned():
			state.Workers = append(state.Workers, p.existing(w, names, above[w.ID()]))
		}
	}
	return state
}

func (p *preflight) repositoryNames(ctx context.Context) []string {
	names := []string{p.Ledger.Checkout, p.Repo.Here}
	remotes, err := p.Repo.Remotes(ctx)
	p.gitErr = cmp.Or(p.gitErr, err)
	for _, remote := range remotes {
		fetch, push := p.Repo.RemoteURLs(ctx, remote)
		names = append(names, fetch, push)
	}
	return names
}

// unprunedState is repoState with all the workers that are not pruned.
func (p *preflight) unprunedState(ctx context.Context) (briefs.RepoState, error) {
	dirs, err := p.Ledger.WorkerDirs()
	if err != nil {
		return briefs.RepoState{}, err
	}
	workers, err := p.Ledger.ListUnpruned()
	return p.repoState(ctx, dirs, workers, false), err
}

func (p *preflight) existing(w *ledger.Worker, names map[int]string, isAbove bool) briefs.Existing {
	e := briefs.Existing{
		Name: w.Name, Number: w.Number, Source: w.Spec.Source, Owns: w.Spec.Owns, Protect: w.Spec.Protect,
		ReservesScope: w.ReservesScope(), Stopped: w.State() == worker.Stopped,
		IsOpen: !w.Closed(), Digest: cmp.Or(w.Spec.GoalDigest, w.Spec.Digest), Command: w.Spec.Command,
		Sandbox: w.Spec.Sandbox, Group: w.Spec.Group.Name, Above: isAbove, Adopt: w.ChildOf(p.Caller),
		GoalKey: w.Spec.Digest, Dir: w.Spec.Dir, Base: w.Spec.Base, Kind: w.Spec.Kind, Inputs: w.Spec.Inputs,
		OwnBranch: w.Branch, PullBranch: w.OpenPullBranch(), IsReview: w.Spec.Subject != 0, IsDamaged: w.LoadErr != nil,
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
	isController := p.caller != nil && p.caller.Spec.Role == worker.RoleController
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
	} else if b.Plain() && isOnPath(b.Command[0]) {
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
	if _, err := exec.LookPath(program); err != nil {
		return notInstalledError{fmt.Errorf("command %q is not found, or cannot be run", program)}
	}
	return nil
}

// notInstalledError keeps an error's words, and marks it as briefs.ErrAgentMissing.
type notInstalledError struct{ error }

func (e notInstalledError) Unwrap() []error { return []error{e.error, briefs.ErrAgentMissing} }

// specOf returns the part of a brief that is stored, without the numbers of the workers that it names.
func (d *dispatch) specOf(ctx context.Context, b briefs.Brief) (worker.Spec, error) {
	box, err := d.inboxOf(ctx, b)
	if err != nil {
		return worker.Spec{}, err
	}
	spec := worker.Spec{
		Title: b.Title(), Source: b.File, Digest: worker.GoalKey(b.Goal), GoalDigest: worker.DigestOf(b.Goal), Inputs: b.Inputs(),
		FixedKeys: b.FixedKeys, TaskKeys: b.TaskKeys, BaseBranch: d.bases[b.Base].Branch,
		Group: worker.Group{Name: b.Group}, BreakReason: b.BreakReason, On: b.Start.On,
		Critical: d.settings.Critical, Deps: d.settings.Deps, Setup: d.settings.Setup, Teardown: d.settings.Teardown,
		SandboxLimits: d.settings.Sandbox.Project,
		Kept:          workspace.Keep(ctx, d.Repo, d.settings, b.Agent),
		Notify:        worker.OwnerID{Owner: box.Owner, Repo: box.Ledger.Key},
	}
	if d.caller != nil {
		spec.Parent = new(d.caller.ID())
	}
	if d.origin.Key != d.Ledger.Key {
		spec.From = d.origin.Key
	}
	return spec, nil
}
