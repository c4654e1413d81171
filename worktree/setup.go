package worktree

import (
	"context"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// setupFile, in a worktree's admin folder, names the snapshot that was taken after setup.
const setupFile = "wavedeck-setup"

// KeepAsSetUp pins a capture of the worktree at path as what setup left. A look at the worktree brings it to another
// machine.
func (r *Repo) KeepAsSetUp(ctx context.Context, path, group string, s Snapshot) error {
	s, err := r.PinSnapshot(ctx, s, filepath.Base(path), group)
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(r.adminDir(path), setupFile), []byte(s.Commit), 0o600)
}

// setupSnapshot returns the commit that KeepAsSetUp made, or "".
func (r *Repo) setupSnapshot(path string) string {
	id, _ := os.ReadFile(filepath.Join(r.adminDir(path), setupFile))
	if !isObjectID(string(id)) {
		return ""
	}
	return string(id)
}

// HasTree reports whether the repository has a tree.
func (r *Repo) HasTree(ctx context.Context, id string) (bool, error) {
	found, err := r.git().lookup(ctx, id+"^{tree}")
	return found != "", err
}
