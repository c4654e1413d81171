package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// maxFile is the largest uncommitted file that a snapshot takes in.
const maxFile = 100 << 20

const gitlink = "160000"

// Capture reads the worktree at path as it stands, uncommitted and untracked
// files too, into a tree. It works on a copy of the index, so it takes no lock
// and hashes only the files that changed. The result has no Commit.
func (r *Repo) Capture(ctx context.Context, path string) (s Snapshot, err error) {
	if err := r.SyncPrivateGit(ctx, path); err != nil {
		return s, err
	}
	return r.captureFiles(ctx, path)
}

func (r *Repo) captureFiles(ctx context.Context, path string) (s Snapshot, err error) {
	// Git gives up on a file that shrinks or vanishes while it is being read.
	for range 3 {
		s, err = r.capture(ctx, path)
		if !exited(err, 128) {
			break
		}
	}
	return s, err
}

func (r *Repo) capture(ctx context.Context, path string) (Snapshot, error) {
	admin := r.adminDir(path)
	if admin == "" || !exists(path) || isUnfinished(admin) {
		return Snapshot{}, r.missing(path)
	}
	if err := r.checkUnlocked(admin); err != nil {
		return Snapshot{}, err
	}
	temp, err := os.MkdirTemp(r.scratch, "wavedeck-index")
	if err != nil {
		return Snapshot{}, err
	}
	defer os.RemoveAll(temp)
	index := filepath.Join(temp, "index")
	c := capture{git: r.in(path, admin).with("GIT_INDEX_FILE=" + index), copied: map[string]bool{}, sandboxed: isSandboxed(admin), temp: temp}
	c.git = c.git.configured(
		"core.splitIndex=false", "core.untrackedCache=false", "core.ignoreStat=false", "core.safecrlf=false", "index.sparse=false",
	)
	names, err := copies(admin)
	if err != nil {
		return Snapshot{}, err
	}
	for _, name := range names {
		c.copied[name] = true
	}
	if err = copyIndex(filepath.Join(admin, "index"), index); errors.Is(err, fs.ErrNotExist) {
		_, err = c.git.run(ctx, "read-tree", "HEAD")
	}
	if err != nil {
		return Snapshot{}, err
	}
	var last lastCapture
	if r.reusesCapture && !c.sandboxed {
		last = r.readLastCapture(ctx)
	}
	now, err := c.read(ctx, last, names)
	if err != nil {
		return Snapshot{}, err
	}
	if now.edits != "" && now != last && r.captureFile != "" && !r.IsReadOnly() {
		now.save(r.captureFile)
	}
	if c.sandboxed && len(c.checkedOut) > 0 {
		inside, err := privateGit{r, path, admin}.inside(ctx)
		if err != nil {
			return Snapshot{}, err
		}
		changed, err := changedSubmodules(ctx, inside, c.checkedOut)
		if err != nil {
			return Snapshot{}, err
		}
		for _, name := range changed {
			if !c.isLeftBehind(ctx, inside, name) {
				c.skip(name, "is a changed submodule")
			}
		}
	}
	c.Paused, err = r.pausedOperation(ctx, admin)
	return c.Snapshot, err
}

// read fills in the snapshot. It skips the steps whose inputs are those of the last capture.
func (c *capture) read(ctx context.Context, last lastCapture, leftOut []string) (now lastCapture, err error) {
	now.index = digestFiles(leftOut, c.temp, "index")
	status, err := c.readIndexAndStatus(ctx, now.index != "" && now.index == last.index)
	if err != nil {
		return now, err
	}
	c.takeStatus(ctx, status)
	if now.index != "" && !c.hasOddEntries && !c.sandboxed {
		now.edits = digestFiles(slices.Concat(status, c.add, c.drop), c.git.dir, c.add...)
	}
	if now.edits != "" && now.index == last.index && now.edits == last.edits {
		c.Tree = last.tree
	} else {
		err = c.writeTree(ctx)
	}
	now.tree = c.Tree
	return now, err
}

// readIndexAndStatus returns git's status. Both take long in a large worktree, so they are read side by side. The status is
// read again if the index had flags that hide edits from it.
func (c *capture) readIndexAndStatus(ctx context.Context, isIndexKnown bool) (status []string, err error) {
	if isIndexKnown {
		return c.status(ctx)
	}
	var reading errgroup.Group
	var assumed, skipped []string
	reading.Go(func() (err error) {
		assumed, skipped, err = c.readIndex(ctx)
		return err
	})
	status, err = c.status(ctx)
	if err := cmp.Or(reading.Wait(), err); err != nil || len(assumed)+len(skipped) == 0 {
		return status, err
	}
	if err := errors.Join(c.update(ctx, assumed, "--no-assume-unchanged"), c.update(ctx, skipped, "--no-skip-worktree")); err != nil {
		return nil, err
	}
	return c.status(ctx)
}

