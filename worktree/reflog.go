package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// action is what one entry of a reflog did.
type action int

const (
	committed action = iota // made a new commit
	replayed                // made a copy of a commit, in a rebase
	switched                // moved to a commit that existed, and took its files
	reset                   // moved to a commit that existed, and may have kept the old files
)

type reflogEntry struct {
	commit  string
	parents []string
	action  action
	// oursMerge marks a merge that took another commit's history without its files.
	oursMerge bool
	// baseMerge marks a merge that MergeInto made.
	baseMerge bool
	amend     bool
	at        time.Time
}

// History is what the reflogs say was done in one worktree.
type History struct {
	repo  *Repo
	moves []reflogEntry // of HEAD, oldest first
	// madeHere holds the commits that were made in the worktree, and how.
	madeHere map[string]action
	// arrived holds the commits that it moved to or merged. Those that were not made here are someone else's.
	arrived map[string]bool
	// amended maps a commit made by "git commit --amend" to the commit of someone else's that it replaced.
	amended map[string]string
}

// ReadHistory reads the reflogs of the worktree at path and of its branch. Either may be gone.
func (r *Repo) ReadHistory(ctx context.Context, path, branch string) (*History, error) {
	reflog, err := r.readReflog(ctx, path, branch)
	if err != nil {
		return nil, err
	}
	return r.parseHistory(reflog), nil
}

func (r *Repo) readReflog(ctx context.Context, path, branch string) (string, error) {
	args := []string{
		"log", "--walk-reflogs", "--ignore-missing", "--no-show-signature", "--date=unix", "--format=%gD%x00%H %P%x00%gs",
		heads + branch,
	}
	if admin := r.adminDir(path); admin != "" {
		args = append(args, "worktrees/"+filepath.Base(admin)+"/HEAD")
	}
	return r.git().run(ctx, append(args, "--")...)
}

func (r *Repo) parseHistory(reflog string) *History {
	h := &History{repo: r, madeHere: map[string]action{}, arrived: map[string]bool{}, amended: map[string]string{}}
	for line := range strings.Lines(reflog) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", 3)
		if len(fields) != 3 {
			continue
		}
		ref, seconds, _ := strings.Cut(strings.TrimSuffix(fields[0], "}"), "@{")
		unix, _ := strconv.ParseInt(seconds, 10, 64)
		ids := strings.Fields(fields[1])
		if len(ids) == 0 || !areObjectIDs(ids...) {
			continue // it may come from another machine
		}
		entry := reflogEntry{
			commit: ids[0], parents: ids[1:], at: time.Unix(unix, 0),
			action: actionOf(fields[2]), oursMerge: strings.HasSuffix(fields[2], "by the 'ours' strategy."),
			baseMerge: strings.HasPrefix(fields[2], mergeAction),
			amend:     strings.HasPrefix(fields[2], "commit (amend)"),
		}
		h.note(entry)
		if strings.HasPrefix(ref, "worktrees/") {
			h.moves = append(h.moves, entry)
		}
	}
	slices.Reverse(h.moves)
	h.noteAmends()
	return h
}

// noteAmends counts an amend of someone else's commit as a commit on top of that one, whose change it holds.
func (h *History) noteAmends() {
	for i := 1; i < len(h.moves); i++ {
		before, move := h.moves[i-1].commit, &h.moves[i]
		if !move.amend || move.commit == before {
			continue
		}
		if _, own := h.madeHere[before]; own {
			before = h.amended[before]
		}
		if before != "" {
			h.amended[move.commit] = before
			move.parents = []string{before}
		}
	}
}

// CountAsOwn treats a commit as one that was made in the worktree.
func (h *History) CountAsOwn(commit string) { h.madeHere[commit] = committed }

func (h *History) note(entry reflogEntry) {
	if entry.action == switched || entry.action == reset {
		h.arrived[entry.commit] = true
		return
	}
	h.madeHere[entry.commit] = entry.action
	if len(entry.parents) > 1 {
		for _, merged := range entry.parents[1:] {
			h.arrived[merged] = true
		}
	}
}

// actionOf reads a reflog's message, such as "commit (amend): Subject" or "merge main: Fast-forward". Git does not
// translate these.
func actionOf(message string) action {
	command, detail, _ := strings.Cut(message, ": ")
	hasStep := func(steps ...string) bool {
		return slices.ContainsFunc(steps, func(step string) bool { return strings.HasSuffix(command, "("+step+")") })
	}
	switch {
	case command == landAction: // the work of a controller's workers is part of the controller's
		return committed
	case command == mergeAction || strings.HasPrefix(command, "commit"):
		return committed
	case command == "reset" || message == "":
		return reset
	case hasStep("pick", "continue", "reword", "edit"):
		return replayed
	case command == "checkout" || strings.EqualFold(command, "branch") || hasStep("start", "finish", "abort", "reset"):
		return switched
	case strings.HasPrefix(strings.ToLower(detail), "fast-forward") || strings.HasSuffix(command, "--abort"):
		return switched
	}
	return committed
}

// Wrote reports whether the commit was made in the worktree, and not by amending someone else's.
func (h *History) Wrote(commit string) bool {
	_, madeHere := h.madeHere[commit]
	return madeHere && h.amended[commit] == ""
}

// isForeign reports whether the worktree took in the commit without making it.
func (h *History) isForeign(commit string) bool {
	_, madeHere := h.madeHere[commit]
	return h.arrived[commit] && !madeHere
}

// DiscardedSince reports whether a reset, a stash or a switch may have thrown work away since the given time.
func (h *History) DiscardedSince(since time.Time) bool {
	since = since.Truncate(time.Second) // as reflogs keep it
	return slices.ContainsFunc(h.laterMoves(), func(entry reflogEntry) bool {
		return !entry.at.Before(since) && (entry.action == reset || entry.action == switched)
	})
}

// laterMoves leaves out the entries from making the worktree: one that sets HEAD, and one that fills the folder.
func (h *History) laterMoves() []reflogEntry {
	moves := h.moves
	for range 2 {
		if len(moves) > 0 && moves[0].commit == h.moves[0].commit && moves[0].action == reset {
			moves = moves[1:]
		}
	}
	return moves
}
