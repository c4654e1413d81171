package worktree

import (
	"context"
	"fmt"
	"strings"
)

// CheckedOut is the branch that a checkout is on.
type CheckedOut struct {
	Branch      string
	HasUpstream bool
}

// Uncommitted lists the paths of the checkout where the repository was opened that differ from its HEAD, or that are
// untracked and not ignored. An untracked folder is one path, which ends in a slash. It also returns the branch that is
// checked out there.
func (r *Repo) Uncommitted(ctx context.Context) (on CheckedOut, paths []string, err error) {
	if r.Here == "" {
		return on, nil, nil
	}
	records, err := git{dir: r.Here}.list(ctx, "status", "--porcelain", "-z", "--branch",
		"--no-ahead-behind", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
	if err != nil || len(records) == 0 {
		return on, nil, err
	}
	on.Branch, _, on.HasUpstream = strings.Cut(strings.TrimPrefix(records[0], "## "), "...")
	on.Branch, _, _ = strings.Cut(on.Branch, " ")
	for _, record := range records[1:] {
		paths = append(paths, record[len("XY "):])
	}
	return on, paths, nil
}

// Behind counts the commits that a branch's upstream had at the last fetch, and that the branch lacks.
func (r *Repo) Behind(ctx context.Context, branch string) (upstream string, commits int, err error) {
	line, err := r.git().line(ctx, "for-each-ref", "--format=%(upstream:short) %(upstream:track,nobracket)", heads+branch)
	upstream, track, _ := strings.Cut(line, " ")
	if _, count, isBehind := strings.Cut(track, "behind "); isBehind {
		_, err = fmt.Sscan(count, &commits)
	}
	return upstream, commits, err
}
