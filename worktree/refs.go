package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

// ErrUnknownBase means that the repository has nothing by the name that was given as a base.
var ErrUnknownBase = errors.New("not a branch, tag or commit")

const heads = "refs/heads/"

// Base is a place to fork from.
type Base struct {
	// Ref means the same from any checkout. It is a full ref name, or else the commit id.
	Ref string
	// Commit is the commit id.
	Commit string
	// Branch is the local branch to land on, such as "main". It is "" for a remote branch, a tag, a commit or a
	// detached HEAD.
	Branch string
}

// Resolve looks up a base. The base "" is whatever is checked out where the repository was opened. A branch wins over
// a tag of the same name.
func (r *Repo) Resolve(ctx context.Context, base string) (Base, error) {
	name := cmp.Or(base, "HEAD")
	if !namesOneRevision(name) {
		return Base{}, unknownBase(name)
	}
	g := git{dir: r.Here}
	if r.Here == "" {
		g = r.at(r.Common)
	}
	out, err := g.run(ctx, "-c", "core.warnAmbiguousRefs=true",
		"rev-parse", name+"^{commit}", "--symbolic-full-name", name, "--")
	notFound := exited(err, 128) && strings.Contains(err.Error(), "bad revision")
	switch {
	case notFound && name == "HEAD":
		return Base{}, apperr.Errorf("this branch has no commits yet").WithHint("make one first: git commit --allow-empty -m Start")
	case notFound:
		return Base{}, unknownBase(name)
	case err != nil:
		return Base{}, err
	}
	lines := strings.Fields(out)
	commit, fullName := lines[0], lines[1]
	if strings.HasPrefix(fullName, "refs/") {
		return baseAt(fullName, commit), nil
	}
	// Git gives no full name for a name that is both a branch and a tag.
	mayBeBranch := name != "HEAD" && name != commit && !strings.HasPrefix(name, heads)
	if mayBeBranch {
		if branch, err := r.Resolve(ctx, heads+name); err == nil && branch.Branch != "" {
			return branch, nil
		}
	}
	return Base{Ref: commit, Commit: commit}, nil
}

// ResolveRef is Resolve for the full name of a ref.
func (r *Repo) ResolveRef(ctx context.Context, ref string) (Base, error) {
	commit, answered := r.peek(ctx, ref+"^{commit}")
	if !answered || commit == "" {
		return r.Resolve(ctx, ref)
	}
	return baseAt(ref, commit), nil
}

func baseAt(ref, commit string) Base {
	if branch, isBranch := strings.CutPrefix(ref, heads); isBranch {
		return Base{Ref: ref, Commit: commit, Branch: branch}
	}
	return Base{Ref: ref, Commit: commit}
}

// namesOneRevision reports whether git would read name as a single revision, and not as an option or a range.
func namesOneRevision(name string) bool {
	isOption := strings.HasPrefix(name, "-")
	isRange := strings.HasPrefix(name, "^") || strings.Contains(name, "..")
	return !isOption && !isRange && !strings.ContainsAny(name, "\x00\n")
}

func isObjectID(s string) bool { return len(s) >= 40 && strings.Trim(s, "0123456789abcdef") == "" }

func unknownBase(name string) error {
	return apperr.Errorf("base %q is %w", name, ErrUnknownBase).WithHint(`"git branch --all" lists the branches`)
}

