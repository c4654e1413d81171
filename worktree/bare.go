package worktree

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"
)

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
