package machine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// Prepare sends the commits' Git LFS content with them.
func (m linked) Prepare(ctx context.Context, repo *worktree.Repo, commits ...string) error {
	w := m.w
	s, err := workspace.Settings(ctx, w)
	if err != nil {
		return err
	}
	included, err := repo.Included(ctx, w.Worktree())
	if err != nil {
		return err
	}
	p := Preparation{Refs: baseRefs(ctx, repo, w), Settings: s.ToSend(w.Ledger.Checkout), HasLFSFilter: repo.HasLFSFilter(ctx)}
	p.Commits = slices.Concat([]string{w.Fork, w.FirstCommit(), cmp.Or(w.Spec.Attachments, w.Fork)}, commits, slices.Collect(maps.Values(p.Refs)))
	p.Commits = slices.Compact(slices.Sorted(slices.Values(p.Commits)))
	if p.IncludedDigest, err = included.Digest(); err != nil {
		return err
	}
	if err := p.carryOut(ctx, repo, w, included); err != nil || !p.HasLFSFilter {
		return err
	}
	return sendLFS(ctx, repo, w, p.Commits)
}

// carryOut first sends what the machine lacks.
func (p Preparation) carryOut(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, included worktree.Included) error {
	lacking, err := PrepareCall.Call(ctx, TargetOf(w), p)
	if err != nil || (len(lacking.Commits) == 0 && !lacking.Included) {
		return err
	}
	// The machine gets only the commits that were offered, whatever it asks for.
	wanted := slices.DeleteFunc(slices.Clone(p.Commits), func(id string) bool { return !slices.Contains(lacking.Commits, id) })
	if len(wanted) > 0 {
		pack := piped(func(to io.Writer) error { return repo.WritePack(ctx, to, wanted, lacking.Has) })
		defer pack.Close()
		if _, err := PackCall.Transfer(ctx, TargetOf(w), wanted, pack, io.Discard); err != nil {
			return err
		}
	}
	if lacking.Included {
		archive := piped(included.WriteArchive)
		defer archive.Close()
		if _, err := IncludeCall.Transfer(ctx, TargetOf(w), p.IncludedDigest, archive, io.Discard); err != nil {
			return err
		}
	}
	_, err = PrepareCall.Call(ctx, TargetOf(w), p)
	return err
}

// baseRefs returns the worker's base and its upstream. A message may tell the worker to merge either.
func baseRefs(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) map[string]string {
	names := []string{w.Spec.Base}
	if branch := w.Spec.BaseBranch; branch != "" {
		names = []string{"refs/heads/" + branch, branch + "@{upstream}"}
	}
	refs := map[string]string{}
	for _, name := range names {
		base, err := repo.Resolve(ctx, name)
		if err == nil && (strings.HasPrefix(base.Ref, "refs/heads/") || strings.HasPrefix(base.Ref, "refs/remotes/")) {
			refs[base.Ref] = base.Commit
		}
	}
	return refs
}

// piped returns what write writes.
func piped(write func(io.Writer) error) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(write(writer)) }()
	return reader
}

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
		return NoLFS(w.Placement.Machine)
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