// copyIndex keeps the file's time, by which git knows to distrust the entries
// of files that were edited in the instant it was written.
func copyIndex(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return cmp.Or(err, out.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

type capture struct {
	Snapshot
	git        git
	temp       string
	copied     map[string]bool
	add, drop  []string
	sandboxed  bool
	checkedOut []string // submodules
	// hasOddEntries means that the index has a flag, a submodule or a file that is left out.
	hasOddEntries bool
}

// isLeftOut reports whether a file is wavedeck's own: a copy made for .worktreeinclude, or the text of a report.
func (c *capture) isLeftOut(name string) bool {
	return c.copied[strings.TrimSuffix(name, partial)] || strings.Contains("/"+name, "/"+ReportFolder+"/")
}

// skip notes a path that the tree cannot hold.
func (c *capture) skip(name, why string) {
	c.Uncaptured = append(c.Uncaptured, fmt.Sprintf("%q %s", strings.TrimSuffix(name, "/"), why))
}

// readIndex notes the entries that need attention. It returns those whose flags hide edits from git status.
func (c *capture) readIndex(ctx context.Context) (assumed, skipped []string, err error) {
	entries, err := c.git.list(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		meta, name, _ := strings.Cut(entry, "\t") // "TAG MODE ID STAGE"
		tag := meta[0]
		c.hasOddEntries = c.hasOddEntries || tag != 'H' || c.isLeftOut(name) || strings.HasPrefix(meta[2:], gitlink)
		if tag >= 'a' {
			assumed = append(assumed, name)
		}
		// An absent one is outside a sparse checkout, not deleted.
		if (tag == 'S' || tag == 's') && exists(filepath.Join(c.git.dir, name)) {
			skipped = append(skipped, name)
		}
		if c.isLeftOut(name) {
			c.drop = append(c.drop, name)
		}
		if strings.HasPrefix(meta[2:], gitlink) {
			dir := filepath.Join(c.git.dir, name)
			if exists(filepath.Join(dir, ".git")) {
				c.checkedOut = append(c.checkedOut, name)
			}
			if inside, _ := os.ReadDir(dir); len(inside) > 0 && !exists(filepath.Join(dir, ".git")) {
				c.skip(name, "is a submodule that is not checked out, but has files")
			}
		}
	}
	return assumed, skipped, nil
}

func (c *capture) status(ctx context.Context) (records []string, err error) {
	submodules := "none"
	if c.sandboxed {
		submodules = "dirty" // to find their edits, git would run in them, and obey a config that the sandbox wrote
	}
	// Submodules get the setting, but not the flag.
	return c.git.list(ctx, "-c", "status.showUntrackedFiles=all",
		"status", "-z", "--porcelain=v2", "--branch",
		"--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignore-submodules="+submodules)
}

func (c *capture) takeStatus(ctx context.Context, records []string) {
	for _, record := range records {
		switch record[0] {
		case '#':
			if id, ok := strings.CutPrefix(record, "# branch.oid "); ok && id != "(initial)" {
				c.Head = id
			}
		case '?':
			c.take(record[2:])
		case 'u':
			fields := strings.SplitN(record, " ", 11)
			name := fields[10]
			c.Unmerged = append(c.Unmerged, name)
			if fields[6] == "000000" {
				c.drop = append(c.drop, name)
			} else {
				c.take(name)
			}
		case '1':
			fields := strings.SplitN(record, " ", 9) // "1 XY SUBMODULE MODE MODE MODE ID ID PATH"
			staged, unstaged, name := fields[1][0], fields[1][1], fields[8]
			stagedThenEdited := staged != '.' && staged != 'D' && unstaged != '.'
			if stagedThenEdited && !c.isLeftOut(name) {
				c.staged = append(c.staged, Change{Path: name, mode: fields[4], id: fields[7]})
			}
			switch {
			case unstaged == '.':
				// The index has it as it is.
			case unstaged == 'D':
				c.drop = append(c.drop, name)
			case fields[5] == gitlink:
				if c.sandboxed || !c.isLeftBehind(ctx, c.git, name) {
					c.skip(name, "is a changed submodule")
				}
			default:
				c.take(name)
			}
		}
	}
}

// take adds a file to the tree, unless a snapshot may not or cannot hold it.
func (c *capture) take(name string) {
	if c.isLeftOut(name) {
		return
	}
	info, err := os.Lstat(filepath.Join(c.git.dir, name))
	switch {
	case err != nil:
		c.drop = append(c.drop, name)
	case info.IsDir():
		c.skip(name, "is a nested repository")
	case info.Size() > maxFile:
		c.skip(name, fmt.Sprintf("is larger than %d MiB", maxFile>>20))
	case !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0:
		c.skip(name, "is not a regular file")
	default:
		c.add = append(c.add, name)
	}
}

func (c *capture) writeTree(ctx context.Context) (err error) {
	if err := c.update(ctx, c.drop, "--force-remove"); err != nil {
		return err
	}
	adder := *c
	if c.sandboxed && len(c.add) > 0 {
		copies, err := os.MkdirTemp(c.temp, "files")
		if err == nil {
			err = copyWithin(c.git.dir, copies, c.add)
		}
		if err != nil {
			return err
		}
		adder.git = c.git.with("GIT_WORK_TREE=" + copies)
		adder.git.dir = copies
	}
	if err := adder.update(ctx, c.add, "--add", "--remove", "--replace"); err != nil {
		return err
	}
	c.Tree, err = c.git.line(ctx, "write-tree")
	return err
}

func (c *capture) update(ctx context.Context, names []string, flags ...string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := c.git.input(joinNUL(names)).run(ctx, slices.Concat([]string{"update-index", "-z"}, flags, []string{"--stdin"})...)
	return err
}

// copyWithin copies a sandbox's files for git to read. Git itself would follow a link that was swapped in for a folder
// just then, to a file that the sandbox cannot see. A file that is no longer in the checkout is left out.
func copyWithin(checkout, to string, names []string) error {
	root, err := os.OpenRoot(checkout)
	if err != nil {
		return err
	}
	defer root.Close()
	copies, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer copies.Close()
	for _, name := range names {
		if err := copies.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			return err
		}
		if target, isNoLink := root.Readlink(name); isNoLink == nil {
			err = copies.Symlink(target, name)
		} else if err = copyOpened(root, copies, name); err != nil {
			if _, statErr := root.Stat(name); statErr != nil {
				continue
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyOpened(from, to *os.Root, name string) error {
	in, err := from.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	return copyToNew(to, name, info.Mode().Perm()|0o600, io.LimitReader(in, maxFile))
}
