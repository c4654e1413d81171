package worktree

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// The hooks that a landing can run.
const (
	PreCommit = "pre-commit"
	CommitMsg = "commit-msg"
)

// Hooks are the commit hooks that the user's own "git commit" would run.
type Hooks struct {
	// Names lists those of PreCommit and CommitMsg that exist.
	Names []string
	dir   string
}

// Hooks finds the commit hooks. A relative core.hooksPath is taken from the given checkout, so that a worker can
// neither replace a hook nor lack one that is generated and ignored.
func (r *Repo) Hooks(ctx context.Context, checkout string) (Hooks, error) {
	records, err := git{dir: checkout}.list(ctx,
		"config", "-z", "--show-scope", "--type=path", "--get-regexp", `^(core\.hookspath|hook\..*\.event)$`)
	if err != nil && !exited(err, 1) {
		return Hooks{}, err
	}
	var dir string
	var events []string
	for record := range slices.Chunk(records, 2) {
		scope := record[0]
		key, value, _ := strings.Cut(record[1], "\n")
		switch {
		case key != "core.hookspath":
			events = append(events, value)
		case scope != "command" || value != os.DevNull: // the runner itself sets that
			dir = value
		}
	}
	hooks := Hooks{dir: cmp.Or(dir, filepath.Join(r.Common, "hooks"))}
	if !filepath.IsAbs(hooks.dir) {
		hooks.dir = filepath.Join(checkout, hooks.dir)
	}
	for _, name := range []string{PreCommit, CommitMsg} {
		info, err := os.Stat(filepath.Join(hooks.dir, name))
		isExecutable := err == nil && info.Mode()&0o111 != 0
		if isExecutable || slices.Contains(events, name) {
			hooks.Names = append(hooks.Names, name)
		}
	}
	return hooks, nil
}

// Has reports whether the hook exists.
func (h Hooks) Has(name string) bool { return slices.Contains(h.Names, name) }

// Command returns the shell command that runs a hook in the current folder.
func (h Hooks) Command(name string, args ...string) string {
	argv := []string{"git", "-c", "core.hooksPath=" + h.dir, "hook", "run", "--ignore-missing", name, "--"}
	return shellquote.Join(append(argv, args...)...)
}

// SetHead moves the HEAD of a throwaway checkout, and leaves its index and files. What differs is then staged.
func (r *Repo) SetHead(ctx context.Context, path, commit string) error {
	return r.changeCheckout(ctx, path, func() error {
		_, err := r.in(path, r.adminDir(path)).run(ctx, "update-ref", "--no-deref", "HEAD", commit)
		return err
	})
}

// Editor returns the shell command that the user's git edits messages with.
func (r *Repo) Editor(ctx context.Context) (string, error) {
	return r.git().line(ctx, "var", "GIT_EDITOR")
}
