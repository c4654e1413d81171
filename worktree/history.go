package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// historyOf names a worktree and its branch. Either may be gone.
type historyOf struct {
	admin     string
	head      headState
	branch    string
	branchTip string
}

// history is the commits that only one worktree and its branch lead to.
type history struct {
	commits map[string]bool
	tips    []string // the commits that are not a parent of another one
}

// ownCommits finds the commits that would become unreachable without a worktree and its branch. It follows their
// reflogs and the refs of paused operations too. Refs and reflogs are read through git, because with reftable they are
// not files.
func (r *Repo) ownCommits(ctx context.Context, of historyOf, known []string) (history, error) {
	revisions, err := r.reflogEntries(ctx, of)
	if err != nil {
		return history{}, err
	}
	revisions = append(revisions, of.head.commit, of.branchTip)
	g := r.git()
	args := []string{"rev-list", "--ignore-missing", "--parents", "--topo-order", "--stdin"}
	if of.admin != "" {
		g = r.at(of.admin)
		args = append(args, "--glob=refs/worktree", "--glob=refs/bisect", "--glob=refs/rewritten")
		revisions = append(revisions, "ORIG_HEAD", "MERGE_AUTOSTASH")
		// These are files with any ref format.
		for _, name := range []string{"MERGE_HEAD", "rebase-merge/autostash", "rebase-apply/autostash"} {
			ids, _ := os.ReadFile(filepath.Join(of.admin, name))
			revisions = append(revisions, strings.Fields(string(ids))...)
		}
	}
	for _, commit := range known {
		revisions = append(revisions, "^"+commit)
	}
	revisions = slices.DeleteFunc(revisions, func(revision string) bool { return revision == "" || revision == "^" })
	args = append(args, "--not", "--exclude="+of.branch, "--branches", "--tags", "--remotes")
	out, err := g.input(strings.Join(revisions, "\n")+"\n").run(ctx, args...)

	own := history{commits: map[string]bool{}}
	isParent := map[string]bool{}
	for line := range strings.Lines(out) { // "COMMIT PARENT...", children first
		ids := strings.Fields(line)
		own.commits[ids[0]] = true
		if !isParent[ids[0]] {
			own.tips = append(own.tips, ids[0])
		}
		for _, parent := range ids[1:] {
			isParent[parent] = true
		}
	}
	return own, err
}

// reflogEntries lists the commits that the worktree's HEAD and its branch have been on.
func (r *Repo) reflogEntries(ctx context.Context, of historyOf) ([]string, error) {
	g := r.git()
	var refs []string
	if of.branchTip != "" {
		refs = append(refs, heads+of.branch)
	}
	if of.admin != "" {
		g = r.at(of.admin)
		refs = append(refs, "HEAD")
	}
	if len(refs) == 0 {
		return nil, nil
	}
	args := slices.Concat([]string{"rev-list", "--walk-reflogs"}, refs, []string{"--"})
	if of.admin != "" && of.head.commit == "" {
		// Git cannot walk the reflog of a HEAD that is on no commit. Taking every reflog keeps more, and loses nothing.
		args = []string{"rev-list", "--no-walk", "--reflog"}
	}
	return g.fields(ctx, args...)
}
