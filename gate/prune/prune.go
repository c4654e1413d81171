// Package prune removes the worktrees and branches of workers that are no longer needed. Nothing is removed that exists
// nowhere else, ignored files aside. A kill at any point loses nothing, and a repeat finishes the job.
package prune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/pool"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// Options say what to prune.
type Options struct {
	// Names, unless empty, limits the prune to these workers and their reviews.
	Names []string
	// Discard removes the named workers even if they are open or have not landed.
	Discard bool
	// Apply removes the workers. Without it, Run is a dry run.
	Apply bool
	// ByRun also removes a worker whose work was given up. That work is kept under a ref.
	ByRun bool
	// Pool also empties the pool of folders and dependencies that are kept for reuse.
	Pool bool
	// CallerDir is the folder that the caller is in. A worktree that contains it is kept.
	CallerDir string
	// Stop ends the host and processes of a worker that is not busy, and returns once they are gone. It is called only
	// for a worker that is about to be removed.
	Stop func(context.Context, *ledger.Worker) error
}

// Result is what Run did, or would do.
type Result struct {
	Removed []Removal
	Kept    []Kept
	// PoolBytes is the size of this machine's pool, if that was to be emptied.
	PoolBytes int64
}

// A Removal is a worker whose worktree and branch are removed.
type Removal struct {
	Name string `json:"name"`
	// Ignored lists the ignored files and folders. They go with the worktree, but for what is Saved.
	Ignored []string `json:"ignored"`
	lost    []string // those of them that are not wholly saved
	// Saved lists the ignored files that are kept for a while, in the folder SavedIn.
	Saved   []string `json:"saved"`
	SavedIn string   `json:"saved_in,omitempty"`
	// Ref holds the other files and the commits, unless the base has all of them. A dry run has no Ref.
	Ref string `json:"ref,omitempty"`
	// Stashes are the refs that hold the entries which it had left in the stash. A dry run has none.
	Stashes []string `json:"stashes,omitempty"`

	copies []string // those of Ignored that the main checkout has too
}

// Kept is a worker that stays, and why.
type Kept struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Run removes the closed workers whose work is on their base, or who changed nothing. It keeps the others. A dry run
// writes nothing.
//
// A worker that could not be pruned, because git or the disk failed, is neither removed nor kept: the error names it.
// It is also an error if a worker that was to be discarded is kept. The result is valid in both cases.
func Run(ctx context.Context, l *ledger.Ledger, o Options) (Result, error) {
	result := Result{Removed: []Removal{}, Kept: []Kept{}}
	if o.Discard && len(o.Names) == 0 {
		return result, apperr.Errorf("--discard needs a worker's name").WithHint("wavedeck prune NAME --discard")
	}
	ctx, endReaders := worktree.KeepReaders(ctx)
	defer endReaders()
	repo, err := worktree.Reopen(ctx, l.Checkout)
	if err != nil {
		return result, err
	}
	list := l.List
	if o.ByRun { // it prunes too often to read every worker each time
		list = l.ListUnpruned
	}
	all, err := list()
	if err != nil {
		return result, err
	}
	named, err := l.FindAll(o.Names)
	if err != nil {
		return result, err
	}
	remaining := slices.DeleteFunc(slices.Clone(all), (*ledger.Worker).Pruned)
	for _, w := range named {
		if o.ByRun && w.Pruned() { // an earlier prune may have left some of it
			all = append(all, w)
		}
	}
	if o.Apply {
		l.ReleaseReserve()
		defer l.RestoreReserve()
		deleteExpired(ctx, repo, all)
		_ = pool.RemoveAbandoned(ctx, repo, l) // the next check tries again
	}
	p := &pruner{Options: o, repo: repo, remaining: remaining}
	var failures []error
	for _, w := range inPruneOrder(all, named) {
		if ctx.Err() != nil {
			failures = append(failures, ctx.Err())
			break
		}
		if err := p.pruneInto(ctx, &result, w); errors.Is(err, link.ErrUnreachable) {
			failures = append(failures, fmt.Errorf("pruning worker %q: %w", w.Name, err))
		} else if err != nil {
			failure := apperr.Errorf("pruning worker %q failed: %w", w.Name, err).WithKind(apperr.Machine)
			failures = append(failures, failure)
		}
		if o.ByRun && len(failures) > 0 {
			break // its review waits for the next try, and is not reported as kept
		}
	}
	if o.Pool {
		result.PoolBytes = pool.Size(l)
	}
	if o.Pool && o.Apply {
		if err := machine.EmptyPools(ctx, repo, l); err != nil {
			failures = append(failures, fmt.Errorf("emptying the pool: %w", err))
		}
	}
	slices.Reverse(result.Removed)
	slices.Reverse(result.Kept)
	if o.Discard && len(result.Kept) > 0 {
		kept := result.Kept[0]
		failures = append(failures, fmt.Errorf("worker %q cannot be discarded: %s", kept.Name, kept.Reason))
	}
	return result, apperr.Join(failures)
}

