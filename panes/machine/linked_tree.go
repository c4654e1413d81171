package machine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/worktree"
)

type linkedFiles struct {
	repo *worktree.Repo
	w    *ledger.Worker
}

func (t linkedFiles) Capture(ctx context.Context) (worktree.Snapshot, error) {
	state, err := t.read(ctx, nil)
	if err != nil || !state.Missing {
		return state.Snapshot, err
	}
	missing := apperr.Errorf("%w: %q on machine %q", worktree.ErrMissing, t.w.WorktreeOnMachine(), t.w.PlacedOn())
	if lastState(t.w).Tree != "" {
		return state.Snapshot, missing.WithHint("its files, as last read, are at refs/wavedeck/%s/look", t.w.SnapshotRefs())
	}
	return state.Snapshot, missing
}

func (t linkedFiles) ReadHistory(ctx context.Context) (_ *worktree.History, err error) {
	last := lastState(t.w)
	if last.Tree == "" {
		if last, err = t.read(ctx, nil); err != nil {
			return nil, err
		}
	}
	return t.repo.HistoryOf(last), nil
}

func (t linkedFiles) Inspect(ctx context.Context, known ...string) (worktree.Inventory, error) {
	state, err := t.read(ctx, known)
	if last := lastState(t.w); state.Gone && last.Tree != "" { // this may be the only copy of the work
		state.Snapshot, state.BranchTip = worktree.Snapshot{Tree: last.Tree, Head: last.Head}, cmp.Or(state.BranchTip, last.BranchTip)
	}
	state.BranchTip = cmp.Or(state.BranchTip, t.w.FirstCommit())
	return state.Inventory(), err
}

func (t linkedFiles) Apply(ctx context.Context, c Change) ([]string, error) {
	commits := append([]string{cmp.Or(c.Snapshot.Commit, t.w.Fork)}, c.Commits...)
	if err := (linked{t.w}).Prepare(ctx, t.repo, commits...); err != nil {
		return nil, err
	}
	return ChangeCall.Call(ctx, TargetOf(t.w), c)
}

func (t linkedFiles) Stashes(ctx context.Context) (view StashView, err error) {
	err = t.repo.ReadPack(ctx, true, func(pack io.Writer) (err error) {
		view, err = StashesCall.Transfer(ctx, TargetOf(t.w), link.Nothing{}, nil, pack)
		return err
	})
	for _, entry := range view.Entries {
		if entry.Commit == "" || strings.Trim(entry.Commit, "0123456789abcdef") != "" {
			return StashView{}, fmt.Errorf("machine %q has sent a malformed entry of its stash", t.w.Placement.Machine)
		}
	}
	return view, err
}

func (t linkedFiles) RestoreStash(ctx context.Context, entry worktree.Stash) error {
	return call(ctx, t.w, RestoreStashCall, entry)
}

func (t linkedFiles) SaveWritten(ctx context.Context, inv worktree.Inventory) error {
	if len(inv.Written) == 0 {
		return nil
	}
	return worktree.ReceiveFiles(t.w.SavedDir(), func(archive io.Writer) error {
		_, err := WrittenCall.Transfer(ctx, TargetOf(t.w), link.Nothing{}, nil, archive)
		return err
	})
}

// lastState is what was last read of the worktree on another machine. It is the zero value if nothing was.
func lastState(w *ledger.Worker) (state worktree.TreeState) {
	stored, _ := w.LastTreeState()
	_ = json.Unmarshal(stored, &state)
	return state
}

// read asks the machine for the worktree, and keeps the answer with its objects. It writes to the repository even if
// the Tree has a read-only view, so that the next reading need not fetch those objects again.
func (t linkedFiles) read(ctx context.Context, notOwn []string) (state worktree.TreeState, err error) {
	if t.w.Placement.AddressProblem != "" {
		return state, link.Unreachable(t.w.Placement.Machine, t.w.Placement.AddressProblem)
	}
	repo := t.repo.Writable()
	lock, err := t.w.LockTreeState(ctx)
	if err != nil {
		return state, err
	}
	defer lock.Unlock()
	last := lastState(t.w)
	request := TreeStateRequest{Has: []string{t.w.Fork}, NotOwn: notOwn}
	if kept, _ := repo.HasCommit(ctx, cmp.Or(last.Carrier, t.w.Fork)); kept {
		request.Has = append(request.Has, last.Carrier)
	}
	err = repo.ReadPack(ctx, true, func(pack io.Writer) (err error) {
		state, err = TreeStateCall.Transfer(ctx, TargetOf(t.w), request, nil, pack)
		return err
	})
	if err == nil {
		err = fetchLFS(ctx, repo, t.w, state.LFS)
	}
	if err == nil {
		err = repo.KeepState(ctx, state, t.w.SnapshotRefs(), t.w.Branch, cmp.Or(last.BranchTip, t.w.FirstCommit()))
	}
	if err != nil || state.Tree == "" || state.Gone {
		return state, err
	}
	state.At, state.LFS = time.Now(), nil
	encoded, err := json.Marshal(state)
	if err != nil {
		return state, err
	}
	return state, t.w.SaveTreeState(encoded)
}
