package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

// ErrMoved means that a branch is no longer where the caller saw it.
var ErrMoved = errors.New("the branch has moved")

// UserCommit makes a commit by the user, signed if they sign theirs, on no branch.
func (r *Repo) UserCommit(ctx context.Context, tree, parent, message string) (string, error) {
	args := []string{"commit-tree", tree, "-p", parent}
	if sign, _ := r.git().line(ctx, "config", "--type=bool", "commit.gpgSign"); sign == "true" {
		args = append(args, "--gpg-sign")
	}
	commit, err := r.git().synced().input(message).line(ctx, args...)
	if err != nil && strings.Contains(err.Error(), "identity unknown") {
		return "", apperr.Errorf("git does not know who you are").
			WithHint(`set user.name and user.email with "git config"`)
	}
	return commit, err
}

// FastForward moves a branch from tip to its child commit, with the files of the
// checkout that has the branch, if one does. It returns ErrMoved if the branch
// is not at tip, and refuses rather than overwrite anything uncommitted or
// ignored. Git inherits the lock hold, and finishes even if the caller is killed.
func (r *Repo) FastForward(ctx context.Context, branch, tip, commit string, hold *os.File) error {
	// An editor's "git status" holds the index for a moment.
	for wait := 10 * time.Millisecond; ; wait *= 2 {
		err := r.tryFastForward(ctx, branch, tip, commit, hold)
		switch now, lookErr := r.git().lookup(ctx, heads+branch); {
		case lookErr != nil:
			return lookErr
		case err == nil || now == commit:
			return nil
		case now != tip:
			return ErrMoved
		case wait > time.Second || !errors.Is(err, ErrMoved) && !strings.Contains(err.Error(), ".lock"):
			return err
		}
		time.Sleep(wait)
	}
}

func (r *Repo) tryFastForward(ctx context.Context, branch, tip, commit string, hold *os.File) error {
	ref := heads + branch
	dirs, err := r.checkoutsOf(ctx, ref)
	switch {
	case err != nil:
		return err
	case len(dirs) > 1:
		return apperr.Errorf("branch %q is checked out twice: %s", branch, text.QuoteList(dirs)).
			WithHint("switch one of them to another branch")
	case len(dirs) == 1:
		return r.fastForwardCheckout(ctx, dirs[0], branch, tip, commit, hold)
	}
	g := r.git().synced()
	g.lock = hold
	_, err = g.run(ctx, "update-ref", "-m", "wavedeck land", ref, commit, tip)
	return err
}

// checkoutsOf lists the checkouts that are on a branch. One that is rebasing
// it is an error: it looks detached, and aborting would undo a landing.
func (r *Repo) checkoutsOf(ctx context.Context, ref string) ([]string, error) {
	admins := []string{r.Common}
	linked, _ := os.ReadDir(filepath.Join(r.Common, "worktrees"))
	for _, entry := range linked {
		admins = append(admins, filepath.Join(r.Common, "worktrees", entry.Name()))
	}
	for _, admin := range admins {
		for _, file := range []string{"rebase-merge/head-name", "rebase-apply/head-name"} {
			if name, _ := os.ReadFile(filepath.Join(admin, file)); strings.TrimSpace(string(name)) == ref {
				return nil, apperr.Errorf("branch %q is being rebased", strings.TrimPrefix(ref, heads)).
					WithHint("finish or abort the rebase first")
			}
		}
	}
	out, err := r.git().run(ctx, "worktree", "list", "--porcelain", "-z")
	var dirs []string
	for i, block := range strings.Split(out, "\x00\x00") {
		lines := splitNUL(block)
		if !slices.Contains(lines, "branch "+ref) || strings.Contains(block, "\x00prunable") {
			continue
		}
		dir := strings.TrimPrefix(lines[0], "worktree ")
		if i == 0 && r.Main != "" {
			dir = r.Main // git lists a submodule's git directory instead
		}
		dirs = append(dirs, dir)
	}
	return dirs, err
}

func (r *Repo) fastForwardCheckout(ctx context.Context, dir, branch, tip, commit string, hold *os.File) error {
	g := git{dir: dir}
	if err := r.checkClear(ctx, g, tip, commit); err != nil {
		return err
	}
	// Git merges into whatever is checked out, so this is looked at last.
	out, err := g.line(ctx, "rev-parse", "--absolute-git-dir", "HEAD", "--symbolic-full-name", "HEAD", "--")
	if err != nil {
		return err
	}
	admin, head, _ := strings.Cut(out, "\n")
	if head != tip+"\n"+heads+branch+"\n--" {
		return ErrMoved
	}
	if what := paused(admin); what != "" {
		return apperr.Errorf("%s is under way in %q", what, dir).WithHint("finish or abort it first")
	}
	// Git would change the files, and only then find that it cannot move the branch.
	for _, lock := range []string{filepath.Join(r.Common, heads, branch+".lock"), filepath.Join(admin, "HEAD.lock")} {
		if exists(lock) {
			return apperr.Errorf("another git holds %q", lock).WithHint("if none is running, delete that file")
		}
	}
	g = g.synced().with("GIT_REFLOG_ACTION=wavedeck land", "WAVEDECK_NO_OPTIONS=")
	g.lock = hold
	_, err = g.run(ctx, "--config-env=branch."+branch+".mergeOptions=WAVEDECK_NO_OPTIONS", "merge", "--quiet", "--ff-only", "--strategy=ort",
		"--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures", "--no-stat", commit)
	if failure := (*gitError)(nil); errors.As(err, &failure) {
		var paths []string
		for line := range strings.Lines(failure.stderr) {
			if strings.HasPrefix(line, "\t") {
				paths = append(paths, strings.TrimSpace(line))
			}
		}
		if len(paths) > 0 {
			return inTheWay(dir, paths)
		}
	}
	return err
}

// checkClear refuses uncommitted changes to the paths that will change. Git
// refuses most by itself, but would bring back a file that the user has deleted.
func (r *Repo) checkClear(ctx context.Context, g git, tip, commit string) error {
	dirty, err := g.list(ctx, "status", "-z", "--porcelain", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
	if err != nil || len(dirty) == 0 {
		return err
	}
	changes, err := r.Changes(ctx, tip, commit)
	if err != nil {
		return err
	}
	isDirty := map[string]bool{}
	for _, record := range dirty {
		isDirty[record[len("XY "):]] = true
	}
	var paths []string
	for _, change := range changes {
		if isDirty[change.Path] {
			paths = append(paths, change.Path)
		}
	}
	if len(paths) > 0 {
		return inTheWay(g.dir, paths)
	}
	return nil
}

func inTheWay(dir string, paths []string) error {
	return apperr.Errorf("landing would overwrite what is not committed in %q: %s", dir, text.QuoteList(paths)).
		WithHint("commit or move that, then land again")
}

// paused names the git operation that is waiting in a checkout, if any.
func paused(admin string) string {
	for _, op := range [][2]string{
		{"rebase-merge", "a rebase"}, {"rebase-apply", "a rebase"}, {"MERGE_HEAD", "a merge"}, {"CHERRY_PICK_HEAD", "a cherry-pick"},
		{"REVERT_HEAD", "a revert"}, {"sequencer", "a cherry-pick"}, {"BISECT_LOG", "a bisection"},
	} {
		if exists(filepath.Join(admin, op[0])) {
			return op[1]
		}
	}
	return ""
}
