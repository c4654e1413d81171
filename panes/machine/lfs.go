package machine

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/worktree"
)

// The calls that move Git LFS content. Their requests are ids of that content, and their data is an archive of it.
const (
	OfferLFSCall link.Method[[]string, LackingLFS]       = "offer lfs"
	SendLFSCall  link.Method[link.Nothing, link.Nothing] = "send lfs"
	FetchLFSCall link.Method[[]string, link.Nothing]     = "fetch lfs"
)

// LackingLFS is what a machine needs before it can write Git LFS files.
type LackingLFS struct {
	Program bool
	IDs     []string
}

// NoLFS returns the refusal of a machine that has no git-lfs.
func NoLFS(machine string) error {
	return apperr.Errorf("the repository uses Git LFS, and machine %q has no git-lfs on the PATH of its user's shell", machine).
		WithKind(apperr.Machine).WithHint("install git-lfs there, or in the pod's image")
}

// sendLFS gives a worker's machine the content of the commits' Git LFS files.
func sendLFS(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, commits []string) error {
	if tracks, err := repo.TracksLFS(ctx, commits...); err != nil || !tracks {
		return err
	}
	pointers, err := repo.LFSPointersAt(ctx, commits)
	if err != nil {
		return err
	}
	lacking, err := OfferLFSCall.Call(ctx, TargetOf(w), pointers.IDs())
	if lacking.Program {
		return NoLFS(w.Far.Machine)
	}
	if err != nil || len(lacking.IDs) == 0 {
		return err
	}
	slices.Sort(lacking.IDs)
	maps.DeleteFunc(pointers, func(_, id string) bool {
		_, isLacking := slices.BinarySearch(lacking.IDs, id)
		return !isLacking
	})
	if err := repo.DownloadLFS(ctx, commits, pointers); err != nil {
		return err
	}
	archive := piped(func(to io.Writer) error { return repo.LFSStore(ctx).WriteArchive(to, pointers.IDs()) })
	defer archive.Close()
	_, err = SendLFSCall.Transfer(ctx, TargetOf(w), link.Nothing{}, archive, io.Discard)
	return err
}

// fetchLFS gets that of a worker's Git LFS content which is not here yet.
func fetchLFS(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	store := repo.LFSStore(ctx)
	if ids = store.Lacking(ids); len(ids) == 0 {
		return nil
	}
	archive := piped(func(to io.Writer) error {
		_, err := FetchLFSCall.Transfer(ctx, TargetOf(w), ids, nil, to)
		return err
	})
	defer archive.Close()
	if err := store.ReadArchive(archive); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, archive); err != nil || len(store.Lacking(ids)) == 0 {
		return err
	}
	return errors.New("the machine did not send all of the worker's Git LFS files")
}
