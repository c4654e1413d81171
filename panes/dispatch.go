package panes

import (
	"context"
	"fmt"
	"slices"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/inbox"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/host"
)

// A Preview is a brief that has passed pre-flight, with exactly what its worker will be told.
type Preview struct {
	briefs.Brief
	Text string
	spec ledger.Spec
}

// unknownCommits stand in a review's brief until its subject has a snapshot.
var unknownCommits = briefs.Commits{Base: "<base-commit>", Snapshot: "<snapshot-commit>"}

// DryRun pre-flights an order and makes nothing. The error may be a *briefs.Refusal, which lists every problem.
func (d *Deck) DryRun(ctx context.Context, o DispatchOptions) ([]Preview, error) {
	p, err := d.begin(ctx, o)
	if err != nil {
		return nil, err
	}
	return p.preview(ctx, true)
}

func (d *Deck) begin(ctx context.Context, o DispatchOptions) (*preflight, error) {
	p, err := d.newPreflight(ctx, o)
	if err != nil {
		return nil, err
	}
	if o.Pane != "" {
		w, err := d.Ledger.Find(o.Pane)
		if err != nil {
			return nil, err
		}
		if err := usable(w); err != nil {
			return nil, err
		}
		p.Pane = w.Name
		if o.Input, err = forPane(o.Input, w); err != nil {
			return nil, err
		}
	}
	p.drafts, err = briefs.Load(o.Input)
	return p, err
}

func (p *preflight) preview(ctx context.Context, warn bool) ([]Preview, error) {
	result, err := p.run(ctx)
	for _, w := range result.Warnings {
		if warn {
			p.Warnf("warning: %s", w)
		}
	}
	if err != nil {
		return nil, err
	}
	previews := make([]Preview, len(result.Briefs))
	for i, b := range result.Briefs {
		commits := briefs.Commits{}
		if b.Subject != "" {
			commits = unknownCommits
		}
		text, err := briefs.Render(b, p.Ledger.BinPath(), commits)
		if err != nil {
			return nil, err
		}
		if _, err := host.PlainArgv(slices.Concat(b.Command, b.Args), text); err != nil && len(b.Command) > 0 {
			return nil, fmt.Errorf("%s: %w", b.Name, err)
		}
		spec, err := p.spec(ctx, b)
		if err != nil {
			return nil, err
		}
		previews[i] = Preview{b, text, spec}
	}
	return previews, nil
}

// Dispatch files an order's workers, starts those that can start, and waits until each has its brief. It returns the
// workers as they then are, with an error too if it got as far as filing them.
func (d *Deck) Dispatch(ctx context.Context, o DispatchOptions) ([]*ledger.Worker, error) {
	p, err := d.begin(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := p.interview(ctx); err != nil {
		return nil, err
	}
	filed, err := p.createAll(ctx)
	if err != nil {
		return Reload(filed), err
	}
	if p.Pane != "" {
		return p.rebrief(ctx, filed)
	}
	if o.OnCreated != nil {
		o.OnCreated(filed)
	}
	var started []*ledger.Worker
	var errs []error
	for _, w := range filed {
		// Those that wait for others were not confirmed, even if the others are accepted already.
		unasked := w.Spec.NeedsHuman() && !o.Yes && len(w.Spec.After) > 0
		if o.Hold || unasked || !gate.Ready(w, gate.NewLookup(d.Ledger, filed)) {
			continue
		}
		fork := ""
		if len(w.Spec.After) == 0 {
			fork = p.bases[w.Spec.Base].Commit
		}
		if err := d.start(ctx, w, fork); err != nil {
			errs = append(errs, err)
		} else {
			started = append(started, w)
		}
	}
	errs = append(errs, d.AwaitBriefs(ctx, started, o.Wait))
	return Reload(filed), apperr.Join(errs)
}

// createAll pre-flights, gets any confirmation, and files the wave. The lock is not held while a person is asked, nor
// made for a wave that is refused, so pre-flight is run again under it if any worker has been filed meanwhile.
func (p *preflight) createAll(ctx context.Context) ([]*ledger.Worker, error) {
	before, err := p.Ledger.WorkerDirs()
	if err != nil {
		return nil, err
	}
	if p.previews, err = p.preview(ctx, true); err != nil {
		return nil, err
	}
	for _, step := range []func() error{p.checkAdopted, p.confirm, p.Ledger.Init} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	lock, err := p.Ledger.LockRepo(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	refs, err := p.Ledger.WorkerDirs()
	if err != nil {
		return nil, err
	}
	if len(refs) != len(before) {
		if p.previews, err = p.preview(ctx, false); err != nil {
			return nil, err
		}
	}
	byName, last := map[string]ledger.WorkerDir{}, 0
	for _, ref := range refs {
		byName[ref.Name], last = ref, ref.Number
	}
	var filed []*ledger.Worker
	for _, b := range p.previews {
		if !b.Adopted && b.Name != p.Pane {
			last++
			if byName[b.Name], err = p.create(ctx, last, b, byName); err != nil {
				return filed, err
			}
		}
		filed = append(filed, byName[b.Name].Load())
	}
	return filed, nil
}

func (p *preflight) create(ctx context.Context, number int, b Preview, byName map[string]ledger.WorkerDir) (ledger.WorkerDir, error) {
	for _, name := range b.After {
		b.spec.After = append(b.spec.After, byName[name].Number)
	}
	b.spec.Subject = byName[b.Subject].Number
	home, _, err := p.ownerOf(ctx, b.Brief)
	if err == nil {
		err = inbox.Expect(ctx, home, b.spec.Notify.Owner, p.Ledger)
	}
	if err != nil {
		return ledger.WorkerDir{}, err
	}
	return p.Ledger.CreateWorker(number, b.Name, b.spec, b.Text)
}

// checkAdopted keeps a run from passing off an old worker as a new brief that happens to have its name.
func (p *preflight) checkAdopted() error {
	for _, b := range p.previews {
		if !b.Adopted || b.Subject != "" {
			continue
		}
		w, err := p.Ledger.Find(b.Name)
		if err != nil {
			return err
		}
		switch {
		case w.LoadErr != nil || w.Spec.Digest == b.spec.Digest && slices.Equal(w.Spec.Check, b.Check) && slices.Equal(w.Spec.Owns, b.Owns):
		case w.Spec.Digest == b.spec.Digest || w.Spec.Source == b.File:
			p.Warnf("warning: %s differs from the brief that worker %q has, which stays; \"wavedeck resume %[2]s\" takes new text, --owns and --check", b.File, w.Name)
		default:
			return apperr.Errorf("%s: the name %q is in use by a worker with another brief", b.File, w.Name).
				WithHint("choose another name, or prune that worker")
		}
	}
	return nil
}

// Reload reads the workers again.
func Reload(workers []*ledger.Worker) []*ledger.Worker {
	now := make([]*ledger.Worker, len(workers))
	for i, w := range workers {
		now[i] = w.Load()
	}
	return now
}
