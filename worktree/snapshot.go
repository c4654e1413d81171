package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Snapshot is a worktree as it stood.
type Snapshot struct {
	// Commit holds Tree, with Head as its parent.
	Commit string
	Tree   string
	// Head is the commit that was checked out, or "" on an unborn branch.
	Head string
	// Uncaptured says, a phrase each, what Tree could not take in.
	Uncaptured []string
	// Paused names the git operation that was left half done, such as "a rebase". It is "" if there is none.
	Paused string
	// Unmerged lists the paths whose conflicts are not marked as resolved.
	Unmerged []string

	staged []Change // what the index has, and neither Head nor Tree
}

// Snapshot captures the worktree at path and pins the result in a group of
// refs, refs/wavedeck/GROUP/. An unchanged worktree gives the same commit again.
func (r *Repo) Snapshot(ctx context.Context, path, group string) (Snapshot, error) {
	s, err := r.Capture(ctx, path)
	if err != nil {
		return s, err
	}
	return r.PinSnapshot(ctx, s, filepath.Base(path), group)
}

// PinSnapshot gives a capture of the named worktree its Commit.
func (r *Repo) PinSnapshot(ctx context.Context, s Snapshot, name, group string) (_ Snapshot, err error) {
	ref := fmt.Sprintf("%s%s/%.16s-%.16s", pins, group, s.Tree, s.Head)
	if s.Commit, err = r.lookup(ctx, ref); err != nil || s.Commit != "" {
		return s, err
	}
	if s.Commit, err = r.Commit(ctx, s.Tree, "Snapshot of "+name, s.Head); err != nil {
		return s, err
	}
	if _, err = r.git().run(ctx, "update-ref", ref, s.Commit, ""); err != nil {
		// Of two that race, the second takes the first one's commit.
		if s.Commit, _ = r.lookup(ctx, ref); s.Commit == "" {
			return s, err
		}
	}
	return s, nil
}

// ReadOnly calls look with a view of the repository in which captures, merges
// and commits are written to a temporary folder, and vanish when look returns.
// The view needs no write access to the repository. Pin nothing through it.
func (r *Repo) ReadOnly(look func(view *Repo) error) error {
	scratch, err := os.MkdirTemp("", "wavedeck-objects")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := os.Mkdir(filepath.Join(scratch, "info"), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(scratch, "info", "alternates"), []byte(filepath.Join(r.Common, "objects")+"\n"), 0o600); err != nil {
		return err
	}
	view := *r
	view.scratch = scratch
	return look(&view)
}

// Writable returns the repository itself, also when called on a view from ReadOnly.
func (r *Repo) Writable() *Repo {
	repo := *r
	repo.scratch = ""
	return &repo
}

// IsReadOnly reports whether this is a view from ReadOnly.
func (r *Repo) IsReadOnly() bool { return r.scratch != "" }

// setupFile, in a worktree's admin folder, names the snapshot that was taken after setup.
const setupFile = "wavedeck-setup"

// KeepAsSetUp pins a capture of the worktree at path as what setup left. ReadState sends it to another machine.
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
