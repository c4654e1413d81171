package worktree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/disk"
)

// journalFile, in a checkout's admin folder, names the two commits between which git is updating the checkout. If it
// is there and no landing is running, that update was cut short.
const journalFile = "wavedeck-landing"

// checkoutUpdate moves one checkout and its branch to a new commit, whole or not at all. Git writes the files, then
// the index, then the branch, and undoes nothing if it stops on the way.
type checkoutUpdate struct {
	repo   *Repo
	git    git
	admin  string
	branch string
	// killedAt is when this process saw its git killed, if it did.
	killedAt time.Time
}

func (r *Repo) newCheckoutUpdate(ctx context.Context, dir, branch string, lock *os.File) (_ *checkoutUpdate, err error) {
	admin := r.Common
	if dir != r.Main || !r.isOrdinary() {
		admin, err = git{dir: dir}.line(ctx, "rev-parse", "--absolute-git-dir")
	}
	return &checkoutUpdate{repo: r, git: git{dir: dir, lock: lock}.configured(syncIndexToo), admin: admin, branch: branch}, err
}

// checkHead returns ErrMoved unless the checkout is on its branch, at tip.
func (u *checkoutUpdate) checkHead(ctx context.Context, tip string) error {
	if id, answered := u.repo.peek(ctx, heads+u.branch); answered && id == tip && branchIn(u.admin) == heads+u.branch {
		return nil
	}
	head, err := git{dir: u.git.dir}.line(ctx, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")
	if err == nil && head != tip+"\n"+heads+u.branch+"\n--" {
		return ErrMoved
	}
	return err
}

func (u *checkoutUpdate) journal() string { return filepath.Join(u.admin, journalFile) }

// lockFiles lists the locks that git takes during an update.
func (u *checkoutUpdate) lockFiles() []string {
	return []string{
		filepath.Join(u.admin, "index.lock"),
		filepath.Join(u.admin, "HEAD.lock"),
		filepath.Join(u.admin, "ORIG_HEAD.lock"),
		filepath.Join(u.admin, "reftable", "tables.list.lock"),
		filepath.Join(u.repo.Common, heads, u.branch+".lock"),
		filepath.Join(u.repo.Common, "reftable", "tables.list.lock"),
	}
}

// checkIdle refuses a checkout in which another git is at work.
func (u *checkoutUpdate) checkIdle(ctx context.Context) error {
	operation, err := u.repo.pausedOperation(ctx, u.admin)
	if err != nil {
		return err
	}
	if operation != "" {
		return apperr.Errorf("%s is under way in %q", operation, u.git.dir).WithHint("finish or abort it first")
	}
	for _, lock := range u.lockFiles() {
		if exists(lock) {
			u.repo.removeLocksOfLastBoot()
		}
		if exists(lock) {
			return apperr.Errorf("another git holds %q", lock).WithHint("if none is running, delete that file")
		}
	}
	return nil
}

// run fast-forwards the checkout from tip to commit. The paths that change must have nothing uncommitted.
func (u *checkoutUpdate) run(ctx context.Context, tip, commit string, changes []Change, onMoved func()) error {
	if err := disk.WriteFile(u.journal(), tip+" "+commit+"\n"); err != nil {
		_ = os.Remove(u.journal())
		return err
	}
	g := u.git.with("GIT_REFLOG_ACTION="+landAction, "WAVEDECK_NO_OPTIONS=")
	_, err := g.run(ctx, "--config-env=branch."+u.branch+".mergeOptions=WAVEDECK_NO_OPTIONS",
		"merge", "--quiet", "--ff-only", "--strategy=ort",
		"--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures", "--no-stat", commit)
	if err == nil {
		if onMoved != nil {
			onMoved()
		}
		return u.finish(changes)
	}
	if failure, ok := errors.AsType[*gitError](err); ok {
		if paths := listedPaths(failure.stderr); len(paths) > 0 {
			// Git refused before it changed anything.
			return errors.Join(inTheWay(u.git.dir, paths), os.Remove(u.journal()))
		}
		if !failure.exit.Exited() {
			u.killedAt = time.Now()
		}
	}
	if repairErr := u.repair(context.WithoutCancel(ctx)); repairErr != nil {
		return errors.Join(err, repairErr)
	}
	kind := apperr.KindOf(err)
	if !u.killedAt.IsZero() {
		kind = apperr.Machine
	}
	return apperr.Errorf("%q could not be updated, and is as it was: %w", u.git.dir, err).WithKind(kind).
		WithHint("fix the cause, then land again")
}

// finish removes the journal, once the disk has the branch and the files that git wrote. Git syncs neither those files nor
// the folder in which it renames a ref.
func (u *checkoutUpdate) finish(changes []Change) error {
	paths := []string{u.git.dir}
	for _, change := range changes {
		paths = append(paths, filepath.Join(u.git.dir, change.Path))
	}
	var syncs errgroup.Group
	syncs.Go(func() error { return disk.Sync(paths...) })
	syncs.Go(func() error {
		return disk.Sync(filepath.Dir(filepath.Join(u.repo.Common, heads, u.branch)), filepath.Join(u.repo.Common, "reftable"))
	})
	if err := syncs.Wait(); err != nil {
		return err
	}
	return os.Remove(u.journal())
}

// listedPaths returns the paths that git lists, one on each indented line, when it refuses to overwrite them.
func listedPaths(stderr string) []string {
	if !strings.Contains(stderr, " would ") {
		return nil
	}
	var paths []string
	for line := range strings.Lines(stderr) {
		if strings.HasPrefix(line, "\t") {
			paths = append(paths, strings.TrimSpace(line))
		}
	}
	return paths
}

// RepairCheckout undoes what a killed landing left in the checkout that is on branch. The caller holds the given
// lock, so no landing is running.
func (r *Repo) RepairCheckout(ctx context.Context, branch string, lock *os.File) error {
	dirs, err := r.checkoutsOf(ctx, heads+branch)
	if err != nil || len(dirs) != 1 {
		return nil //nolint:nilerr // FastForward refuses such a branch, and says why
	}
	update, err := r.newCheckoutUpdate(ctx, dirs[0], branch, lock)
	if err != nil {
		return err
	}
	return update.repair(ctx)
}

// repair undoes an update that was cut short, if there is one. It may be cut short itself, and run again.
func (u *checkoutUpdate) repair(ctx context.Context) error {
	info, err := os.Stat(u.journal())
	if errors.Is(err, fs.ErrNotExist) {
		return u.putBack(ctx)
	}
	if err != nil {
		return err
	}
	journal, err := os.ReadFile(u.journal())
	if err != nil {
		return err
	}
	if tip, commit, complete := strings.Cut(strings.TrimSpace(string(journal)), " "); complete {
		u.repo.removeLocksOfLastBoot()
		u.removeLeftLocks(info.ModTime(), commit)
		if err := cmp.Or(u.restore(ctx, tip, commit), disk.SyncAll(u.git.dir)); err != nil {
			return apperr.Errorf("a landing left files in %q half updated, and they could not be put back: %w", u.git.dir, err).
				WithHint("fix the cause, then land again, which puts them back first")
		}
	}
	if err := os.Remove(u.journal()); err != nil {
		return err
	}
	return u.putBack(ctx)
}

// removeLeftLocks removes the locks of an update that began at the given time and whose git was killed.
func (u *checkoutUpdate) removeLeftLocks(began time.Time, commit string) {
	const (
		longestStart = time.Minute // from the journal to git's taking a lock
		patience     = time.Second // for a living git to release a lock
	)
	for _, lock := range u.lockFiles() {
		info, err := os.Stat(lock)
		if err != nil || info.ModTime().Before(began) || info.ModTime().After(began.Add(longestStart)) {
			continue
		}
		// A "git commit" that waits for its editor has a lock too, with an index in it.
		content, _ := os.ReadFile(lock)
		couldBeOurs := len(content) == 0 || strings.HasPrefix(string(content), commit) || info.ModTime().Before(u.killedAt)
		if !couldBeOurs {
			continue
		}
		time.Sleep(time.Until(info.ModTime().Add(patience)))
		if now, err := os.Stat(lock); err == nil && os.SameFile(info, now) && now.ModTime().Equal(info.ModTime()) {
			_ = os.Remove(lock) // if it stays, git names it
		}
	}
}

// restore gives HEAD's version back to each path that the update from tip to commit had begun to change. It leaves a
// file that holds anything else, since that is the user's.
func (u *checkoutUpdate) restore(ctx context.Context, tip, commit string) error {
	head, err := u.git.lookup(ctx, "HEAD")
	if err != nil {
		return err
	}
	finished, err := u.repo.Contains(ctx, head, commit)
	if err != nil {
		return err
	}
	if kept, err := u.repo.HasCommit(ctx, commit); err != nil || !kept {
		return err // git has collected it, so the landing is weeks old
	}
	changes, err := u.repo.Changes(ctx, tip, commit)
	if err != nil {
		return err
	}
	// Removing comes first: on a full disk, it makes the room for the rest.
	var paths []string
	for _, change := range changes {
		if finished && !isBlank(filepath.Join(u.git.dir, change.Path)) {
			continue // once git has finished, only a power cut can have damaged a file
		}
		touched, err := u.removeIfWritten(ctx, commit, change)
		if err != nil {
			return err
		}
		if touched {
			paths = append(paths, change.Path)
		}
	}
	return u.checkOutFromHead(ctx, paths)
}

// isBlank reports whether a file is empty or ends in a zero, as one does whose content a power cut has taken.
func isBlank(path string) bool {
	data, err := os.ReadFile(path)
	return err == nil && (len(data) == 0 || data[len(data)-1] == 0)
}

// removeIfWritten removes a file that holds its new content, or the start of that. It reports whether the path is empty now.
func (u *checkoutUpdate) removeIfWritten(ctx context.Context, commit string, change Change) (bool, error) {
	if !isFileInside(u.git.dir, change.Path) {
		return true, nil
	}
	if change.Status == Deleted {
		return false, nil
	}
	path := filepath.Join(u.git.dir, change.Path)
	have, err := os.Readlink(path)
	if err != nil {
		data, err := os.ReadFile(path)
		if err != nil {
			return false, err
		}
		have = string(data)
	}
	want, err := u.git.run(ctx, "cat-file", "--filters", commit+":"+change.Path)
	if err != nil {
		return false, nil //nolint:nilerr // a filter that fails on this file did not let git write it either
	}
	if !strings.HasPrefix(want, strings.TrimRight(have, "\x00")) {
		return false, nil
	}
	if err := os.Remove(path); err != nil {
		return false, err
	}
	// Git makes folders as it needs them. Remove refuses one that is not empty.
	parent := filepath.Dir(path)
	for parent != u.git.dir && os.Remove(parent) == nil {
		parent = filepath.Dir(parent)
	}
	return true, nil
}

// checkOutFromHead puts HEAD's version of the paths into the index and the checkout.
func (u *checkoutUpdate) checkOutFromHead(ctx context.Context, paths []string) error {
	slices.Sort(paths)
	isListed := func(path string) bool {
		_, found := slices.BinarySearch(paths, path)
		return found
	}
	staged, err := u.git.list(ctx, "diff-index", "--cached", "--name-only", "--no-renames", "-z", "HEAD", "--")
	if err != nil {
		return err
	}
	staged = slices.DeleteFunc(staged, func(path string) bool { return !isListed(path) })
	if len(staged) > 0 {
		g := u.git.input(joinNUL(staged))
		_, err := g.run(ctx, "--literal-pathspecs", "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", "HEAD")
		if err != nil {
			return err
		}
	}
	// "H" marks a tracked file that a sparse checkout does not leave out.
	entries, err := u.git.list(ctx, "ls-files", "-z", "-t")
	if err != nil {
		return err
	}
	var tracked []string
	for _, entry := range entries {
		if path, present := strings.CutPrefix(entry, "H "); present && isListed(path) && !exists(filepath.Join(u.git.dir, path)) {
			tracked = append(tracked, path)
		}
	}
	if len(tracked) == 0 {
		return nil
	}
	if _, err := u.git.input(joinNUL(tracked)).run(ctx, "checkout-index", "-z", "--stdin"); err != nil {
		return err
	}
	// The files are whole without this, which only spares the next "git status" some work.
	_, _ = u.git.run(ctx, "update-index", "-q", "--refresh")
	return nil
}
