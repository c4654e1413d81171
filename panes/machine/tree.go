package machine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/wavedeck/wavedeck/internal/disk"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// A Tree is a worker's worktree, on whichever machine. Its methods are those of worktree.Repo with the same names. Every
// object that one returns is in the local repository.
type Tree struct {
	files
	repo *worktree.Repo
	w    *ledger.Worker
}

// files is the part of a Tree that depends on the machine.
type files interface {
	// Capture reads the worktree as it stands.
	Capture(ctx context.Context) (worktree.Snapshot, error)
	// ReadHistory reads the reflogs. Those of another machine are as of the last capture.
	ReadHistory(ctx context.Context) (*worktree.History, error)
	// Inspect makes the inventory of the worktree and its branch.
	Inspect(ctx context.Context, known ...string) (worktree.Inventory, error)
	// Apply changes the worktree, and returns the paths that conflict.
	Apply(ctx context.Context, c Change) ([]string, error)
	// Stashes returns the entries that the worker could have made or taken.
	Stashes(ctx context.Context) (StashView, error)
	// RestoreStash puts an entry back in the stash that the worker uses.
	RestoreStash(ctx context.Context, entry worktree.Stash) error
	// SaveWritten puts the written ignored files of the inventory in the worker's state folder here.
	SaveWritten(ctx context.Context, inv worktree.Inventory) error
}

// A StashView is the stash as one worker has seen it.
type StashView struct {
	Entries []worktree.Stash
	// InSandbox means that it has a stash of its own in its sandbox. A sandboxed worker sees no other.
	InSandbox bool
}

// TreeOf returns the worker's worktree.
func TreeOf(repo *worktree.Repo, w *ledger.Worker) Tree { return Tree{Of(w).files(repo), repo, w} }

// CaptureToShow is Capture. If the machine is unreachable, it returns what was last read instead, and says when that was.
func (t Tree) CaptureToShow(ctx context.Context) (_ worktree.Snapshot, asOf time.Time, err error) {
	now, err := t.Capture(ctx)
	if !errors.Is(err, link.ErrUnreachable) {
		return now, asOf, err
	}
	if last := lastState(t.w); last.Tree != "" {
		return last.Snapshot, last.At, nil
	}
	return now, asOf, err
}

// Snapshot captures the worktree, and pins the result among the worker's snapshots.
func (t Tree) Snapshot(ctx context.Context) (worktree.Snapshot, error) {
	now, err := t.Capture(ctx)
	if err != nil {
		return now, err
	}
	return t.repo.PinSnapshot(ctx, now, t.w.Name, t.w.SnapshotRefs())
}

// KeepLastState pins the work that was last read of another machine's worktree, under a ref that outlives the worker. It returns that
// ref, or "" if there is no such work.
func (t Tree) KeepLastState(ctx context.Context) (string, error) {
	last := lastState(t.w)
	if last.Tree == "" {
		return "", nil
	}
	return t.repo.Preserve(ctx, last.Inventory(), t.w.PrunedRefs())
}

// MergeInto merges onto into the worktree, and returns the paths that conflict.
func (t Tree) MergeInto(ctx context.Context, now worktree.Snapshot, from, onto string) ([]string, error) {
	return t.Apply(ctx, Change{MergeInto, now, []string{from, onto}})
}

// TakeIn brings in the commits that others have pushed, and returns the paths that conflict.
func (t Tree) TakeIn(ctx context.Context, now worktree.Snapshot, since, theirs, base string) ([]string, error) {
	return t.Apply(ctx, Change{TakeIn, now, []string{since, theirs, base}})
}

// RewriteFiles changes the worktree's files from those of now to those of commit.
func (t Tree) RewriteFiles(ctx context.Context, now worktree.Snapshot, commit string) error {
	_, err := t.Apply(ctx, Change{Rewrite, now, []string{commit}})
	return err
}

// Move puts the worktree and its branch on another commit.
func (t Tree) Move(ctx context.Context, commit string) error {
	_, err := t.Apply(ctx, Change{Kind: Move, Commits: []string{commit}})
	return err
}

type localFiles struct {
	repo *worktree.Repo
	w    *ledger.Worker
}

func (t localFiles) Capture(ctx context.Context) (worktree.Snapshot, error) {
	return t.repo.NotingCaptures(t.w.CaptureFile()).Capture(ctx, t.w.Worktree())
}

func (t localFiles) ReadHistory(ctx context.Context) (*worktree.History, error) {
	return t.repo.ReadHistory(ctx, t.w.Worktree(), t.w.Branch)
}

func (t localFiles) Inspect(ctx context.Context, known ...string) (worktree.Inventory, error) {
	return t.repo.NotingCaptures(t.w.CaptureFile()).Inspect(ctx, t.w.Worktree(), t.w.Branch, known...)
}

func (t localFiles) Apply(ctx context.Context, c Change) (conflicts []string, err error) {
	path := t.w.Worktree()
	defer func() { err = cmp.Or(err, disk.SyncAll(path)) }() // a file that a power cut emptied would count as the worker's edit
	switch c.Kind {
	case MergeInto:
		return t.repo.MergeInto(ctx, path, c.Snapshot, c.Commits[0], c.Commits[1])
	case Rewrite:
		return nil, t.repo.RewriteFiles(ctx, path, c.Snapshot.Tree, c.Commits[0])
	case TakeIn:
		return t.repo.TakeIn(ctx, path, c.Snapshot, c.Commits[0], c.Commits[1], c.Commits[2])
	}
	return nil, t.repo.Move(ctx, path, t.w.Branch, c.Commits[0], t.w.SnapshotRefs())
}

func (t localFiles) Stashes(ctx context.Context) (view StashView, err error) {
	view.Entries, view.InSandbox, err = workspace.ConfinementOf(t.w).Stashes(ctx, t.repo)
	return view, err
}

func (t localFiles) RestoreStash(ctx context.Context, entry worktree.Stash) error {
	return t.repo.RestoreStash(ctx, entry)
}

func (t localFiles) SaveWritten(_ context.Context, inv worktree.Inventory) error {
	return worktree.SaveFiles(t.w.Worktree(), inv.Written, t.w.SavedDir())
}
