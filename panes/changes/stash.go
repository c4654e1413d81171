package changes

import (
	"context"
	"fmt"
	"slices"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// StashUse is what a worker has done with the stash, which it shares with the user and its siblings.
type StashUse struct {
	// Taken describes each entry of someone else's whose change is in the work.
	Taken []string
	// Forgotten names each entry of its own whose change is not in the work.
	Forgotten []string
}

// ExamineStash compares the work, which is the change from one commit to a tree, with each entry that the worker could
// have seen. It puts back the entries of others that the worker has popped.
func ExamineStash(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, from, tree string) (use StashUse, err error) {
	view, err := machine.TreeOf(repo, w).Stashes(ctx)
	if view.InSandbox {
		use.Forgotten = []string{"the stash in its sandbox"}
	}
	if err != nil || len(view.Entries) == 0 {
		return use, err
	}
	e := stashExam{repo: repo, w: w}
	if e.work, err = repo.Diff(ctx, from, tree); err != nil {
		return use, err
	}
	for _, entry := range view.Entries {
		if err := e.examine(ctx, entry); err != nil {
			return use, err
		}
	}
	e.Forgotten = append(e.Forgotten, use.Forgotten...)
	return e.StashUse, nil
}

type stashExam struct {
	StashUse
	repo *worktree.Repo
	w    *ledger.Worker
	work []worktree.Change
}

func (e *stashExam) examine(ctx context.Context, entry worktree.Stash) error {
	if entry.Own && (!entry.Listed || entry.Branch == "") {
		return nil
	}
	stashed, err := e.repo.StashChanges(ctx, entry)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%.12s (%s)", entry.Commit, text.Quote(text.Clip(entry.Subject, 80)))
	match := worktree.MatchStash(stashed, e.work)
	if entry.Own && !match.Mostly {
		e.Forgotten = append(e.Forgotten, "stash entry "+name)
	}
	if entry.Own || !match.Traces {
		return nil
	}
	// A listed entry may only look like the work, so it takes more to blame the worker for that.
	wasPopped := e.w.HasPopped(entry.Commit)
	if !wasPopped && (entry.Listed && !match.Mostly || e.isWithItsOwner(ctx, entry, stashed)) {
		return nil
	}
	if !entry.Listed {
		if err := e.w.MarkPopped(entry.Commit); err != nil {
			return err
		}
		if err := machine.TreeOf(e.repo, e.w).RestoreStash(ctx, entry); err != nil {
			return err
		}
	}
	fate := "that entry is still in the stash"
	if wasPopped || !entry.Listed {
		fate = "that entry had vanished, and is back in the stash"
	}
	const format = "the work has, in %s, the change of someone else's stash entry %s; %s"
	e.Taken = append(e.Taken, fmt.Sprintf(format, text.QuoteList(match.Paths), name, fate))
	return nil
}

// isWithItsOwner reports whether the entry's change is on the base, or in the files of the sibling that made the entry.
// Then it is neither lost nor private, and two people have made the same change, as rivals often do.
func (e *stashExam) isWithItsOwner(ctx context.Context, entry worktree.Stash, stashed []worktree.Change) bool {
	isIn := func(tree string) bool {
		changes, err := e.repo.Diff(ctx, entry.Commit+"^", tree)
		return err == nil && worktree.MatchStash(stashed, changes).Mostly
	}
	if tip, err := Tip(ctx, e.repo, e.w); err == nil && isIn(tip) {
		return true
	}
	siblings, _ := e.w.Ledger.ListUnpruned() // without them, the entry counts as taken
	return slices.ContainsFunc(siblings, func(sibling *ledger.Worker) bool {
		if sibling.Number == e.w.Number || entry.Branch == "" || sibling.Branch != entry.Branch {
			return false
		}
		now, err := machine.TreeOf(e.repo, sibling).Capture(ctx)
		return err == nil && isIn(now.Tree)
	})
}

// LostStashes returns a line for each of the user's stash entries that went while a worker was at work, and whose change
// they do not have. With forget, no later call returns the same ones.
func LostStashes(ctx context.Context, repo *worktree.Repo, l *ledger.Ledger, forget bool) (lines []string, err error) {
	watch := l.ReadConfigWatch()
	if len(watch.Stash)+len(watch.LostStashes) == 0 {
		return nil, nil
	}
	if err := workspace.ReadConfig(ctx, repo, l, &watch); err != nil || len(watch.LostStashes) == 0 {
		return nil, err
	}
	workers, err := l.List()
	if err != nil {
		return nil, err
	}
	for _, lost := range watch.LostStashes {
		entries, err := repo.ReadStashes(ctx, []string{lost.Commit}, nil)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			// Hooks such as lint-staged make an entry on a check's detached HEAD.
			isWorkers := entry.Branch == "" && slices.ContainsFunc(lost.Suspects, func(a ledger.Actor) bool { return a.Checks }) ||
				entry.Branch != "" && slices.ContainsFunc(workers, func(w *ledger.Worker) bool { return w.Branch == entry.Branch })
			if !isWorkers && !isWithUser(ctx, repo, entry, watch.Stash) {
				restore := shellquote.Join("git", "stash", "store", "-m", text.Clip(entry.Subject, 80), entry.Commit)
				lines = append(lines, text.Escape(fmt.Sprintf("your stash entry %.12s went%s; unless you dropped it, put it back with: %s",
					entry.Commit, whileRan(lost.Suspects), restore)))
			}
		}
	}
	if !forget {
		return lines, nil
	}
	return lines, l.UpdateConfigWatch(ctx, func(now *ledger.ConfigWatch) error {
		err := workspace.ReadConfig(ctx, repo, l, now)
		now.LostStashes = slices.DeleteFunc(now.LostStashes, func(s ledger.LostStash) bool {
			return slices.ContainsFunc(watch.LostStashes, func(told ledger.LostStash) bool { return told.Commit == s.Commit })
		})
		return err
	})
}

// isWithUser reports whether the user seems to have popped an entry: its change is in their files, on the branch that
// it was made on, or in another entry.
func isWithUser(ctx context.Context, repo *worktree.Repo, entry worktree.Stash, listed []string) (found bool) {
	stashed, err := repo.StashChanges(ctx, entry)
	if err != nil {
		return false
	}
	_ = repo.ReadOnly(func(view *worktree.Repo) error { // what cannot be read does not have it
		places := append([]string{"refs/heads/" + entry.Branch}, listed...)
		if files, err := view.CaptureMain(ctx); err == nil {
			places = append(places, files)
		}
		found = slices.ContainsFunc(places, func(place string) bool {
			changes, err := view.Diff(ctx, entry.Commit+"^", place)
			return err == nil && worktree.MatchStash(stashed, changes).Traces
		})
		return nil
	})
	return found
}
