package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// ErrNotRepo means that a folder is in no git repository.
var ErrNotRepo = errors.New("not a git repository")

// Repo is a repository. Its paths are absolute and free of symlinks.
type Repo struct {
	// Common is the git folder that all checkouts share. It identifies the repository.
	Common string
	// Main is the main checkout, which holds the user's settings. In a bare repository it is one of the worktrees that
	// the user made (see userWorktree), or "" if there is none.
	Main string
	// Here is the checkout that Open's folder is in, or "" if it is in none.
	Here string

	scratch string // the folder that takes new objects, under ReadOnly

	refusesFilters bool // under ForSandbox

	filler        Filler // under FilledBy
	captureFile   string // under NotingCaptures
	reusesCapture bool   // under SinceLastCapture

	config *func() ([]string, error) // under ForCommit
}

// Open finds the repository that dir is in.
func Open(ctx context.Context, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotRepo, err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%w: %q is not a folder", ErrNotRepo, dir)
	}
	// Outside a checkout the last option fails, after the others have printed their lines.
	out, err := git{dir: dir}.line(ctx,
		"rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir", "--show-toplevel")
	lines := strings.Split(out, "\n")
	if len(lines) < 2 && err != nil {
		return nil, explainOpenFailure(dir, err)
	}
	if len(lines) < 2 || len(lines) > 3 || !filepath.IsAbs(lines[0]) {
		if _, err := Version(ctx); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("the path of the repository at %q has a line break", dir)
	}
	repo := &Repo{Common: lines[0]}
	if len(lines) == 3 {
		repo.Here = lines[2]
	}
	inMainCheckout := repo.Here != "" && lines[1] == repo.Common
	if inMainCheckout {
		repo.Main = repo.Here
		return repo, nil
	}
	repo.Main, err = repo.findMain(ctx)
	return repo, err
}

// Reopen is Open for a folder that Open has returned as Main or Common. For an ordinary checkout, it runs no git.
func Reopen(ctx context.Context, dir string) (*Repo, error) {
	main := realPath(dir)
	common := filepath.Join(main, ".git")
	if info, err := os.Lstat(common); err == nil && info.IsDir() && filepath.IsAbs(main) && exists(filepath.Join(common, "HEAD")) {
		return &Repo{Common: common, Main: main, Here: main}, nil
	}
	return Open(ctx, dir)
}

// isOrdinary reports whether the git folder is the main checkout's .git.
func (r *Repo) isOrdinary() bool { return r.Main != "" && r.Common == filepath.Join(r.Main, ".git") }

func explainOpenFailure(dir string, err error) error {
	if !strings.Contains(err.Error(), "not a git repository") {
		return err
	}
	for up := dir; up != filepath.Dir(up); up = filepath.Dir(up) {
		if admin := readLink(filepath.Join(up, ".git"), "gitdir: "); admin != "" && !exists(admin) {
			return apperr.Errorf("%w: %q was a worktree of a repository that was moved or replaced", ErrNotRepo, up).
				WithHint(`if it was moved, run "git worktree repair" in its new place`)
		}
	}
	return apperr.Errorf("%w: %q", ErrNotRepo, dir).WithHint("run this inside one, or pass --repo PATH")
}

// findMain returns the main checkout of a repository that was opened from somewhere else.
func (r *Repo) findMain(ctx context.Context) (string, error) {
	bare, err := r.at(r.Common).line(ctx, "rev-parse", "--is-bare-repository")
	if err != nil {
		return "", err
	}
	if bare == "true" {
		return r.userWorktree(ctx)
	}
	// A submodule's git folder names its checkout in its config.
	checkout, err := r.at(r.Common).line(ctx, "config", "--default=", "--get", "core.worktree")
	switch {
	case err != nil:
		return "", err
	case checkout != "":
		return relativeTo(r.Common, checkout), nil
	case filepath.Base(r.Common) == ".git":
		return filepath.Dir(r.Common), nil
	}
	return "", nil
}

// git runs in the main checkout, or in the git folder if there is none.
func (r *Repo) git() git {
	g := git{dir: cmp.Or(r.Main, r.Common), repo: r, refusesFilters: r.refusesFilters}
	if r.Main == "" {
		g = g.with("GIT_DIR=" + r.Common) // under safe.bareRepository=explicit, git does not find it by itself
	}
	if r.scratch != "" {
		g = g.with("GIT_OBJECT_DIRECTORY=" + r.scratch).configured(syncNothing)
	}
	return g
}

// at runs git on the HEAD, refs and reflog in a git folder or an admin folder. The checkout's files may be gone.
func (r *Repo) at(admin string) git {
	g := r.git().with("GIT_DIR=" + admin)
	g.dir = admin
	return g
}

// in runs git in a linked worktree. It names the admin folder, because git would find an enclosing repository instead
// if the worktree's .git file had been deleted.
func (r *Repo) in(path, admin string) git {
	g := r.git().with("GIT_DIR="+admin, "GIT_WORK_TREE="+path)
	g.dir = path
	g.refusesFilters = g.refusesFilters || isSandboxed(admin)
	return g
}

// Init makes dir a repository on branch main. The files that are there become its first commit.
func Init(ctx context.Context, dir string) error {
	return git{dir: dir}.runAll(ctx,
		[]string{"init", "--initial-branch=main"},
		[]string{"add", "--all"},
		[]string{"commit", "--message=First commit"},
	)
}

// userWorktree chooses the worktree that serves as the main checkout of a bare repository. It is the one on the default
// branch, or else the oldest. A worktree in a state folder is never chosen. The choice does not depend on where the
// repository was opened, so every process makes the same one.
func (r *Repo) userWorktree(ctx context.Context) (string, error) {
	// In the git folder, HEAD is the default branch.
	branches, err := r.at(r.Common).run(ctx, "for-each-ref", "--format=%(HEAD)%(worktreepath)", heads)
	if err != nil {
		return "", err
	}
	var oldest string
	var oldestMade time.Time
	for _, admin := range r.adminDirs() {
		path := worktreeOf(admin)
		if path == "" || !exists(filepath.Join(path, ".git")) || inStateFolder(path) {
			continue
		}
		if strings.Contains("\n"+branches, "\n*"+path+"\n") {
			return realPath(path), nil
		}
		// Git writes this file once, when it makes the worktree.
		info, err := os.Stat(filepath.Join(admin, "commondir"))
		if err != nil {
			continue
		}
		if oldest == "" || info.ModTime().Before(oldestMade) {
			oldest, oldestMade = realPath(path), info.ModTime()
		}
	}
	return oldest, nil
}

// inStateFolder reports whether path is inside one of wavedeck's state folders, in any state home. It goes by the files
// that every release has put in such a folder, so it also knows the worktrees that an older release made.
func inStateFolder(path string) bool {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		has := func(name string) bool { return exists(filepath.Join(dir, name)) }
		if has("format") && has("checkout") && has("workers") {
			return true
		}
	}
	return false
}
