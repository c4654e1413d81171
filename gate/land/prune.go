package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree"
)

// PruneOptions say what to prune.
type PruneOptions struct {
	// Names limits it to these workers.
	Names []string
	// Discard removes the named workers though they are open or unlanded.
	Discard bool
	// Apply makes it more than a dry run.
	Apply bool
	// Stop ends the host and processes of a worker that is not busy, and returns
	// once they are gone. It is called only for one that is about to be removed.
	Stop func(context.Context, *ledger.Worker) error
}

// Pruned is what Prune did, or would do.
type Pruned struct {
	Removed []Removal
	Kept    []Kept
}

// A Removal is a worker whose worktree and branch are removed.
type Removal struct {
	Name string `json:"name"`
	// Ignored lists the ignored files and folders, which go for good.
	Ignored []string `json:"ignored"`
	// Ref holds the rest, if the base has not all of it. A dry run has none.
	Ref string `json:"ref,omitempty"`
}

// Kept is a worker that stays, and why.
type Kept struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Prune removes the closed workers whose work is on their base, or who changed
// nothing, and keeps the others. A dry run writes nothing. It is an error for a
// worker that was to be discarded to be kept; the result is then valid too.
func Prune(ctx context.Context, l *ledger.Ledger, o PruneOptions) (Pruned, error) {
	result := Pruned{Removed: []Removal{}, Kept: []Kept{}}
	if o.Discard && len(o.Names) == 0 {
		return result, apperr.Errorf("--discard needs a worker's name").WithHint("wavedeck prune NAME --discard")
	}
	repo, err := worktree.Open(ctx, l.Checkout)
	if err != nil {
		return result, err
	}
	all, err := l.List()
	if err != nil {
		return result, err
	}
	named, err := l.FindAll(o.Names)
	if err != nil {
		return result, err
	}
	p := &pruner{PruneOptions: o, repo: repo, standing: slices.DeleteFunc(slices.Clone(all), (*ledger.Worker).Pruned)}
	// The newest go first, and so a worker goes before one that it builds on. A review follows its subject.
	slices.SortFunc(all, func(a, b *ledger.Worker) int {
		return cmp.Or(cmp.Or(b.Spec.Subject, b.Number)-cmp.Or(a.Spec.Subject, a.Number), a.Spec.Subject-b.Spec.Subject)
	})
	for _, w := range all {
		if len(named) > 0 && !slices.ContainsFunc(named, func(n *ledger.Worker) bool { return n.Number == w.Number || n.Number == w.Spec.Subject }) {
			continue
		}
		if w.Pruned() {
			if o.Apply {
				_ = worktree.DeleteTrash(w.Trash())
			}
			continue
		}
		if removal, err := p.prune(ctx, w); err != nil {
			reason, _, _ := strings.Cut(err.Error(), "\n")
			result.Kept = append(result.Kept, Kept{w.Name, reason})
		} else {
			result.Removed = append(result.Removed, removal)
			p.standing = slices.DeleteFunc(p.standing, func(other *ledger.Worker) bool { return other == w })
		}
	}
	slices.Reverse(result.Removed)
	slices.Reverse(result.Kept)
	if o.Discard && len(result.Kept) > 0 {
		return result, fmt.Errorf("worker %q cannot be discarded: %s", result.Kept[0].Name, result.Kept[0].Reason)
	}
	return result, nil
}

type pruner struct {
	PruneOptions
	repo     *worktree.Repo
	standing []*ledger.Worker
}

// prune returns the reason to keep a worker as its error.
func (p *pruner) prune(ctx context.Context, w *ledger.Worker) (Removal, error) {
	var j judgement
	err := p.repo.ReadOnly(func(view *worktree.Repo) (err error) {
		if err = p.inUse(w); err == nil {
			j, err = p.judge(ctx, view, w)
		}
		return err
	})
	if err != nil || !p.Apply {
		return Removal{Name: w.Name, Ignored: append([]string{}, j.Ignored...)}, err
	}
	if w, err = resolveIntent(ctx, p.repo, w.WorkerDir); err == nil {
		err = p.inUse(w)
	}
	if err == nil && w.Launch != nil && p.Stop != nil {
		err = p.Stop(ctx, w)
	}
	if err != nil {
		return Removal{}, err
	}
	// These keep a resume or a check from starting in a worktree that is going.
	for _, try := range []func() (*ledger.Lock, error){w.TryHost, w.TryVerify} {
		lock, err := try()
		if errors.Is(err, ledger.ErrLocked) {
			return Removal{}, errors.New("its agent or its check is running")
		} else if err != nil {
			return Removal{}, err
		}
		defer lock.Unlock()
	}
	return p.remove(ctx, w)
}

func (p *pruner) remove(ctx context.Context, w *ledger.Worker) (removal Removal, err error) {
	if w.Load().Pruned() {
		return removal, errors.New("another prune has removed it")
	}
	// An agent may write as it ends, so the judgement that counts is made now.
	j, err := p.judge(ctx, p.repo, w)
	if err != nil {
		return removal, err
	}
	removal = Removal{Name: w.Name, Ignored: append([]string{}, j.Ignored...)}
	if j.Tree != "" && (!j.onBaseExactly || j.HasHistory()) {
		var also []string
		if v := w.LastVerdict(); v != nil && v.Tree != j.Tree && p.Discard {
			also = append(also, v.Commit)
		}
		if removal.Ref, err = p.repo.Preserve(ctx, j.Inventory, w.PrunedRefs(), also...); err != nil {
			return removal, err
		}
		crashpoint.Hit("preserve")
	}
	locked := w.Ledger.WithRepoLock
	if err := p.repo.RemoveCheckout(ctx, w.CheckDir(), locked); err != nil {
		return removal, err
	}
	// Under the worker's lock, a message either comes first and keeps it, or finds it pruned.
	if err := locked(ctx, func() error {
		_, err := w.Update(ctx, func(e ledger.Edit) error {
			if e.RoundNumber() > w.RoundNumber() || e.Fork != w.Fork {
				return errors.New("it changed meanwhile")
			}
			e.PrunedAt = time.Now()
			return p.retire(ctx, w, j.Inventory)
		})
		return err
	}); err != nil {
		return removal, err
	}
	_ = worktree.DeleteTrash(w.Trash()) // the next prune tries again
	return removal, nil
}

func (p *pruner) retire(ctx context.Context, w *ledger.Worker, h worktree.Inventory) error {
	if w.Fork == "" {
		return nil // it never had a worktree
	}
	if err := p.repo.MoveToTrash(w.Worktree(), w.Trash()); err != nil {
		return err
	}
	crashpoint.Hit("retire")
	if err := p.repo.DeleteBranch(ctx, w.Branch, h); err != nil {
		return err
	}
	crashpoint.Hit("delete branch")
	defer crashpoint.Hit("unpin")
	return p.repo.Unpin(ctx, w.SnapshotRefs())
}

// halfPruned reports whether an earlier prune was killed after it had judged
// the worker, pinned its work and taken its worktree away.
func halfPruned(w *ledger.Worker, h worktree.Inventory) bool {
	_, err := os.Lstat(w.Trash())
	return err == nil && h.Gone
}
