package server

import (
	"context"

	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/worktree"
)

// sendWritten finds the files again itself, because a request is JSON, which would change a name that is not UTF-8.
func sendWritten(ctx context.Context, c call, none link.Nothing) (link.Nothing, error) {
	w := c.dir.Load()
	if w.LoadErr != nil {
		return none, w.LoadErr
	}
	inv, err := c.Repo.Inspect(ctx, w.Worktree(), w.Branch, w.Fork)
	if err != nil {
		return none, err
	}
	return none, worktree.SendFiles(w.Worktree(), inv.Written, c)
}
