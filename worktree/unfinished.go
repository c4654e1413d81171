package worktree

import (
	"context"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// paused names the git operation that has left its files in a checkout's admin folder, if any.
func paused(admin string) string {
	for _, operation := range []struct{ file, name string }{
		{"rebase-apply/applying", `a "git am"`},
		{"rebase-merge", "a rebase"},
		{"rebase-apply", "a rebase"},
		{"MERGE_HEAD", "a merge"},
		{"CHERRY_PICK_HEAD", "a cherry-pick"},
		{"REVERT_HEAD", "a revert"},
		{"sequencer", "a cherry-pick or a revert"},
		{"BISECT_LOG", "a bisection"},
	} {
		if exists(filepath.Join(admin, operation.file)) {
			return operation.name
		}
	}
	return ""
}

// pausedOperation names the git operation that is waiting in a checkout, if any.
func (r *Repo) pausedOperation(ctx context.Context, admin string) (string, error) {
	if isSandboxed(admin) {
		private := privateGit{admin: admin}
		if name := paused(filepath.Join(private.dir(), private.ownAdmin())); name != "" {
			return name, nil
		}
	}
	if name := paused(admin); name != "" || !exists(filepath.Join(admin, "reftable")) {
		return name, nil
	}
	// Under reftable these two are refs, not files.
	g := r.git().with("GIT_DIR=" + admin)
	for ref, name := range map[string]string{"CHERRY_PICK_HEAD": "a cherry-pick", "REVERT_HEAD": "a revert"} {
		if id, err := g.lookup(ctx, ref); err != nil || id != "" {
			return name, err
		}
	}
	return "", nil
}

// conflictMarker matches the lines that open, divide and close a conflict, but not "=======", which also underlines
// headings.
const conflictMarker = `^(<{7,}|>{7,}|\|{7,})( [^<>|].*)?\r?$`

// AddedMarkers lists the paths that have more conflict markers in to than in from.
func (r *Repo) AddedMarkers(ctx context.Context, from, to string) ([]string, error) {
	if r.cannotAdd(ctx, from, to, "<<<<<<<", ">>>>>>>", "|||||||") {
		return nil, nil
	}
	// git's regular expressions have no \r.
	out, err := r.diffTree(ctx, "--patch", "--unified=0", "--no-prefix", `-G^(<{7}|>{7}|\|{7})`, from, to, "--")
	if err != nil || out == "" {
		return nil, err
	}
	marker := regexp.MustCompile(conflictMarker)
	var paths []string
	for patch := range strings.SplitSeq("\n"+out, "\ndiff --git ") {
		header, _, _ := strings.Cut(patch, "\n@@")
		added := 0
		for _, line := range changedLines(patch) {
			switch {
			case !marker.MatchString(strings.TrimSuffix(line[1:], "\n")):
				// It is an ordinary line.
			case line[0] == '+':
				added++
			default:
				added--
			}
		}
		if added > 0 {
			_, path, _ := strings.Cut(header, "\n+++ ")
			if unquoted, err := strconv.Unquote(strings.TrimSuffix(path, "\t")); err == nil {
				path = unquoted
			}
			paths = append(paths, strings.TrimSuffix(path, "\t"))
		}
	}
	return paths, nil
}
