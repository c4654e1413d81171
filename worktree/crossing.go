package worktree

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// Crossing is a run of commits that a worktree's HEAD has moved across. Its files need not have followed:
// "git reset --soft main" gains commits without their changes, and the same command can drop commits and keep theirs.
type Crossing struct {
	From, To string
	// Gained means that HEAD gained the commits, so the work must not undo them. Otherwise HEAD or the base has
	// dropped them, so the work must not bring them in.
	Gained bool
	// Merge is the commit, if any, in which wavedeck merged them with their files. Resolving a conflict may undo a part.
	Merge string
}

// Crossings lists the runs of other people's commits that the worktree's files may disagree with its HEAD about.
func (h *History) Crossings(ctx context.Context, start, tip string) ([]Crossing, error) {
	var crossings []Crossing
	add := func(commit string, others []string, gained bool) error {
		found, err := h.repo.crossingsTo(ctx, commit, others, gained)
		for _, crossing := range found {
			if !slices.Contains(crossings, crossing) {
				crossings = append(crossings, crossing)
			}
		}
		return err
	}
	moved := false
	for i := 1; i < len(h.moves); i++ {
		before, move := h.moves[i-1].commit, h.moves[i]
		if move.commit == before {
			continue
		}
		if move.baseMerge && len(move.parents) == 2 {
			merged, err := h.repo.crossingsTo(ctx, move.parents[1], h.builtOn(before), true)
			if err != nil {
				return nil, err
			}
			for _, crossing := range merged {
				crossing.Merge = move.commit
				crossings = append(crossings, crossing)
			}
		}
		moved = moved || move.action != committed || move.oursMerge
		if move.action != reset && !move.oursMerge {
			continue
		}
		had, has := h.builtOn(before), h.builtOn(move.commit)
		for _, commit := range has {
			if err := add(commit, had, true); err != nil {
				return nil, err
			}
		}
		for _, commit := range had {
			if err := add(commit, has, false); err != nil {
				return nil, err
			}
		}
	}
	if !moved {
		return crossings, nil
	}
	// A rebase copies an amended commit whole, with the other person's change in it. The base may have reverted that.
	for _, commit := range slices.Compact(slices.Sorted(maps.Values(h.amended))) {
		parent, err := h.repo.git().lookup(ctx, commit+"^")
		if err != nil {
			return nil, err
		}
		if parent != "" {
			crossings = append(crossings, Crossing{From: parent, To: commit})
		}
	}
	for _, commit := range h.foreignCommits(start) {
		if err := add(commit, []string{tip}, false); err != nil {
			return nil, err
		}
	}
	return crossings, nil
}

// crossingsTo returns the runs of commits that lead to commit, and that none of the others has.
func (r *Repo) crossingsTo(ctx context.Context, commit string, others []string, gained bool) ([]Crossing, error) {
	if len(others) == 0 {
		return nil, nil
	}
	shared, err := r.MergeBase(ctx, commit, others...)
	if err != nil || shared == commit {
		return nil, err
	}
	var crossings []Crossing
	if shared != "" {
		crossings = append(crossings, Crossing{From: shared, To: commit, Gained: gained})
	}
	// Between two versions of one commit, only their difference is crossed.
	diverged := shared != others[0]
	if shared == "" || gained && diverged {
		crossings = append(crossings, Crossing{From: others[0], To: commit, Gained: gained})
	}
	return crossings, nil
}

// builtOn returns the nearest commits under the given one, or itself, that were not made in the worktree.
func (h *History) builtOn(commit string) []string {
	var found []string
	queue := []string{commit}
	for i := 0; i < len(queue); i++ {
		at := slices.IndexFunc(h.moves, func(entry reflogEntry) bool { return entry.commit == queue[i] })
		if _, own := h.madeHere[queue[i]]; !own || at < 0 {
			found = append(found, queue[i])
			continue
		}
		for _, parent := range h.moves[at].parents {
			if !slices.Contains(queue, parent) {
				queue = append(queue, parent)
			}
		}
	}
	return found
}

// Repeats compares the work with a crossing. It returns the paths in which the work does just what it must not, and
// the paths in which it does some of that, or does it among other edits.
func (r *Repo) Repeats(ctx context.Context, work []Change, c Crossing) (exactly, partly []string, err error) {
	from, to := c.From, c.To
	if c.Gained {
		from, to = to, from
	}
	unwanted, err := r.Diff(ctx, from, to)
	if err != nil {
		return nil, nil, err
	}
	byPath := make(map[string]Change, len(work))
	for _, change := range work {
		byPath[change.Path] = change
	}
	for _, bad := range unwanted {
		change, touched := byPath[bad.Path]
		if !touched {
			continue
		}
		badLines, lines := changedLines(bad.Patch), changedLines(change.Patch)
		switch {
		case change.id == bad.id && change.mode == bad.mode:
			exactly = append(exactly, bad.Path)
		case len(badLines) == 0:
			// A binary file or a mode has no lines to compare.
		case slices.Equal(lines, badLines):
			exactly = append(exactly, bad.Path)
		default:
			blocks, err := r.unwantedBlocks(ctx, c, bad.Path)
			if err != nil {
				return nil, nil, err
			}
			inWork := func(block []string) bool { return containsAll(lines, block) }
			if slices.ContainsFunc(slices.Concat(blocks, changedBlocks(bad.Patch)), inWork) {
				partly = append(partly, bad.Path)
			}
		}
	}
	return exactly, partly, nil
}

// unwantedBlocks returns the blocks that would undo, or bring in, each commit of a crossing by itself in one file.
func (r *Repo) unwantedBlocks(ctx context.Context, c Crossing, path string) ([][]string, error) {
	commits, err := r.git().run(ctx, "--literal-pathspecs", "rev-list", "--no-merges", c.To, "^"+c.From, "--", path)
	if err != nil || commits == "" {
		return nil, err
	}
	args := []string{"--literal-pathspecs", "diff-tree", "--stdin", "--patch", "--unified=0"}
	if c.Gained {
		args = append(args, "-R")
	}
	patches, err := r.git().input(commits).run(ctx, append(args, "--", path)...)
	return changedBlocks(patches), err
}

// changedBlocks returns each run of lines that a patch adds and removes, with their signs. It leaves out blank lines.
func changedBlocks(patch string) (blocks [][]string) {
	_, hunks, _ := strings.Cut(patch, "\n@@")
	var block []string
	for line := range strings.Lines(hunks) {
		isChange := line[0] == '+' || line[0] == '-'
		switch {
		case isChange && strings.TrimSpace(line[1:]) != "":
			block = append(block, line)
		case !isChange && line[0] != '\\' && len(block) > 0:
			blocks = append(blocks, block)
			block = nil
		}
	}
	if len(block) > 0 {
		blocks = append(blocks, block)
	}
	return blocks
}

// changedLines returns the lines of all of a patch's blocks, sorted.
func changedLines(patch string) []string {
	return slices.Sorted(slices.Values(slices.Concat(changedBlocks(patch)...)))
}

func containsAll(sorted, wanted []string) bool {
	for _, line := range wanted {
		if _, found := slices.BinarySearch(sorted, line); !found {
			return false
		}
	}
	return true
}
