package panes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/worktree"
)

// DispatchOptions is one call to dispatch.
type DispatchOptions struct {
	briefs.Input
	Pane  string        // give the one brief to this worker's agent
	Hold  bool          // file the workers, and start none
	Adopt bool          // a brief whose worker exists is that worker, not a clash
	Yes   bool          // a person has agreed to whatever would be asked
	Wait  time.Duration // for the agents to reach their prompts; DefaultWait if 0
	// OnCreated, if set, is called once the ledger has the workers, before any is started.
	OnCreated func([]*ledger.Worker)
}

// A preflight is an order being checked against the repository.
type preflight struct {
	*Deck
	DispatchOptions
	drafts   []*briefs.Draft
	previews []Preview
	settings settings.Settings
	caller   *ledger.Worker // nil unless the caller is a worker
	origin   *ledger.Ledger
	bases    map[string]worktree.Base // by the brief's spelling and by ours
	broken   error                    // of git, which no change to a brief would mend
}

func (d *Deck) newPreflight(ctx context.Context, o DispatchOptions) (*preflight, error) {
	p := &preflight{Deck: d, DispatchOptions: o, origin: d.origin(ctx), bases: map[string]worktree.Base{}}
	if d.Caller != nil {
		p.caller = d.Caller.Load()
	}
	var err error
	p.settings, err = d.Settings()
	return p, err
}

// run pre-flights the drafts. Most waves name no settled worker, and are checked without reading one.
func (p *preflight) run(ctx context.Context) (briefs.Result, error) {
	if !p.Adopt && p.Pane == "" {
		world, partial, err := p.world(ctx, p.Ledger.ListActive)
		if err != nil {
			return briefs.Result{}, err
		}
		result := briefs.Preflight(p.drafts, world)
		waits := slices.ContainsFunc(result.Briefs, func(b briefs.Brief) bool { return len(b.After) > 0 })
		if !partial || result.Err() == nil && !waits {
			return result, cmp.Or(p.broken, result.Err())
		}
	}
	world, _, err := p.world(ctx, p.Ledger.List)
	if err != nil {
		return briefs.Result{}, err
	}
	result := briefs.Preflight(p.drafts, world)
	return result, cmp.Or(p.broken, result.Err())
}

// world describes the repository. A worker that list leaves out is known by its name alone, which partial reports.
func (p *preflight) world(ctx context.Context, list func() ([]*ledger.Worker, error)) (world briefs.RepoState, partial bool, err error) {
	world = briefs.RepoState{
		Root: cmp.Or(p.Repo.Here, p.Ledger.Checkout), Bin: p.Ledger.BinPath(), Settings: p.settings, Pane: p.Pane,
		Agent: p.checkAgent,
		Base:  func(ref string) (string, error) { return p.checkBase(ctx, ref) },
		Files: func() ([]string, error) { return p.files(ctx) },
	}
	if p.caller != nil {
		world.Caller = briefs.Caller{Name: p.caller.Name, Role: p.caller.Spec.Role, Interns: p.caller.Spec.Interns}
	}
	refs, err := p.Ledger.WorkerDirs()
	if err != nil {
		return world, false, err
	}
	workers, err := list()
	if err != nil {
		return world, false, err
	}
	names, read := map[int]string{}, map[int]*ledger.Worker{}
	for _, ref := range refs {
		names[ref.Number] = ref.Name
	}
	for _, w := range workers {
		read[w.Number] = w
	}
	above := p.lineage()
	for _, ref := range refs {
		w, e := read[ref.Number], briefs.Existing{Name: ref.Name, Number: ref.Number}
		switch {
		case w == nil:
			partial = true
		case w.Pruned():
			continue
		default:
			e.Owns, e.Protect, e.ReservesScope = w.Spec.Owns, w.Spec.Protect, w.ReservesScope()
			e.Stopped, e.Above, e.Adopt = w.State() == ledger.Stopped, above[w.ID()], p.Adopt && w.ChildOf(p.Caller)
			for _, n := range w.Spec.After {
				e.After = append(e.After, names[n])
			}
			if parent := w.Spec.Parent; parent != nil && parent.Repo == p.Ledger.Key {
				e.Parent = names[parent.Number]
			}
		}
		world.Workers = append(world.Workers, e)
	}
	return world, partial, nil
}

