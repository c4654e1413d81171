package server

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"

	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// mostOffered is how many of the received commits a pack is made against.
const mostOffered = 50

func prepare(ctx context.Context, c call, p machine.Preparation) (lacking machine.Lacking, err error) {
	received, err := c.Repo.Received(ctx)
	if err != nil {
		return lacking, err
	}
	lacking.Commits = slices.DeleteFunc(p.Commits, func(id string) bool { return slices.Contains(received, id) })
	lacking.Included = !c.Repo.HasIncluded(p.IncludedDigest)
	if len(lacking.Commits) > 0 || lacking.Included {
		lacking.Has = received[:min(len(received), mostOffered)]
		return lacking, nil
	}
	return lacking, c.Ledger.WithRepoLock(ctx, func() error {
		for ref, commit := range p.Refs {
			// A base that cannot be set here is only a convenience for the worker's own git.
			_ = c.Repo.SetBase(ctx, ref, commit)
		}
		return errors.Join(c.Repo.SetLFSFilter(p.HasLFSFilter), p.Settings.Save(c.Repo.Main))
	})
}

func readPack(ctx context.Context, c call, commits []string) (none link.Nothing, err error) {
	err = c.Repo.ReadPack(ctx, false, func(pack io.Writer) error {
		_, err := io.Copy(pack, c)
		return err
	})
	if err != nil {
		return none, err
	}
	return none, c.Ledger.WithRepoLock(ctx, func() error { return c.Repo.MarkReceived(ctx, commits) })
}

func readIncluded(ctx context.Context, c call, digest string) (none link.Nothing, err error) {
	return none, c.Repo.ReadIncluded(ctx, c, digest)
}

func readTree(ctx context.Context, c call, request machine.TreeStateRequest) (worktree.TreeState, error) {
	w := c.dir.Load()
	if w.LoadErr != nil {
		return worktree.TreeState{Missing: true, Gone: true}, nil //nolint:nilerr // the machine has lost the worker
	}
	found, err := c.Repo.ReadState(ctx, w.Worktree(), w.Branch, request.NotOwn)
	if errors.Is(err, worktree.ErrMissing) {
		return worktree.TreeState{Missing: true}, nil
	}
	if err != nil || found.Carrier == "" {
		return found, err
	}
	if found.LFS, err = c.Repo.LFSAddedBy(ctx, found.Carrier, w.Fork); err != nil {
		return found, err
	}
	received, err := c.Repo.ReceivedUnder(ctx, found.Carrier)
	if err != nil {
		return found, err
	}
	return found, c.Repo.WritePack(ctx, c, []string{found.Carrier}, append(received, request.Has...))
}

func change(ctx context.Context, c call, change machine.Change) ([]string, error) {
	return machine.TreeOf(c.Repo, c.dir.Load()).Apply(ctx, change)
}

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

// sendWritten finds the files again itself, because a request is JSON, which would change a name that is not UTF-8.
func sendWritten(ctx context.Context, c call, none link.Nothing) (link.Nothing, error) {
	w := c.dir.Load()
	if w.LoadErr != nil {
		return none, w.LoadErr
	}
	inv, err := machine.TreeOf(c.Repo, w).Inspect(ctx, w.Fork)
	if err != nil {
		return none, err
	}
	return none, worktree.SendFiles(w.Worktree(), inv.Written, c)
}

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
	return none, machine.TreeOf(c.Repo, c.dir.Load()).RestoreStash(ctx, entry)
}
