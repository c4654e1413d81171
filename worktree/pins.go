package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const pins = "refs/wavedeck/"

// pinRef is the ref that keeps a commit in a group.
func pinRef(group, commit string) string { return fmt.Sprintf("%s%s/%.12s", pins, group, commit) }

// Pin keeps a commit from git's garbage collection, and returns its ref.
func (r *Repo) Pin(ctx context.Context, group, commit string) (string, error) {
	ref := pinRef(group, commit)
	_, err := r.git().run(ctx, "update-ref", ref, commit)
	return ref, err
}

func (r *Repo) pinAll(ctx context.Context, group string, commits []string) error {
	var updates []string
	for _, commit := range slices.Compact(slices.Sorted(slices.Values(commits))) {
		updates = append(updates, "update "+pinRef(group, commit)+" "+commit)
	}
	return r.updateRefs(ctx, updates)
}

// Pins lists the refs of a group, each from the group's name on.
func (r *Repo) Pins(ctx context.Context, group string) ([]string, error) {
	return r.git().fields(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", pins+group+"/")
}

// Unpin deletes a group of refs.
func (r *Repo) Unpin(ctx context.Context, group string) error {
	updates, err := r.git().line(ctx, "for-each-ref", "--format=delete %(refname)", pins+group+"/")
	if err != nil || updates == "" {
		return err
	}
	return r.updateRefs(ctx, strings.Split(updates, "\n"))
}

// updateRefs makes all of the updates, or none.
func (r *Repo) updateRefs(ctx context.Context, updates []string) error {
	if len(updates) == 0 {
		return nil
	}
	_, err := r.git().input(strings.Join(updates, "\n")+"\n").run(ctx, "update-ref", "--stdin")
	return err
}
