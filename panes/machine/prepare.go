package machine

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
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
	p.Commits = slices.Concat([]string{w.Fork}, commits, slices.Collect(maps.Values(p.Refs)))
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
