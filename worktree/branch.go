package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

// DefaultBranchPrefix comes before a worker's name in the name of its branch.
const DefaultBranchPrefix = "wave/"

// FreeBranch returns the wanted name of a branch if that can be created now, or else a name like it. If a branch has the
// name of one of its folders, hyphens replace its slashes. If it is taken, ".2", ".3" and so on is added. Workers' names
// have no dots, so no other worker wants that branch.
func (r *Repo) FreeBranch(ctx context.Context, wanted string) (string, error) {
	top, _, _ := strings.Cut(wanted, "/")
	out, err := r.git().run(ctx,
		"for-each-ref", "--ignore-case", "--format=%(refname:lstrip=2)", heads+top+"*", heads+top+"*/**")
	if err != nil {
		return "", err
	}
	// Refs are usually files, and macOS ignores the letter case of file names.
	existing := strings.Fields(strings.ToLower(out))
	isUnder := func(branch, folder string) bool { return strings.HasPrefix(branch, folder+"/") }
	isTaken := func(branch string) bool {
		branch = strings.ToLower(branch)
		return slices.ContainsFunc(existing, func(other string) bool { return other == branch || isUnder(other, branch) })
	}
	if slices.ContainsFunc(existing, func(other string) bool { return isUnder(strings.ToLower(wanted), other) }) {
		wanted = strings.ReplaceAll(wanted, "/", "-")
	}
	branch := wanted
	for n := 2; isTaken(branch); n++ {
		branch = fmt.Sprintf("%s.%d", wanted, n)
	}
	return branch, nil
}

// CheckBranchName returns an error if git would not take the name for a branch.
func (r *Repo) CheckBranchName(ctx context.Context, name string) error {
	_, err := r.git().run(ctx, "check-ref-format", heads+name)
	isSpecial := name == "HEAD" || name == "@" || strings.HasPrefix(name, "-") || strings.HasPrefix(name, "refs/")
	if isSpecial || exited(err, 1) {
		return fmt.Errorf("%s is not a valid name for a branch", text.QuoteShort(name))
	}
	return err
}

// CheckNewBranch returns an error unless a branch of exactly this name can be created now.
func (r *Repo) CheckNewBranch(ctx context.Context, name string) error {
	if err := r.CheckBranchName(ctx, name); err != nil {
		return err
	}
	free, err := r.FreeBranch(ctx, name)
	if err == nil && free != name {
		return apperr.Errorf("the branch %s exists, or another is in its way", text.QuoteShort(name)).
			WithHint("choose a new name; to work on top of an existing branch, set base")
	}
	return err
}
