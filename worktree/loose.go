package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Starting git costs a dispatch more than its questions do, so the two that it always asks are answered from the
// refs' files where those leave no doubt. A reftable repository has no such files.

// maxPacked is the size of packed-refs past which git's search is the quicker.
const maxPacked = 256 << 10

// looseHead returns the main checkout's branch, if that has a file of its own.
func (r *Repo) looseHead() (Base, bool) {
	head, _ := os.ReadFile(filepath.Join(r.Common, "HEAD"))
	branch, onBranch := strings.CutPrefix(strings.TrimSuffix(string(head), "\n"), "ref: "+heads)
	if !onBranch || r.Here == "" || r.Here != r.Main {
		return Base{}, false
	}
	ref, _ := os.ReadFile(filepath.Join(r.Common, heads, branch))
	commit := strings.TrimSuffix(string(ref), "\n")
	return Base{Ref: heads + branch, Commit: commit, Branch: branch}, len(commit) >= 40 && strings.Trim(commit, "0123456789abcdef") == ""
}

// surelyFree reports that no branch, in any letter case, is in the way of wave/NAME. Loose refs are read first, so
// one that is being packed is seen at least once.
func (r *Repo) surelyFree(name string) bool {
	top, err := os.ReadDir(filepath.Join(r.Common, heads))
	if err != nil || slices.ContainsFunc(top, func(e fs.DirEntry) bool {
		return strings.EqualFold(e.Name(), "wave") && (e.Name() != "wave" || !e.IsDir())
	}) {
		return false
	}
	ours, err := os.ReadDir(filepath.Join(r.Common, heads, "wave"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) || slices.ContainsFunc(ours, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), name) }) {
		return false
	}
	path := filepath.Join(r.Common, "packed-refs")
	if info, err := os.Stat(path); err != nil || info.Size() > maxPacked {
		return errors.Is(err, fs.ErrNotExist)
	}
	data, err := os.ReadFile(path)
	packed := strings.ToLower(string(data))
	return err == nil && !strings.Contains(packed, heads+"wave\n") && !strings.Contains(packed, heads+"wave/"+name)
}
