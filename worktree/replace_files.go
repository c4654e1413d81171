package worktree

import (
	"context"
	"strings"
)

// WithFiles returns a tree that is tree with some files replaced. files maps a path to its content, and a nil content
// removes the path. A file that is written is an ordinary one, neither executable nor a link.
func (r *Repo) WithFiles(ctx context.Context, tree string, files map[string][]byte) (string, error) {
	var changes []Change
	for path, content := range files {
		change := Change{Path: path, mode: "000000", id: strings.Repeat("0", len(tree))}
		if content != nil {
			id, err := r.git().input(string(content)).line(ctx, "hash-object", "-w", "--no-filters", "--stdin")
			if err != nil {
				return "", err
			}
			change.mode, change.id = "100644", id
		}
		changes = append(changes, change)
	}
	return r.Overlay(ctx, tree, changes)
}
