package machine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/worktree"
)

// A Tree is a worker's worktree, on whichever machine. Its methods are those of worktree.Repo with the same names. Every
// object that one returns is in the local repository.
type Tree struct {
	repo *worktree.Repo
	w    *ledger.Worker
}

// TreeOf returns the worker's worktree.
func TreeOf(repo *worktree.Repo, w *ledger.Worker) Tree { return Tree{repo, w} }

// Capture reads the worktree as it stands.
func (t Tree) Capture(ctx context.Context) (worktree.Snapshot, error) {
	if !t.w.IsFar() {
		return t.repo.Capture(ctx, t.w.Worktree())
	}
	return t.snapshotOf(t.look(ctx, nil))
}

// CaptureToShow is Capture. If the machine is unreachable, it returns the last look instead, and says when that was.
func (t Tree) CaptureToShow(ctx context.Context) (_ worktree.Snapshot, asOf time.Time, err error) {
	now, err := t.Capture(ctx)
	if !errors.Is(err, link.ErrUnreachable) {
		return now, asOf, err
	}
	if last := t.lastLook(); last.Tree != "" {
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

// ReadHistory reads the reflogs. Those of a far worktree are as of its last capture.
func (t Tree) ReadHistory(ctx context.Context) (*worktree.History, error) {
	if !t.w.IsFar() {
		return t.repo.ReadHistory(ctx, t.w.Worktree(), t.w.Branch)
	}
	last := t.lastLook()
	if last.Tree == "" {
		var err error
		if last, err = t.look(ctx, nil); err != nil {
			return nil, err
		}
	}
	return t.repo.HistoryOf(last), nil
}

// Inspect makes the inventory of the worktree and its branch.
func (t Tree) Inspect(ctx context.Context, known ...string) (worktree.Inventory, error) {
	if !t.w.IsFar() {
		return t.repo.Inspect(ctx, t.w.Worktree(), t.w.Branch, known...)
	}
	look, err := t.look(ctx, known)
	if last := t.lastLook(); look.Gone && last.Tree != "" { // this may be the only copy of the work
		look.Snapshot, look.BranchTip = worktree.Snapshot{Tree: last.Tree, Head: last.Head}, cmp.Or(look.BranchTip, last.BranchTip)
	}
	look.BranchTip = cmp.Or(look.BranchTip, t.w.Fork)
	return look.Inventory(), err
}

// KeepLastLook pins the work that was last read of a far worktree, under a ref that outlives the worker. It returns that
// ref, or "" if there is no such work.
func (t Tree) KeepLastLook(ctx context.Context) (string, error) {
	last := t.lastLook()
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

// Apply makes a change on the machine that has the worktree.
func (t Tree) Apply(ctx context.Context, c Change) ([]string, error) {
	path := t.w.Worktree()
	switch {
	case t.w.IsFar():
		if err := Prepare(ctx, t.repo, t.w, append([]string{cmp.Or(c.Snapshot.Commit, t.w.Fork)}, c.Commits...)...); err != nil {
			return nil, err
		}
		return ChangeCall.Call(ctx, t.w.Target(), c)
	case c.Kind == MergeInto:
		return t.repo.MergeInto(ctx, path, c.Snapshot, c.Commits[0], c.Commits[1])
	case c.Kind == Rewrite:
		return nil, t.repo.RewriteFiles(ctx, path, c.Snapshot.Tree, c.Commits[0])
	case c.Kind == TakeIn:
		return t.repo.TakeIn(ctx, path, c.Snapshot, c.Commits[0], c.Commits[1], c.Commits[2])
	}
	return nil, t.repo.Move(ctx, path, t.w.Branch, c.Commits[0], t.w.SnapshotRefs())
}

func (t Tree) snapshotOf(look worktree.Look, err error) (worktree.Snapshot, error) {
	if err == nil && look.Missing {
		missing := apperr.Errorf("%w: %q on machine %q", worktree.ErrMissing, t.w.Far.Worktree, t.w.Far.Machine)
		if err = missing; t.lastLook().Tree != "" {
			err = missing.WithHint("its files, as last read, are at refs/wavedeck/%s/look", t.w.SnapshotRefs())
		}
	}
	return look.Snapshot, err
}

// lastLook returns the zero value if there has been none.
func (t Tree) lastLook() (look worktree.Look) {
	stored, _ := t.w.LastLook()
	_ = json.Unmarshal(stored, &look)
	return look
}

// look asks the machine for the worktree, and keeps the answer with its objects. It writes to the repository even if
// the Tree has a read-only view, so that the next look need not fetch those objects again.
func (t Tree) look(ctx context.Context, notOwn []string) (look worktree.Look, err error) {
	if t.w.Far.AddressProblem != "" {
		return look, link.Unreachable(t.w.Far.Machine, t.w.Far.AddressProblem)
	}
	repo := t.repo.Writable()
	lock, err := t.w.LockLook(ctx)
	if err != nil {
		return look, err
	}
	defer lock.Unlock()
	last := t.lastLook()
	request := LookRequest{Has: []string{t.w.Fork}, NotOwn: notOwn}
	if kept, _ := repo.HasCommit(ctx, cmp.Or(last.Carrier, t.w.Fork)); kept {
		request.Has = append(request.Has, last.Carrier)
	}
	err = repo.ReadPack(ctx, true, func(pack io.Writer) (err error) {
		look, err = LookCall.Transfer(ctx, t.w.Target(), request, nil, pack)
		return err
	})
	if err == nil {
		err = fetchLFS(ctx, repo, t.w, look.LFS)
	}
	if err == nil {
		err = repo.KeepLook(ctx, look, t.w.SnapshotRefs(), t.w.Branch, cmp.Or(last.BranchTip, t.w.Fork))
	}
	if err != nil || look.Tree == "" || look.Gone {
		return look, err
	}
	look.At, look.LFS = time.Now(), nil
	encoded, err := json.Marshal(look)
	if err != nil {
		return look, err
	}
	return look, t.w.SaveLook(encoded)
}
