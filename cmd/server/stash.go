package server

import (
	"context"

	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

func sendStashes(ctx context.Context, c call, _ link.Nothing) (machine.StashView, error) {
	w := c.dir.Load()
	if w.LoadErr != nil {
		return machine.StashView{}, nil //nolint:nilerr // the machine has lost the worker
	}
	view, err := machine.TreeOf(c.Repo, w).Stashes(ctx)
	if err != nil || len(view.Entries) == 0 {
		return view, err
	}
	var commits []string
	for _, entry := range view.Entries {
		commits = append(commits, entry.Commit)
	}
	return view, c.Repo.WritePack(ctx, c, commits, []string{w.Fork})
}

func restoreStash(ctx context.Context, c call, entry worktree.Stash) (none link.Nothing, err error) {
	return none, c.Repo.RestoreStash(ctx, entry)
}
