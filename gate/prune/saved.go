package prune

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/listing"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

// savedDays is how long a pruned worker's ignored files are kept.
const savedDays = 30

// KeptFor is how long Expire leaves a pruned worker alone.
const KeptFor = savedDays * 24 * time.Hour

// deleteExpired deletes what earlier prunes saved long enough ago. What it cannot delete, the next prune tries.
func deleteExpired(ctx context.Context, repo *worktree.Repo, workers []*ledger.Worker) {
	cutoff := time.Now().AddDate(0, 0, -savedDays)
	_ = repo.ForgetDroppedStashes(ctx, cutoff)
	for _, w := range workers {
		if w.Pruned() && w.PrunedAt.Before(cutoff) {
			_ = listing.RemoveAll(w.SavedDir())
		}
	}
}

// Expire deletes what a run's prunes have kept for long enough. Of the workers that mayForget chooses, it deletes the
// record and the logs too. The ref of work that has not landed is never deleted.
func Expire(ctx context.Context, repo *worktree.Repo, l *ledger.Ledger, now time.Time, mayForget func(*ledger.Worker) bool) error {
	old, err := l.ListPrunedBefore(now.Add(-KeptFor))
	if err != nil || len(old) == 0 {
		return err
	}
	deleteExpired(ctx, repo, old)
	unpruned, err := l.ListUnpruned()
	if err != nil {
		return err
	}
	for _, w := range old {
		isNeeded := slices.ContainsFunc(unpruned, func(other *ledger.Worker) bool {
			isRival := w.InGroup() && other.Spec.Group == w.Spec.Group
			return isRival || other.Spec.Subject == w.Number || slices.Contains(other.Spec.After, w.Number)
		})
		if !w.PrunedByRun || !w.IsOver() || isNeeded || !mayForget(w) {
			continue
		}
		if w.LandedCopy != "" {
			err = repo.DeleteRef(ctx, w.LandedCopy)
		}
		if err == nil {
			err = w.Forget(ctx, listing.RemoveAll)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Lines says what is kept of the worker and where, and what is deleted. The names in it are escaped.
func (r Removal) Lines() (lines []string) {
	const mostShown = 20
	if r.Ref != "" {
		lines = append(lines, "a copy of its work is kept at "+r.Ref)
	}
	for _, ref := range r.Stashes {
		lines = append(lines, "its stash entry is moved out of your stash, to "+ref)
	}
	if len(r.Saved) > 0 {
		lines = append(lines, fmt.Sprintf("ignored files kept for %d days in %s:", savedDays, text.Escape(r.SavedIn)))
	}
	for i, name := range r.Saved {
		if i == mostShown {
			lines = append(lines, fmt.Sprintf("  and %d more", len(r.Saved)-i))
			break
		}
		lines = append(lines, "  "+text.Escape(name))
	}
	for _, name := range r.lost {
		if slices.Contains(r.copies, name) {
			lines = append(lines, "deleted: its unchanged copy of your "+text.Escape(name))
		} else {
			lines = append(lines, "deleted for good: "+r.describeDeleted(name))
		}
	}
	return lines
}

func (r Removal) describeDeleted(name string) string {
	for _, saved := range r.Saved {
		if strings.HasSuffix(name, "/") && strings.HasPrefix(saved, name) {
			return "the rest of the ignored " + text.Escape(name)
		}
	}
	return "the ignored " + text.Escape(name)
}

// rescueStashes runs before a worker's pins are deleted. Work that is discarded may never have been verified, so the
// entries that it has taken are put back here.
func (p *pruner) rescueStashes(ctx context.Context, w *ledger.Worker, found removable) error {
	if (p.Discard || found.isGivenUp) && found.Tree != "" && !found.Gone {
		if _, err := changes.ExamineStash(ctx, p.repo, w, changes.StartCommit(w), found.Tree); err != nil {
			return err
		}
	}
	return p.repo.KeepDroppedStashes(ctx, w.SnapshotRefs())
}
