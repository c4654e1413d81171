package worktree

import (
	"context"
	"slices"
	"strings"
)

// A StashMatch says how much of an entry's change is in some other change.
type StashMatch struct {
	// Paths are the entry's files of which the other change has most.
	Paths []string
	// Mostly means that it has most of the whole entry, and that this is more than a short line among other edits.
	Mostly bool
	// Traces means that it has most of the entry, however little that is, or just the same change to one file.
	Traces bool
}

// StashChanges returns what applying an entry would change, with its untracked files.
func (r *Repo) StashChanges(ctx context.Context, s Stash) ([]Change, error) {
	changes, err := r.Diff(ctx, s.Commit+"^", s.Commit)
	if err != nil {
		return nil, err
	}
	untracked, err := r.git().lookup(ctx, s.Commit+"^3")
	if err != nil || untracked == "" {
		return changes, err
	}
	empty, err := r.git().line(ctx, "hash-object", "-t", "tree", "--stdin")
	if err != nil {
		return nil, err
	}
	added, err := r.Diff(ctx, empty, untracked)
	return append(changes, added...), err
}

// MatchStash compares an entry's changes with other work. Both come with their patches. It weighs a line by its length,
// so that the braces and short lines that any two changes share count for little.
func MatchStash(stashed, work []Change) (match StashMatch) {
	const binaryWeight, shortLine = 100, 15
	total, shared, hasSameFile := 0, 0, false
	for _, change := range stashed {
		var other Change
		if i := slices.IndexFunc(work, func(c Change) bool { return c.Path == change.Path }); i >= 0 {
			other = work[i]
		}
		lines, otherLines := changedLines(change.Patch), changedLines(other.Patch)
		isSame := change.id == other.id && change.mode == other.mode || len(lines) > 0 && slices.Equal(lines, otherLines)
		weight, found := 0, 0
		for _, line := range lines {
			length := len(strings.TrimSpace(line[1:]))
			weight += length
			if _, has := slices.BinarySearch(otherLines, line); has {
				found += length
			}
		}
		if len(lines) == 0 {
			weight = binaryWeight
		}
		if isSame {
			found, hasSameFile = weight, true
		}
		if 2*found > weight {
			match.Paths = append(match.Paths, change.Path)
		}
		total, shared = total+weight, shared+found
	}
	hasMost := 2*shared > total
	match.Mostly = hasMost && (hasSameFile || shared > shortLine)
	match.Traces = hasMost || hasSameFile
	return match
}
