package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Every dispatch asks git two questions: what is checked out, and whether wave/NAME is free. A git call takes about
// 2 ms, and dispatch is only about 6 ms inside its target in docs/performance.md. Every landing asks seven times where
// its base is. So the answers are read from the refs' files when those leave no doubt. In every other case, such as a reftable repository, git is asked.

// maxPackedRefs is the size of packed-refs above which git searches it faster.
const maxPackedRefs = 256 << 10

// looseHead returns the branch that the main checkout is on, if Open was called there and the branch has its own file.
func (r *Repo) looseHead() (Base, bool) {
	if r.Here == "" || r.Common != filepath.Join(r.Here, ".git") {
		return Base{}, false
	}
	branch, onBranch := strings.CutPrefix(readHeadFile(r.Common), "ref: "+heads)
	if !onBranch {
		return Base{}, false
	}
	return r.looseBranch(branch)
}

// looseHeadOf returns the commit of a worktree that is on the given branch, if that has its own file. Otherwise it is "".
func (r *Repo) looseHeadOf(admin, branch string) string {
	if found, ok := r.looseBranch(branch); ok && readHeadFile(admin) == "ref: "+heads+branch {
		return found.Commit
	}
	return ""
}

// looseBranch reads a branch that has its own file.
func (r *Repo) looseBranch(branch string) (Base, bool) {
	content, _ := os.ReadFile(filepath.Join(r.Common, heads, branch))
	commit := strings.TrimSuffix(string(content), "\n")
	return Base{Ref: heads + branch, Commit: commit, Branch: branch}, isObjectID(commit)
}

func isObjectID(s string) bool { return len(s) >= 40 && strings.Trim(s, "0123456789abcdef") == "" }

// surelyFree reports that no branch, in any letter case, is in the way of wave/NAME. It reads the loose refs first, so
// that a ref which git is packing is seen at least once.
func (r *Repo) surelyFree(name string) bool {
	return r.freeAmongLooseRefs(name) && r.freeAmongPackedRefs(name)
}

func (r *Repo) freeAmongLooseRefs(name string) bool {
	top, err := os.ReadDir(filepath.Join(r.Common, heads))
	if err != nil {
		return false
	}
	for _, entry := range top {
		isOurFolder := entry.Name() == "wave" && entry.IsDir()
		if strings.EqualFold(entry.Name(), "wave") && !isOurFolder {
			return false
		}
	}
	ours, err := os.ReadDir(filepath.Join(r.Common, heads, "wave"))
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return !slices.ContainsFunc(ours, func(entry fs.DirEntry) bool { return strings.EqualFold(entry.Name(), name) })
}

func (r *Repo) freeAmongPackedRefs(name string) bool {
	path := filepath.Join(r.Common, "packed-refs")
	if info, err := os.Stat(path); err != nil || info.Size() > maxPackedRefs {
		return errors.Is(err, fs.ErrNotExist)
	}
	data, err := os.ReadFile(path)
	packed := strings.ToLower(string(data))
	return err == nil && !strings.Contains(packed, heads+"wave\n") && !strings.Contains(packed, heads+"wave/"+name)
}

// mayBeOn returns the git folder, and then each admin folder whose HEAD file does not name another branch than ref.
func (r *Repo) mayBeOn(ref string) []string {
	const inReftable = "ref: refs/heads/.invalid"
	return append([]string{r.Common}, slices.DeleteFunc(r.adminDirs(), func(admin string) bool {
		head := readHeadFile(admin)
		return strings.HasPrefix(head, "ref: "+heads) && head != "ref: "+ref && head != inReftable
	})...)
}

// readHeadFile returns the line in the HEAD file of a git folder or an admin folder, or "". Each landing calls it for every
// worktree, so it makes three system calls where os.ReadFile makes ten.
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