// inPruneOrder returns the named workers and their reviews, or all workers if none is named. The newest come first, so
// that a worker goes before one that it builds on. A review comes right after the worker that it reviews.
func inPruneOrder(all, named []*ledger.Worker) []*ledger.Worker {
	isNamed := map[int]bool{}
	for _, w := range named {
		isNamed[w.Number] = true
	}
	var chosen []*ledger.Worker
	for _, w := range all {
		if len(named) == 0 || isNamed[w.Number] || isNamed[w.Spec.Subject] {
			chosen = append(chosen, w)
		}
	}
	group := func(w *ledger.Worker) int { return cmp.Or(w.Spec.Subject, w.Number) }
	slices.SortFunc(chosen, func(a, b *ledger.Worker) int {
		return cmp.Or(cmp.Compare(group(b), group(a)), cmp.Compare(a.Spec.Subject, b.Spec.Subject))
	})
	return chosen
}

type pruner struct {
	Options
	repo      *worktree.Repo
	remaining []*ledger.Worker // the workers that are not pruned so far
}

// pruneInto adds the worker to the result as removed or kept, or returns the failure that prevented both.
func (p *pruner) pruneInto(ctx context.Context, result *Result, w *ledger.Worker) error {
	if p.Apply {
		lock, err := w.LockPrune(ctx)
		if err != nil {
			return err
		}
		defer lock.Unlock()
	}
	if !w.Pruned() && !w.Load().Pruned() { // another prune may have come first
		removal, err := p.prune(ctx, w)
		if err != nil && !p.Apply && (w.IsBeingPruned() || w.Load().Pruned()) {
			return nil // a dry run takes no lock, and another prune was removing what it read
		}
		if reason, ok := errors.AsType[keepReason](err); ok {
			result.Kept = append(result.Kept, Kept{w.Name, string(reason)})
			return nil
		}
		if err != nil {
			return err
		}
		result.Removed = append(result.Removed, removal)
	} else if p.Discard && p.Apply && hasTrash(w.WorkerDir) { // the prune that was killed has not said where the work is
		removal := newRemoval(w, removable{})
		var err error
		if removal.Ref, err = p.repo.Preserved(ctx, worktree.Inventory{}, w.PrunedRefs()); err != nil {
			return err
		}
		result.Removed = append(result.Removed, removal)
	}
	p.remaining = slices.DeleteFunc(p.remaining, func(other *ledger.Worker) bool { return other == w })
	if !p.Apply {
		return nil
	}
	return deleteLeftovers(ctx, w) // an earlier prune may have left them too
}

// prune removes one worker, or in a dry run says what that would remove. The error is a keepReason or a failure.
func (p *pruner) prune(ctx context.Context, w *ledger.Worker) (Removal, error) {
	if err := p.checkUnused(w); err != nil {
		return Removal{}, err
	}
	if slices.Contains(os.Environ(), workspace.UserCommandMark(w)) {
		return Removal{}, keepReason("this runs under its exec, which pruning would end; exit that first")
	}
	var found removable
	err := p.repo.ReadOnly(func(view *worktree.Repo) (err error) {
		found, err = p.inspect(ctx, view, w)
		return err
	})
	if err != nil || !p.Apply {
		return newRemoval(w, found), err
	}
	if w, err = land.ResolveIntent(ctx, p.repo, w.WorkerDir); err != nil {
		return Removal{}, err
	}
	if err := p.checkUnused(w); err != nil {
		return Removal{}, err
	}
	if w.Launch != nil && p.Stop != nil {
		if err := p.Stop(ctx, w); err != nil {
			return Removal{}, err
		}
	}
	// These locks keep a resume or a check from starting in the worktree while it is removed.
	for _, try := range []func() (*ledger.Lock, error){w.TryHost, w.TryVerify} {
		lock, err := try()
		if errors.Is(err, ledger.ErrLocked) {
			return Removal{}, keepReason("its agent or its check is running")
		} else if err != nil {
			return Removal{}, err
		}
		defer lock.Unlock()
	}
	if err := machine.Of(w).EndCommands(ctx); err != nil && !p.Discard {
		return Removal{}, err
	}
	if err := verify.TearDown(ctx, w); err != nil && !p.Discard {
		return Removal{}, apperr.Errorf("%w", err).WithHint(`mend it, or pass "%s --discard" to go on all the same`, w.Name)
	}
	return p.remove(ctx, w)
}

