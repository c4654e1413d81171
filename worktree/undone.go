package worktree

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/wavedeck/wavedeck/internal/text"
)

// importLine matches a line that only makes a name available. A resolution often adds or drops one, and a compiler or
// a test judges that.
var importLine = text.Pattern(`^(import\b|from \S+ import |(pub )?use \S+::|using [\w.]+;|#include\b|require[ (_]|(const|let|var) .* = require\(` +
	`|(\w+ )?"[^" ]+"$)`)

// UndoneSince lists the paths in which the tree now has undone lines that a merge with conflicts brought in cleanly.
// work is the change from the base to now. A line that was moved, or edited further, is not undone.
func (r *Repo) UndoneSince(ctx context.Context, merge, now string, work []Change) (paths []string, err error) {
	if marked, err := r.AddedMarkers(ctx, merge+"^", merge); err != nil || len(marked) == 0 {
		return nil, err
	}
	brought, err := r.Diff(ctx, merge+"^", merge)
	if err != nil {
		return nil, err
	}
	later, err := r.Diff(ctx, merge, now)
	if err != nil {
		return nil, err
	}
	u := undoing{byWork: netLines(work...)}
	for _, edit := range later {
		i := slices.IndexFunc(brought, func(c Change) bool { return c.Path == edit.Path })
		// To delete a file that the merge put back is to resolve a conflict about that whole file.
		if i < 0 || brought[i].Status == Added && edit.Status == Deleted {
			continue
		}
		u.byMerge = netLines(brought[i])
		u.byWorkHere = netLines(slices.DeleteFunc(slices.Clone(work), func(c Change) bool { return c.Path != edit.Path })...)
		if brought[i].Status != Deleted && !brought[i].IsRepository() {
			content, err := r.Read(ctx, merge, edit.Path)
			if err != nil {
				return nil, err
			}
			u.forgetConflicts(content)
		}
		if slices.ContainsFunc(changedBlocks(edit.Patch), u.isUndoneBy) {
			paths = append(paths, edit.Path)
		}
	}
	return paths, nil
}

// An undoing compares one file's edits with what a merge did to it. The maps are results of netLines. An edit that
// byWorkHere lacks is the base's own, and one that byWork lacks has moved a line to or from another file.
type undoing struct{ byMerge, byWork, byWorkHere map[string]int }

// netLines says for each line how many times more the changes add it than remove it. Spacing does not count.
func netLines(changes ...Change) map[string]int {
	net := map[string]int{}
	for _, change := range changes {
		for _, line := range changedLines(change.Patch) {
			if line[0] == '+' {
				net[squeezed(line[1:])]++
			} else {
				net[squeezed(line[1:])]--
			}
		}
	}
	return net
}

func squeezed(line string) string { return strings.Join(strings.Fields(line), " ") }

func words(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// forgetConflicts leaves out the lines between the file's markers, with which the worker may do as it likes.
func (u undoing) forgetConflicts(content string) {
	inConflict := false
	for line := range strings.Lines(content) {
		inConflict = inConflict || strings.HasPrefix(line, "<<<<<<<")
		if inConflict {
			delete(u.byMerge, squeezed(line))
		}
		inConflict = inConflict && !strings.HasPrefix(line, ">>>>>>>")
	}
}

// isUndoneBy reports whether a block of edits drops a line that the merge added and puts nothing like it in its place,
// or only puts back lines that the merge removed.
func (u undoing) isUndoneBy(block []string) bool {
	var dropped, newWords []string
	putsBack := false
	for _, signed := range block {
		line, isAdded := squeezed(signed[1:]), signed[0] == '+'
		switch {
		case len(words(line)) == 0 || importLine().MatchString(line):
		case isAdded && u.byMerge[line] < 0 && u.byWork[line] > 0 && u.byWorkHere[line] > 0:
			putsBack = true
		case isAdded:
			newWords = append(newWords, words(line)...)
		case u.byMerge[line] > 0 && u.byWork[line] < 0 && u.byWorkHere[line] < 0:
			dropped = append(dropped, line)
		}
	}
	hasNoSuccessor := func(line string) bool {
		return !slices.ContainsFunc(words(line), func(word string) bool { return slices.Contains(newWords, word) })
	}
	// An edit of several lines need not keep a word of each.
	isLost := len(dropped) > 0 && hasNoSuccessor(strings.Join(dropped, " "))
	resolves := slices.ContainsFunc(block, func(signed string) bool { return strings.HasPrefix(signed, "-=======") })
	return isLost || putsBack && len(newWords) == 0 && !resolves
}
