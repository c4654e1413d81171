// Package wave does what the gate says is due: it starts dependants and reviews, sends work back, and drives a whole
// wave. Each of these is decided again under the worker's lock, so however many callers race, it happens once.
package wave

import (
	"context"
	"errors"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/reviews"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
)

// rework sends a failing verdict back to the worker.
func rework(ctx context.Context, d *panes.Deck, w *ledger.Worker, v *ledger.Verdict) error {
	var failures []briefs.Failure
	for _, step := range v.Steps {
		if step.Result != ledger.Fail {
			continue
		}
		failure := briefs.Failure{Step: string(step.Name), Detail: step.Detail}
		if step.Name == "check" && v.Output != "" {
			headline, _, _ := strings.Cut(step.Detail, "\n") // the rest is a shorter end of the same output
			failure.Detail = headline + "\n" + v.Output
		}
		failures = append(failures, failure)
	}
	return sendBack(ctx, d, w, briefs.Rework(failures, w.AttemptsSpent()+1, w.Spec.Attempts, d.Ledger.BinPath()))
}

// sendFindings sends a review's findings back to its subject.
func sendFindings(ctx context.Context, d *panes.Deck, review, subject *ledger.Worker) error {
	report := review.Final()
	findings, err := report.Text(review.Spec.Output)
	if err != nil {
		return err
	}
	return sendBack(ctx, d, subject,
		briefs.ReviewRework(review.Name, report.Note, findings, subject.AttemptsSpent()+1, subject.Spec.Attempts, d.Ledger.BinPath()))
}

// sendBack delivers a rework, unless the worker has left the round in which it was read.
func sendBack(ctx context.Context, d *panes.Deck, w *ledger.Worker, text string) error {
	_, err := d.Deliver(ctx, w.WorkerDir, panes.Delivery{Kind: ledger.MessageRework, Text: text, Restart: true,
		StillNeeded: func(now *ledger.Worker) bool { return now.RoundNumber() == w.RoundNumber() && now.MayRework() }})
	return unlessQueued(err)
}

// relaunch starts the agent for a rework that is queued already.
func relaunch(ctx context.Context, d *panes.Deck, w *ledger.Worker) error {
	_, err := d.Deliver(ctx, w.WorkerDir, panes.Delivery{Restart: true, SkipIfQueued: true,
		StillNeeded: func(now *ledger.Worker) bool {
			return now.Launch.Token == w.Launch.Token && len(now.Queue) > 0 && !now.Closed()
		}})
	return unlessQueued(err)
}

// retargetReview puts a paired review on its subject's new snapshot.
func retargetReview(ctx context.Context, d *panes.Deck, review *ledger.Worker) error {
	_, err := d.Deliver(ctx, review.WorkerDir, panes.Delivery{Kind: ledger.MessageReview, Restart: true,
		StillNeeded: func(now *ledger.Worker) bool {
			return reviews.NeedsRerun(now, gate.NewLookup(d.Ledger, nil)(now.Spec.Subject))
		},
		BuildText: func(e ledger.Edit) (string, error) {
			commits, err := d.SetReviewTarget(e)
			if err != nil {
				return "", err
			}
			subject, err := d.Ledger.Get(e.Spec.Subject)
			if err != nil {
				return "", err
			}
			defer crashpoint.Hit("move review")
			return briefs.NewSnapshot(subject.Name, commits, d.Ledger.BinPath()), d.Repo.Move(ctx, e.Worktree(), e.Branch, commits.Snapshot, e.SnapshotRefs())
		}})
	return unlessQueued(err)
}

// unlessQueued lets a wait go on past an agent that is slow to take a message: that is a stall, with its own outcome.
func unlessQueued(err error) error {
	if errors.Is(err, panes.ErrNotReady) {
		return nil
	}
	return err
}
