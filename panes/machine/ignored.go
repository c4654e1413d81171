package machine

import (
	"context"
	"io"

	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/worktree"
)

// WrittenCall asks for the ignored files that were written in a worktree. The answer's data is a tar archive.
const WrittenCall link.Method[link.Nothing, link.Nothing] = "written"

// SaveWritten puts the written ignored files of the inventory in the worker's folder on this machine.
func (t Tree) SaveWritten(ctx context.Context, inv worktree.Inventory) error {
	if !t.w.IsFar() || len(inv.Written) == 0 {
		return worktree.SaveFiles(t.w.Worktree(), inv.Written, t.w.SavedDir())
	}
	return worktree.ReceiveFiles(t.w.SavedDir(), func(archive io.Writer) error {
		_, err := WrittenCall.Transfer(ctx, t.w.Target(), link.Nothing{}, nil, archive)
		return err
	})
}
