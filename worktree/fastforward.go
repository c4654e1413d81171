package worktree

import (
	"cmp"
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

// landAction is how a landing is named in reflogs.
const landAction = "wavedeck land"

// ErrMoved means that a branch is no longer where the caller saw it.
var ErrMoved = errors.New("the branch has moved")

// FastForwardOptions adjust one FastForward.
type FastForwardOptions struct {
	Lock    *os.File // git inherits it, and finishes even if the caller is killed
	Seeds   []string // commits of uncommitted files, which may be overwritten
	OnMoved func()   // if set, it is called when a checkout has moved, before the wait for the disk
}

// FastForward moves a branch from tip to its child commit. If a checkout is on the branch, its files are updated too.
// The error is ErrMoved if the branch is not at tip.
//
// It overwrites nothing that is uncommitted or ignored, unless one of the seeds has it. If git fails or is killed
// halfway, the files are put back.
func (r *Repo) FastForward(ctx context.Context, branch, tip, commit string, o FastForwardOptions) error {
	// An editor's "git status" holds the index for a moment, so a lock is worth waiting for.
	for wait := 10 * time.Millisecond; ; wait *= 2 {
		err := r.tryFastForward(ctx, branch, tip, commit, o)
		now, lookErr := r.lookup(context.WithoutCancel(ctx), heads+branch)
		switch {
		case lookErr != nil:
			return errors.Join(err, lookErr)
		case err == nil || now == commit:
			return nil
		case now != tip:
			return ErrMoved
		}
		mayPass := errors.Is(err, ErrMoved) || strings.Contains(err.Error(), ".lock")
		if !mayPass || wait > time.Second {
			return err
		}
		time.Sleep(wait)
	}
}

func (r *Repo) tryFastForward(ctx context.Context, branch, tip, commit string, o FastForwardOptions) error {
	ref := heads + branch
	dirs, err := r.checkoutsOf(ctx, ref)
	switch {
	case err != nil:
		return err
	case len(dirs) > 1:
		return apperr.Errorf("branch %q is checked out twice: %s", branch, text.QuoteList(dirs)).
			WithHint("switch one of them to another branch")
	case len(dirs) == 1:
		return r.fastForwardCheckout(ctx, dirs[0], branch, tip, commit, o)
	}
	g := r.git()
	g.lock = o.Lock
	_, err = g.run(ctx, "update-ref", "-m", landAction, ref, commit, tip)
	return err
}

// checkoutsOf lists the checkouts that are on a branch. One that is rebasing it is an error: it looks detached, and
// aborting the rebase would undo a landing.
func (r *Repo) checkoutsOf(ctx context.Context, ref string) ([]string, error) {
	isOnlyInMain := r.isOrdinary() && branchIn(r.Common) == ref
	for _, admin := range append(r.adminsMaybeOn(ref), r.Common) {
		isOnlyInMain = isOnlyInMain && (admin == r.Common || branchIn(admin) != ref)
		for _, file := range []string{"rebase-merge/head-name", "rebase-apply/head-name"} {
			if name, _ := os.ReadFile(filepath.Join(admin, file)); strings.TrimSpace(string(name)) == ref {
				return nil, apperr.Errorf("branch %q is being rebased", strings.TrimPrefix(ref, heads)).
					WithHint("finish or abort the rebase first")
			}
		}
	}
	if isOnlyInMain {
		return []string{r.Main}, nil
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

func (r *Repo) fastForwardCheckout(ctx context.Context, dir, branch, tip, commit string, o FastForwardOptions) error {
	g := git{dir: dir}
	update, err := r.newCheckoutUpdate(ctx, dir, branch, o.Lock)
	if err != nil {
		return err
	}
	if err := update.repair(ctx); err != nil {
		return err
	}
	changes, err := r.Changes(ctx, tip, commit)
	if err != nil {
		return err
	}
	var seed string
	occupied, err := occupiedPaths(ctx, g, changes)
	if err == nil && len(occupied) > 0 {
		seed, err = update.seedHolding(ctx, o.Seeds, occupied)
	}
	if err != nil {
		return err
	}
	if err := update.checkIdle(ctx); err != nil {
		return err
	}
	// Git merges into whatever is checked out, so this is looked at last.
	if err := update.checkHead(ctx, tip); err != nil {
		return err
	}
	if seed != "" {
		err = update.setAside(ctx, tip, seed, occupied)
	}
	if err == nil {
		err = update.run(ctx, tip, commit, changes, o.OnMoved)
	}
	return cmp.Or(update.putBack(context.WithoutCancel(ctx)), err)
}

// occupiedPaths lists the paths that will change and have something uncommitted. Git refuses most of that by itself, but it
// would bring back a file that the user has deleted.
func occupiedPaths(ctx context.Context, g git, changes []Change) ([]string, error) {
	dirty, err := g.list(ctx, "status", "-z", "--porcelain", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
	if err != nil {
		return nil, err
	}
	isDirty := map[string]bool{}
	for _, record := range dirty {
		isDirty[record[len("XY "):]] = true
	}
	// A file system that ignores letter case finds README under the name that it is about to be given.
	isDeleted := map[string]bool{}
	for _, change := range changes {
		if change.Status == Deleted {
			isDeleted[strings.ToLower(change.Path)] = true
		}
	}
	var paths []string
	for _, change := range changes {
		isNew := change.Status == Added && !isDeleted[strings.ToLower(change.Path)]
		if isDirty[change.Path] || isNew && isFileInside(g.dir, change.Path) {
			paths = append(paths, change.Path)
		}
	}
	return paths, nil
}

// isFileInside reports whether dir has a file or a link at name, with no link on the way there.
func isFileInside(dir, name string) bool {
	for parent := filepath.Dir(name); parent != "."; parent = filepath.Dir(parent) {
		if info, err := os.Lstat(filepath.Join(dir, parent)); err != nil || !info.IsDir() {
			return false
		}
	}
	info, err := os.Lstat(filepath.Join(dir, name))
	return err == nil && !info.IsDir()
}

func inTheWay(dir string, paths []string) error {
	return apperr.Errorf("landing would overwrite what is not committed in %q: %s", dir, text.QuoteList(paths)).
		WithHint("commit or move that, then land again")
}
