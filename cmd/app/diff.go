package app

import (
	"context"
	"time"

	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// Diff reads a worker's change, committed or not.
func (a *App) Diff(ctx context.Context, w *ledger.Worker, withPatches bool) (changes.Changes, error) {
	read := changes.DiffStat
	if withPatches {
		read = changes.Diff
	}
	work, err := read(ctx, w)
	a.warnIfOld(w, work)
	return work, err
}

// Compare reads what would turn one worker's files into another's.
func (a *App) Compare(ctx context.Context, from, to *ledger.Worker) (changes.Changes, error) {
	return changes.Between(ctx, from, to)
}

// CountChanges is Diff, without the patches, for a caller that asks again and again. It makes no pod, and gives up on a machine soon.
func (a *App) CountChanges(ctx context.Context, w *ledger.Worker) (changes.Changes, error) {
	if w.Placement == nil {
		return changes.DiffStat(ctx, w)
	}
	if !w.IsElsewhere() || w.Link().Status().NoPod {
		return changes.Changes{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	return changes.DiffStat(ctx, w)
}

func (s Session) warnIfOld(w *ledger.Worker, work changes.Changes) {
	if !work.AsOf.IsZero() {
		s.Notify.Warnf("machine %q is unreachable, so this is the work of %s as it was %s ago", w.PlacedOn(), w.Name, describe.Age(work.AsOf))
	}
}

// DiffForReview is Diff for a person who may come back. It stores the Tree that it returns in the repository. Given
// such a tree as since, it returns only what the worker has changed since then.
//
// No ref points to the tree, so git's garbage collection removes it in the end, by default after two weeks.
// If the repository cannot be written to, Tree is "".
func (a *App) DiffForReview(ctx context.Context, w *ledger.Worker, since string) (changes.Changes, error) {
	if err := changes.RequireWorktree(w); err != nil {
		return changes.Changes{}, err
	}
	// The tree is taken first. An edit between the two steps is then shown twice, which is better than never.
	now, _, err := machine.TreeOf(a.Repo, w).CaptureToShow(ctx)
	now, err = changes.OrLastSnapshot(w, now, err)
	if since == "" {
		// Diff needs no write access, and reports any other reason why the capture failed.
		all, err := changes.Diff(ctx, w)
		all, err = changes.OrLanded(ctx, w, all, err)
		all.Tree = now.Tree
		return all, err
	}
	if err != nil {
		return changes.Changes{}, err
	}
	files, err := a.Repo.Diff(ctx, since, now.Tree)
	found := changes.Changes{Tree: now.Tree, Files: files}
	for _, file := range files {
		found.Added += file.Added
		found.Removed += file.Removed
	}
	return found, err
}

// DiffFilter returns the shell command with which the user's git colours a diff, or "".
func (a *App) DiffFilter(ctx context.Context) string { return a.Repo.DiffFilter(ctx) }

// SignsCommits reports whether landing signs its commit, and so may ask for a passphrase on the terminal.
func (a *App) SignsCommits(ctx context.Context) bool { return a.Repo.SignsCommits(ctx) }

// BaseMoved reports whether the worker has a verdict in this round, and its base is known to have changed since.
func (a *App) BaseMoved(ctx context.Context, w *ledger.Worker) bool {
	if w.Verdict() == nil {
		return false
	}
	moved, err := changes.BaseMoved(ctx, w, w.Verdict())
	return moved && err == nil
}