func newRemoval(w *ledger.Worker, found removable) Removal {
	removal := Removal{Name: w.Name, Ignored: append([]string{}, found.Ignored...), lost: found.Disposable, copies: found.Copies}
	// A prune that was cut short may have saved some.
	saved := append([]string{}, slices.Concat(found.Written, worktree.SavedFiles(w.SavedDir()))...)
	slices.Sort(saved)
	if removal.Saved = slices.Compact(saved); len(saved) > 0 {
		removal.SavedIn = w.SavedDir()
	}
	return removal
}

// remove saves the worker's work under a ref, and its written ignored files in its folder. It then moves its worktree
// to the trash and records it as pruned.
func (p *pruner) remove(ctx context.Context, w *ledger.Worker) (Removal, error) {
	// An agent may write files as it ends, so the worktree is inspected again.
	found, err := p.inspect(ctx, p.repo, w)
	if err != nil {
		return Removal{}, err
	}
	removal := newRemoval(w, found)
	if removal.Ref, err = p.preserve(ctx, w, found); err != nil {
		return Removal{}, err
	}
	if err := machine.TreeOf(p.repo, w).SaveWritten(ctx, found.Inventory); err != nil {
		return Removal{}, err
	}
	if err := p.rescueStashes(ctx, w, found); err != nil {
		return Removal{}, err
	}
	// Otherwise the user's next "git stash pop" would take the worker's entry.
	if removal.Stashes, err = p.repo.MoveStashes(ctx, w.Branch, w.PrunedRefs(), w.CreatedAt); err != nil {
		return Removal{}, err
	}
	if merged := w.MergedBranch(); p.ByRun && merged != "" && p.repo.CheckBranchName(ctx, merged) == nil {
		// Each push leaves one, and no fetch of wavedeck's removes it. A fork's URL has none, nor has a worker that never began.
		if err := p.repo.DeleteRef(ctx, "refs/remotes/"+merged); err != nil {
			return Removal{}, err
		}
	}
	err = machine.Of(w).WithWorktreeLock(ctx, func() error {
		// Under the worker's lock, a message either comes first and keeps the worker, or finds it pruned.
		_, err := w.Update(ctx, func(e ledger.Edit) error {
			if e.RoundNumber() > w.RoundNumber() || e.Fork != w.Fork || (found.isGivenUp && !p.isGivenUp(e.Worker)) {
				return keepReason("it changed meanwhile")
			}
			e.PrunedAt, e.PrunedByRun = time.Now(), p.ByRun
			if p.ByRun && w.State() == worker.Landed {
				e.LandedCopy = removal.Ref
			}
			e.MergedByHand = !p.Discard && !found.isGivenUp && w.State() != worker.Landed && found.Tree != "" && (w.Accepted() || !found.matchesBase)
			return removeFromGit(ctx, p.repo, w, found.Inventory)
		})
		return err
	})
	if err != nil && hasTrash(w.WorkerDir) {
		// The disk may be full. The empty folder tells the next prune where this one stopped.
		_ = worktree.EmptyTrash(w.Trash())
		hint := "prune again to finish"
		if removal.Ref != "" {
			hint += "; a copy of its work is kept at " + removal.Ref
		}
		return Removal{}, apperr.Errorf("its worktree is removed, but: %w", err).WithHint("%s", hint)
	}
	return removal, err
}

// preserve pins whatever the base lacks of the worker's files and commits. It returns the ref, or "" if none is needed.
func (p *pruner) preserve(ctx context.Context, w *ledger.Worker, found removable) (string, error) {
	if found.Gone && hasTrash(w.WorkerDir) { // an earlier prune saw the uncommitted files, which a new ref would lack
		if ref, err := p.repo.Preserved(ctx, found.Inventory, w.PrunedRefs()); ref != "" || err != nil {
			return ref, err
		}
	}
	baseHasAll := found.matchesBase && !found.HasHistory()
	if found.Tree == "" || baseHasAll {
		return "", nil
	}
	var verified []string
	if v := w.LastVerdict(); (p.Discard || found.isGivenUp) && v != nil && v.Tree != found.Tree {
		verified = append(verified, v.Commit)
	}
	defer crashpoint.Hit("preserve")
	return p.repo.Preserve(ctx, found.Inventory, w.PrunedRefs(), verified...)
}

// hasTrash reports whether a prune has saved the worker's work and moved its worktree away, but has not finished.
func hasTrash(w ledger.WorkerDir) bool {
	_, err := os.Lstat(w.Trash())
	return err == nil
}