// Files lists the paths in a commit or tree.
func (r *Repo) Files(ctx context.Context, commit string) ([]string, error) {
	return r.git().list(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", commit)
}

// HasCommit reports whether the repository has the commit with this id.
func (r *Repo) HasCommit(ctx context.Context, id string) (bool, error) {
	found, err := r.lookup(ctx, id+"^{commit}")
	return found != "", err
}

// lookup returns the object that rev names, or "" if there is none.
func (g git) lookup(ctx context.Context, rev string) (string, error) {
	id, err := g.line(ctx, "rev-parse", "--quiet", "--verify", rev)
	if exited(err, 1) {
		return "", nil
	}
	return id, err
}

// commitsAmong returns those of the ids that name a commit which the repository has.
func (r *Repo) commitsAmong(ctx context.Context, ids []string) (commits []string, err error) {
	out, err := r.git().input(strings.Join(ids, "\n")).run(ctx, "cat-file", "--batch-check=%(objectname) %(objecttype)")
	for line := range strings.Lines(out) {
		if id, isCommit := strings.CutSuffix(line, " commit\n"); isCommit {
			commits = append(commits, id)
		}
	}
	return commits, err
}

// DefaultBranchPrefix comes before a worker's name in the name of its branch.
const DefaultBranchPrefix = "wave/"

// FreeBranch returns the wanted name of a branch if that can be created now, or else a name like it. If a branch has the
// name of one of its folders, hyphens replace its slashes. If it is taken, ".2", ".3" and so on is added. Workers' names
// have no dots, so no other worker wants that branch.
func (r *Repo) FreeBranch(ctx context.Context, wanted string) (string, error) {
	if r.isSurelyFree(wanted) {
		return wanted, nil
	}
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

// isSurelyFree reports that no branch, in any letter case, is in the way of a new one. It looks only at names, where git would
// open the file of every worker's branch. It reads the loose refs first, so that a ref which git is packing is seen at least once.
func (r *Repo) isSurelyFree(branch string) bool {
	inTheWay := []string{heads + branch}
	for name := branch; name != "."; name = path.Dir(name) {
		if strings.HasPrefix(name, "/") {
			return false
		}
		entries, err := os.ReadDir(filepath.Join(r.Common, heads, path.Dir(name))) // with reftable, that is no folder
		isInTheWay := func(e fs.DirEntry) bool {
			return strings.EqualFold(e.Name(), path.Base(name)) && (name == branch || !e.IsDir() || e.Name() != path.Base(name))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) || slices.ContainsFunc(entries, isInTheWay) {
			return false
		}
		inTheWay = append(inTheWay, heads+name+"\n")
	}
	data, err := os.ReadFile(filepath.Join(r.Common, "packed-refs"))
	packed := strings.ToLower(string(data))
	isPacked := func(ref string) bool { return strings.Contains(packed, strings.ToLower(ref)) }
	return (err == nil || errors.Is(err, fs.ErrNotExist)) && !slices.ContainsFunc(inTheWay, isPacked)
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

// HasBranch reports whether a local branch exists.
func (r *Repo) HasBranch(ctx context.Context, branch string) (bool, error) {
	id, err := r.lookup(ctx, heads+branch)
	return id != "", err
}

// CreateBranch makes a branch at commit, unless it exists.
func (r *Repo) CreateBranch(ctx context.Context, branch, commit string) error {
	if has, err := r.HasBranch(ctx, branch); err != nil || has {
		return err
	}
	_, err := r.git().run(ctx, "update-ref", heads+branch, commit, "")
	return err
}

func areObjectIDs(ids ...string) bool {
	return !slices.ContainsFunc(ids, func(id string) bool { return !isObjectID(id) })
}

// MainBranch returns the branch of the main checkout, or its commit if it is on none, or "" if git cannot say.
func (r *Repo) MainBranch(ctx context.Context) string {
	if ref := branchIn(r.Common); ref != "" && r.isOrdinary() {
		return strings.TrimPrefix(ref, heads)
	}
	main := *r
	main.Here = r.Main
	base, _ := main.Resolve(ctx, "")
	return cmp.Or(base.Branch, base.Commit)
}

// HasTree reports whether the repository has a tree.
func (r *Repo) HasTree(ctx context.Context, id string) (bool, error) {
	found, err := r.lookup(ctx, id+"^{tree}")
	return found != "", err
}

// Trees returns the tree of each commit or tree.
func (r *Repo) Trees(ctx context.Context, revs ...string) (trees []string, err error) {
	args := []string{"rev-parse"}
	for _, rev := range revs {
		if tree, answered := r.peek(ctx, rev+"^{tree}"); answered && tree != "" {
			trees = append(trees, tree)
		}
		args = append(args, rev+"^{tree}")
	}
	if len(trees) == len(revs) {
		return trees, nil
	}
	return r.git().fields(ctx, args...)
}
