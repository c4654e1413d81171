package server

import (
	"context"
	"os/exec"

	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/panes/machine"
)

func findLackingLFS(ctx context.Context, c call, ids []string) (machine.LackingLFS, error) {
	_, notFound := exec.LookPath("git-lfs")
	return machine.LackingLFS{Program: notFound != nil, IDs: c.Repo.LFSStore(ctx).Lacking(ids)}, nil
}

func readLFS(ctx context.Context, c call, none link.Nothing) (link.Nothing, error) {
	return none, c.Repo.LFSStore(ctx).ReadArchive(c)
}

func writeLFS(ctx context.Context, c call, ids []string) (none link.Nothing, err error) {
	return none, c.Repo.LFSStore(ctx).WriteArchive(c, ids)
}
