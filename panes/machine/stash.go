package machine

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/worktree"
)

// The calls about the stash that the workers on one machine share.
const (
	StashesCall      link.Method[link.Nothing, StashView]      = "stashes" // the answer's data is a pack
	RestoreStashCall link.Method[worktree.Stash, link.Nothing] = "restore stash"
)

// A StashView is the stash as one worker has seen it.
type StashView struct {
	Entries []worktree.Stash
	// InSandbox means that it has a stash of its own in its sandbox. A sandboxed worker sees no other.
	InSandbox bool
}

// Stashes returns the entries that the worker could have made or taken.
func (t Tree) Stashes(ctx context.Context) (view StashView, err error) {
	w := t.w
	switch {
	case w.IsFar():
		return t.farStashes(ctx)
	case w.Sandboxed():
		view.InSandbox = t.repo.HasPrivateStash(w.Worktree())
	default:
		view.Entries, err = t.repo.Stashes(ctx, w.Worktree(), w.Branch, w.SnapshotRefs(), w.CreatedAt)
	}
	return view, err
}

func (t Tree) farStashes(ctx context.Context) (view StashView, err error) {
	err = t.repo.ReadPack(ctx, true, func(pack io.Writer) (err error) {
		view, err = StashesCall.Transfer(ctx, t.w.Target(), link.Nothing{}, nil, pack)
		return err
	})
	for _, entry := range view.Entries {
		if entry.Commit == "" || strings.Trim(entry.Commit, "0123456789abcdef") != "" {
			return StashView{}, fmt.Errorf("machine %q has sent a malformed entry of its stash", t.w.Far.Machine)
		}
	}
	return view, err
}

// RestoreStash puts an entry back in the stash that the worker uses.
func (t Tree) RestoreStash(ctx context.Context, entry worktree.Stash) error {
	if !t.w.IsFar() {
		return t.repo.RestoreStash(ctx, entry)
	}
	_, err := RestoreStashCall.Call(ctx, t.w.Target(), entry)
	return err
}