// lineage is the caller and those above it.
func (p *preflight) lineage() map[ledger.WorkerID]bool {
	above := map[ledger.WorkerID]bool{}
	for w := p.caller; w != nil && !above[w.ID()]; {
		above[w.ID()] = true
		parent := w.Spec.Parent
		if parent == nil {
			break
		}
		l, err := p.Ledger.Peer(parent.Repo)
		if err != nil {
			break
		}
		w, _ = l.Get(parent.Number)
	}
	return above
}

func (p *preflight) files(ctx context.Context) ([]string, error) {
	ref, err := p.checkBase(ctx, "")
	if err != nil {
		return nil, nil //nolint:nilerr // a brief that relies on this base is refused for it; others have their own
	}
	return p.Repo.Files(ctx, p.bases[ref].Commit)
}

// checkBase resolves a base once, and returns a name for it that means the same from any checkout.
func (p *preflight) checkBase(ctx context.Context, ref string) (string, error) {
	if ref == "" && p.caller != nil && p.caller.Ledger.Key == p.Ledger.Key && p.caller.Spec.Role == ledger.RoleController {
		ref = p.caller.Branch
	}
	base, known := p.bases[ref]
	if !known {
		var err error
		if base, err = p.Repo.Resolve(ctx, ref); errors.Is(err, worktree.ErrGit) {
			p.broken = err
		}
		if err != nil {
			return "", err
		}
	}
	name := cmp.Or(base.Branch, strings.TrimPrefix(base.Ref, "refs/remotes/"))
	p.bases[ref], p.bases[name] = base, base
	return name, nil
}

func (p *preflight) checkAgent(b briefs.Brief) (briefs.AgentFacts, error) {
	if len(b.Command) > 0 {
		// A relative path is in a worktree that does not exist yet, and wavedeck is on every worker's PATH.
		if program := b.Command[0]; program != "wavedeck" && (filepath.IsAbs(program) || !strings.Contains(program, "/")) {
			if _, err := exec.LookPath(program); err != nil {
				return briefs.AgentFacts{}, missing{fmt.Errorf("command %q is not found, or cannot be run", program)}
			}
		}
		return briefs.AgentFacts{}, nil
	}
	profile, err := agents.Lookup(b.Agent, p.settings.Agents)
	if err == nil {
		_, err = profile.Installed()
	}
	if errors.Is(err, agents.ErrMissing) {
		return briefs.AgentFacts{}, missing{err}
	} else if err != nil {
		return briefs.AgentFacts{}, err
	}
	may, err := profile.Permissions(b.PermissionMode, b.Args)
	if err == nil && may.Sandboxed && b.MayDispatch() {
		err = fmt.Errorf("%s is sandboxed in this permission mode, so it can neither dispatch nor land", profile.Name)
	}
	return briefs.AgentFacts{Name: profile.Name, StopsAtEdit: may.StopsAtEdit, Bypass: may.Bypass}, err
}

// missing marks an error as the machine's fault, and keeps its words.
type missing struct{ error }

func (m missing) Unwrap() []error { return []error{m.error, briefs.ErrAgentMissing} }

// spec is the part of a brief that is stored, less the numbers of the workers that it names.
func (p *preflight) spec(ctx context.Context, b briefs.Brief) (ledger.Spec, error) {
	spec := ledger.Spec{
		Title: b.Title(), Source: b.File, Digest: digest(b),
		FixedKeys: b.FixedKeys, TaskKeys: b.TaskKeys, BaseBranch: p.bases[b.Base].Branch,
		Critical: p.settings.Critical, Setup: p.settings.Setup,
	}
	if p.caller != nil {
		parent := p.caller.ID()
		spec.Parent = &parent
	}
	if p.origin.Key != p.Ledger.Key {
		spec.From = p.origin.Key
	}
	home, owner, err := p.ownerOf(ctx, b)
	spec.Notify = ledger.OwnerID{Owner: owner, Repo: home.Key}
	return spec, err
}

func (p *preflight) ownerOf(ctx context.Context, b briefs.Brief) (*ledger.Ledger, string, error) {
	owner, path, elsewhere := strings.Cut(b.Notify, "@")
	if !elsewhere {
		return p.origin, owner, nil
	}
	there, err := Open(ctx, path)
	if err != nil {
		return p.origin, owner, fmt.Errorf("%s: notify: %w", b.File, err)
	}
	return there.Ledger, owner, nil
}

func digest(b briefs.Brief) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(b.Goal))) }
