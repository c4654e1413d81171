package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// Git keeps the index and HEAD of each linked worktree in an admin folder, worktrees/NAME in the git folder. The
// worktree's .git file names the admin folder, and the admin folder's gitdir file names the worktree.

var (
	// ErrMissing means that a worktree's folder is gone, or was never finished.
	ErrMissing = errors.New("the worktree is missing")
	// ErrUnlinked means that a worktree's files are there, but the repository has no admin folder for it.
	ErrUnlinked = errors.New("the repository no longer knows the worktree")
)

// missing returns the error for a path that is not a usable worktree.
func (r *Repo) missing(path string) error {
	if r.IsLost(path) {
		return fmt.Errorf("%w: %q", ErrMissing, path)
	}
	return apperr.Errorf("%w %q, as happens when a repository is cloned again or replaced", ErrUnlinked, path).
		WithHint(`if you still have the old clone, put it back; else stop the worker, copy what you need, ` +
			`delete that folder, and run "wavedeck prune NAME --discard --apply"`)
}

// CheckLink returns ErrMissing or ErrUnlinked unless path is a worktree of the repository.
func (r *Repo) CheckLink(path string) error {
	if r.adminDir(path) == "" || !exists(path) {
		return r.missing(path)
	}
	return nil
}

// NeedsRepair reports whether git commands fail inside the worktree at path because the repository has moved.
// Wavedeck's own calls name the admin folder, and so still work.
func (r *Repo) NeedsRepair(path string) bool {
	named := readLink(filepath.Join(path, ".git"), "gitdir: ")
	admin := r.adminDir(path)
	return named != "" && admin != "" && !samePath(named, admin)
}

// adminDir returns the admin folder of the linked worktree at path, or "". The worktree itself may be gone.
func (r *Repo) adminDir(path string) string {
	named := readLink(filepath.Join(path, ".git"), "gitdir: ")
	likely := filepath.Join(r.Common, "worktrees", filepath.Base(named))
	if samePath(worktreeOf(likely), path) {
		return likely
	}
	// An admin folder is named after its worktree, with a number if that name was taken.
	nameless := "" // a power cut has emptied its gitdir file
	for _, name := range r.adminNames() {
		number, isNamed := strings.CutPrefix(name, filepath.Base(path))
		if !isNamed {
			continue
		}
		admin := filepath.Join(r.Common, "worktrees", name)
		tree := worktreeOf(admin)
		if samePath(tree, path) {
			return admin
		}
		if tree == "" && (number == "" || strings.Trim(number, "0123456789") == "" && !exists(path+number)) && isTorn(admin) {
			nameless = admin
		}
	}
	return nameless
}

// adminNames lists the names of the admin folders, in no order.
func (r *Repo) adminNames() []string {
	all, err := os.Open(filepath.Join(r.Common, "worktrees"))
	if err != nil {
		return nil // the folder exists only while there is a linked worktree
	}
	defer all.Close()
	names, _ := all.Readdirnames(0)
	return names
}

func (r *Repo) adminDirs() []string {
	parent, admins := filepath.Join(r.Common, "worktrees"), r.adminNames()
	for i, name := range admins {
		admins[i] = parent + "/" + name
	}
	return admins
}

// worktreeOf returns the path of an admin folder's worktree, or "".
func worktreeOf(admin string) string {
	link := readLink(filepath.Join(admin, "gitdir"), "")
	if link == "" {
		return ""
	}
	return filepath.Dir(link)
}

// headState is what a checkout's HEAD points to.
type headState struct {
	commit   string // "" on a branch that has no commits
	detached bool
}

// readHead asks git for the HEAD in an admin folder, since with reftable the file of that name does not hold it.
// A worktree that has no admin folder, or was never finished, has no HEAD.
func (r *Repo) readHead(ctx context.Context, admin string) (headState, error) {
	if admin == "" || isUnfinished(admin) {
		return headState{}, nil
	}
	if ref := branchIn(admin); ref != "" {
		commit, err := r.lookup(ctx, ref)
		return headState{commit: commit}, err
	}
	commit, err := r.at(admin).lookup(ctx, "HEAD")
	if err != nil || commit == "" {
		return headState{}, err
	}
	_, err = r.at(admin).run(ctx, "symbolic-ref", "--quiet", "HEAD")
	if exited(err, 1) {
		return headState{commit: commit, detached: true}, nil
	}
	return headState{commit: commit}, err
}

// branchIn returns the full name of the branch that an admin folder's HEAD file names. If that is "", only git can tell.
func branchIn(admin string) string {
	ref, isSymbolic := strings.CutPrefix(readHeadFile(admin), "ref: ")
	if !isSymbolic || !strings.HasPrefix(ref, heads) || ref == heads+".invalid" { // as reftable has it
		return ""
	}
	return ref
}

// adminsMaybeOn leaves out the admin folders whose HEAD file names another branch than ref. There may be thousands.
func (r *Repo) adminsMaybeOn(ref string) []string {
	admins := r.adminDirs()
	var reads sync.WaitGroup
	for chunk := range slices.Chunk(admins, 128) {
		reads.Go(func() {
			for i, admin := range chunk {
				if branch := branchIn(admin); branch != "" && branch != ref {
					chunk[i] = ""
				}
			}
		})
	}
	reads.Wait()
	return slices.DeleteFunc(admins, func(admin string) bool { return admin == "" })
}

// readHeadFile returns the line in an admin folder's HEAD file, or "". Each landing calls it for every worktree, so it makes
// three system calls where os.ReadFile makes ten.
func readHeadFile(admin string) string {
	file, err := unix.Open(admin+"/HEAD", unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(file)
	var line [512]byte
	n, _ := unix.Read(file, line[:])
	if n <= 0 || line[n-1] != '\n' {
		return ""
	}
	return string(line[:n-1])
}

// readLink reads one of git's files that hold a path, or returns "".
func readLink(file, prefix string) string {
	const maxSize = 64 << 10
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return ""
	}
	data, _ := os.ReadFile(file)
	path, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if !ok || path == "" || path[0] == 0 {
		return ""
	}
	return relativeTo(filepath.Dir(file), path)
}
