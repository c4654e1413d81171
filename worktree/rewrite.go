package worktree

// What is needed to run a hook on a staged change, and to take over what it rewrites.

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// SetHead moves the HEAD of a throwaway checkout, and leaves its index and files. What differs is then staged.
func (r *Repo) SetHead(ctx context.Context, path, commit string) error {
	return r.changeCheckout(ctx, path, func() error {
		_, err := r.in(path, r.adminDir(path)).run(ctx, "update-ref", "--no-deref", "HEAD", commit)
		return err
	})
}

// Staged returns the tree of a checkout's index. For a sandboxed checkout, that is as of its last capture.
func (r *Repo) Staged(ctx context.Context, path string) (string, error) {
	return r.in(path, r.adminDir(path)).line(ctx, "write-tree")
}

// RewriteFiles changes a checkout's files from one tree to another, and leaves its index and HEAD. It refuses to
// overwrite a file that is not as from has it.
func (r *Repo) RewriteFiles(ctx context.Context, path, from, to string) error {
	admin := r.adminDir(path)
	if admin == "" {
		return r.missing(path)
	}
	return r.writing(path).withTempIndex(filepath.Join(admin, "index"), func(g git) error {
		return g.runAll(ctx,
			[]string{"read-tree", "--reset", from},
			[]string{"update-index", "-q", "--refresh"},
			[]string{"read-tree", "-m", "-u", from, to},
		)
	})
}

// Patch returns the change between two trees, for Patched.
func (r *Repo) Patch(ctx context.Context, from, to string) ([]byte, error) {
	patch, err := r.git().run(ctx, "diff-tree", "-r", "-p", "--binary", "--full-index", "--no-renames", from, to)
	return []byte(patch), err
}

// Patched returns the tree that results from applying a patch to tree.
func (r *Repo) Patched(ctx context.Context, tree string, patch []byte) (string, error) {
	return r.git().editTree(ctx, tree, string(patch), "apply", "--cached", "--whitespace=nowarn")
}

// editTree returns the tree that a command, with its input, makes of an index that holds tree.
func (g git) editTree(ctx context.Context, tree, input string, command ...string) (edited string, err error) {
	err = g.withTempIndex("", func(g git) error {
		if _, err := g.run(ctx, "read-tree", tree); err != nil {
			return err
		}
		if _, err := g.input(input).run(ctx, command...); err != nil {
			return err
		}
		edited, err = g.line(ctx, "write-tree")
		return err
	})
	return edited, err
}

// withTempIndex calls use with a runner that has an index of its own. That starts as a copy of the file from, if there is
// one, so that git need not read the files which have not changed.
func (g git) withTempIndex(from string, use func(git) error) error {
	temp, err := os.MkdirTemp("", "wavedeck-index")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	index := filepath.Join(temp, "index")
	if err := copyIndex(from, index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return use(g.configured("core.splitIndex=false").with("GIT_INDEX_FILE=" + index))
}
