package worktree

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The values of a change's Status.
const (
	Added    = "added"
	Deleted  = "deleted"
	Modified = "modified"
)

// Change is one path that differs between two trees. A rename is two changes,
// so that it cannot hide a deletion.
type Change struct {
	Path    string `json:"path"`
	Status  string `json:"status"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Binary is set, and no lines are counted, for a binary file or one over 8 MiB.
	Binary bool `json:"binary"`
	// Patch is the unified diff, from Diff only. It is the worker's raw text.
	Patch string `json:"patch,omitempty"`

	mode, id string
}

// IsRepository reports whether the path is now a submodule or a nested repository.
func (c Change) IsRepository() bool { return c.mode == gitlink }

var (
	diffTree     = []string{"-c", "core.bigFileThreshold=8m", "diff-tree", "-r", "--no-renames", "--ignore-submodules=none"}
	changeFormat = []string{"-z", "--raw", "--numstat"}
)

func (r *Repo) diffTree(ctx context.Context, args ...string) (string, error) {
	return r.git().run(ctx, slices.Concat(diffTree, args)...)
}

// Changes compares two commits or trees. The result is in git's order of paths.
func (r *Repo) Changes(ctx context.Context, from, to string) ([]Change, error) {
	records, answered := r.askChanges(ctx, from, to)
	if !answered {
		out, err := r.diffTree(ctx, slices.Concat(changeFormat, []string{from, to, "--"})...)
		if err != nil {
			return nil, err
		}
		records = splitNUL(out)
	}
	// First two records for each path, ":MODE MODE ID ID STATUS" and the path;
	// then one for each, "ADDED\tREMOVED\tPATH".
	changes := make([]Change, len(records)/3)
	for i := range changes {
		raw, counts := strings.Fields(records[2*i]), strings.SplitN(records[2*len(changes)+i], "\t", 3)
		if len(raw) != 5 || len(counts) != 3 {
			return nil, fmt.Errorf("git diff-tree printed %q", records[2*i])
		}
		c := Change{Path: records[2*i+1], Status: Modified, Binary: counts[0] == "-", mode: raw[1], id: raw[3]}
		switch raw[4] {
		case "A":
			c.Status = Added
		case "D":
			c.Status = Deleted
		}
		c.Added, _ = strconv.Atoi(counts[0])
		c.Removed, _ = strconv.Atoi(counts[1])
		changes[i] = c
	}
	return changes, nil
}

// Diff is Changes with the patch of each file.
func (r *Repo) Diff(ctx context.Context, from, to string) ([]Change, error) {
	changes, err := r.Changes(ctx, from, to)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	out, err := r.diffTree(ctx, "--patch", from, to, "--")
	if err != nil {
		return nil, err
	}
	var header string
	file, start, at := -1, 0, 0
	for line := range strings.Lines(out) {
		// A file that became a symlink has two patches under the same header.
		if strings.HasPrefix(line, "diff --git ") && line != header && file+1 < len(changes) {
			header, file, start = line, file+1, at
		}
		at += len(line)
		changes[max(file, 0)].Patch = out[start:at]
	}
	return changes, nil
}

// Read returns the content of a file in a commit or tree.
func (r *Repo) Read(ctx context.Context, tree, path string) (string, error) {
	return r.git().run(ctx, "cat-file", "blob", tree+":"+path)
}

// Overlay returns the tree of onto with only the given changes made.
func (r *Repo) Overlay(ctx context.Context, onto string, changes []Change) (string, error) {
	var entries strings.Builder
	for _, c := range changes {
		fmt.Fprintf(&entries, "%s %s\t%s\x00", c.mode, c.id, c.Path)
	}
	return r.git().configured(notSparse).editTree(ctx, onto, entries.String(), "update-index", "-z", "--index-info")
}

// WithFiles returns a tree that is tree with some files replaced. files maps a path to its content, and a nil content
// removes the path. A file that is written is an ordinary one, neither executable nor a link.
func (r *Repo) WithFiles(ctx context.Context, tree string, files map[string][]byte) (string, error) {
	var changes []Change
	for path, content := range files {
		change := Change{Path: path, mode: "000000", id: strings.Repeat("0", len(tree))}
		if content != nil {
			id, err := r.git().input(string(content)).storeInput(ctx)
			if err != nil {
				return "", err
			}
			change.mode, change.id = "100644", id
		}
		changes = append(changes, change)
	}
	return r.Overlay(ctx, tree, changes)
}

// storeInput stores the runner's input, as it is, as a blob.
func (g git) storeInput(ctx context.Context) (id string, err error) {
	return g.line(ctx, "hash-object", "-w", "--no-filters", "--stdin")
}

// Paths lists the paths of the changes.
func Paths(changes []Change) (paths []string) {
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths
}
