package changes

import (
	"context"
	"fmt"
	"slices"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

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
