package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	head, _ := os.ReadFile(filepath.Join(r.Common, "HEAD"))
	branch, onBranch := strings.CutPrefix(strings.TrimSuffix(string(head), "\n"), "ref: "+heads)
	if !onBranch {
		return Base{}, false
	}
	return r.looseBranch(branch)
}

// looseHeadOf returns the commit of a worktree that is on the given branch, if that has its own file. Otherwise it is "".
func (r *Repo) looseHeadOf(admin, branch string) string {
	head, _ := os.ReadFile(filepath.Join(admin, "HEAD"))
	if found, ok := r.looseBranch(branch); ok && string(head) == "ref: "+heads+branch+"\n" {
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
