package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// errNoCommits means that the branch checked out has no commit to fork from.
var errNoCommits = errors.New("this branch has no commits yet")

const heads = "refs/heads/"

// Base is a place to fork from.
type Base struct {
	// Ref names it from any checkout, at any time: a full ref name, or else the
	// commit id. Resolve(Ref) gives the base as it is then.
	Ref string
	// Commit is its commit id.
	Commit string
	// Branch is the local branch to land on, such as "main". It is "" for a
	// remote branch, a tag, a commit or a detached HEAD.
	Branch string
}

// Resolve looks up a base in one git call at most. "" is what is checked out where
// the repository was opened. A branch wins over a tag of the same name.
func (r *Repo) Resolve(ctx context.Context, base string) (Base, error) {
	if base == "" {
		if head, ok := r.looseHead(); ok {
			return head, nil
		}
	}
	name := cmp.Or(base, "HEAD")
	unknown := apperr.Errorf("base %q is not a branch, tag or commit", name).
		WithHint(`"git branch --all" lists the branches`)
	if strings.HasPrefix(name, "-") || strings.HasPrefix(name, "^") || strings.Contains(name, "..") || strings.ContainsAny(name, "\x00\n") {
		return Base{}, unknown
	}
	g := git{dir: cmp.Or(r.Here, r.Common)}
	out, err := g.run(ctx, "-c", "core.warnAmbiguousRefs=true", "rev-parse", name+"^{commit}", "--symbolic-full-name", name, "--")
	switch {
	case exited(err, 128) && strings.Contains(err.Error(), "bad revision") && name == "HEAD":
		return Base{}, apperr.Errorf("%w", errNoCommits).WithHint("make one first: git commit --allow-empty -m Start")
	case exited(err, 128) && strings.Contains(err.Error(), "bad revision"):
		return Base{}, unknown
	case err != nil:
		return Base{}, err
	}
	lines := strings.Fields(out)
	found := Base{Ref: lines[0], Commit: lines[0]}
	if strings.HasPrefix(lines[1], "refs/") {
		found.Ref = lines[1]
	} else if name != "HEAD" && name != found.Commit && !strings.HasPrefix(name, heads) {
		// Git gives no full name for an ambiguous one.
		if branch, err := r.Resolve(ctx, heads+name); err == nil && branch.Branch != "" {
			return branch, nil
		}
	}
	if branch, ok := strings.CutPrefix(found.Ref, heads); ok {
		found.Branch = branch
	}
	return found, nil
}

// Files lists the paths in a commit or tree.
func (r *Repo) Files(ctx context.Context, commit string) ([]string, error) {
	return r.git().list(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", commit)
}

// FreeBranch returns a branch name that can be created now: wave/NAME, or
// wave-NAME if a branch "wave" is in the way, with ".2", ".3"... added while
// that is taken. Names have no dots, so no other name can be given the result.
func (r *Repo) FreeBranch(ctx context.Context, name string) (string, error) {
	if r.surelyFree(name) {
		return "wave/" + name, nil
	}
	out, err := r.git().run(ctx, "for-each-ref", "--ignore-case", "--format=%(refname:lstrip=2)", heads+"wave*", heads+"wave*/**")
	if err != nil {
		return "", err
	}
	// Refs are files, and macOS does not tell their case apart.
	taken := strings.Fields(strings.ToLower(out))
	stem := "wave/" + name
	if slices.Contains(taken, "wave") {
		stem = "wave-" + name
	}
	branch := stem
	for n := 2; slices.ContainsFunc(taken, func(t string) bool { return t == branch || strings.HasPrefix(t, branch+"/") }); n++ {
		branch = fmt.Sprintf("%s.%d", stem, n)
	}
	return branch, nil
}

// lookup returns the object that rev names, or "" if there is none.
func (g git) lookup(ctx context.Context, rev string) (string, error) {
	id, err := g.line(ctx, "rev-parse", "--quiet", "--verify", rev)
	if exited(err, 1) {
		return "", nil
	}
	return id, err
}
