package worktree

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// mended has the git folders that this process has looked at.
var mended sync.Map

// mendHalfRegistered repairs what a power cut leaves if it comes during "git worktree add". Older gits first give the new
// worktree a HEAD of zeros, and while that is there, fetch, gc and fsck fail in every checkout. The worktree stays
// unfinished, and is made again if it is needed. The caller holds the repository's lock.
func (r *Repo) mendHalfRegistered() {
	if _, isDone := mended.LoadOrStore(r.Common, true); isDone {
		return
	}
	for _, admin := range r.adminDirs() {
		if isNullID(readHeadFile(admin)) && isUnfinished(admin) {
			_ = os.WriteFile(filepath.Join(admin, "HEAD"), []byte("ref: "+heads+"wavedeck-unfinished\n"), 0o666) // a branch with no commits harms nothing
		}
	}
}

func isNullID(line string) bool { return line != "" && strings.Trim(line, "0\n") == "" }
