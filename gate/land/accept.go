// Package land closes workers: it accepts their work, puts it on the base, and
// removes what is no longer needed.
//
// What lands is exactly the tree that was checked. A kill at any point leaves
// the base moved whole or not at all, and a repeat finishes the job. Nothing
// uncommitted is overwritten, and nothing is removed that exists nowhere else,
// ignored files aside.
//
// An error that wraps verify.ErrRejected or verify.ErrInconclusive means that
// the work must be redone. Any other is a refusal.
package land

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
)

// Options say who accepts or lands, and on what terms.
type Options struct {
	// Caller is the worker that asks, or nil for a person or an outside coordinator.
	Caller *ledger.WorkerDir
	// Unchecked accepts an inconclusive verdict, and records that.
	Unchecked bool
	// Confirm asks a person, and returns nil if they agree. It is nil if there is nobody to ask.
	Confirm func(clause, details string) error
	// Check stands in for the brief's checks when landing.
	Check []string
	// NoHooks lands or pushes without the user's git hooks.
	NoHooks bool
	// Onto, if set, becomes the worker's base when landing.
	Onto string
	// Message, if set, is the commit's message. Edit, if set, lets the user change the message.
	Message string
	Edit    func(message string) (string, error)
	// Batch checks the workers together, where that is possible.
	Batch bool
	// KeepGoing goes on with the other workers when one cannot land. Batch implies it.
	KeepGoing bool
	Notify    notice.Func
	PushOptions
}

var errUnreviewed = errors.New("needs its review's approval")

var errStale = errors.New("has changed since it was verified")

// Accept closes the worker's round on its verdict, which must be fresh, and
// closes its review with it. It returns the worker as it then is, on an error too.
func Accept(ctx context.Context, dir ledger.WorkerDir, o Options) (*ledger.Worker, error) {
	w := dir.Load()
	if err := checkAcceptable(w, o); err != nil {
		return w, err
	}
	v := w.Current().Verdict
	if v == nil {
		return w, apperr.Errorf("worker %q has not been verified", w.Name).
			WithHint(`run "wavedeck verify %s" first`, w.Name)
	}
	err := accept(ctx, w, v, o)
	return dir.Load(), err
}

// checkAcceptable returns an error if the worker cannot be accepted, whatever its verdict.
func checkAcceptable(w *ledger.Worker, o Options) error {
	if err := changes.RequireWorktree(w); err != nil {
		return err
	}
	state := w.State()
	isAtWork := state == worker.Starting || state == worker.Working || state == worker.Stalled
	switch {
	case o.Caller != nil && o.Caller.ID() == w.ID():
		return apperr.Errorf("worker %q cannot accept its own work", w.Name).
			WithHint("report done, and its owner will")
	case w.Unreachable:
		return w.LinkErr()
	case isAtWork && !w.WaitsForPerson():
		return apperr.Errorf("worker %q is still %s", w.Name, state).
			WithHint(`wait with "wavedeck gate %s"`, w.Name)
	case len(w.Queue) > 0 || len(w.Rounds) == 0:
		return apperr.Errorf("worker %q has a message that it has not seen", w.Name).
			WithHint(`resume it, or withdraw that with "wavedeck send %s --cancel"`, w.Name)
	}
	return nil
}

func accept(ctx context.Context, w *ledger.Worker, v *worker.Verdict, o Options) error {
	return acceptIf(ctx, w, v, o, func() error { return nil })
}

// acceptIf calls last once nothing else stands in the way. If that fails, the worker and its review stay open.
func acceptIf(ctx context.Context, w *ledger.Worker, v *worker.Verdict, o Options, last func() error) error {
	stale, err := changes.Stale(ctx, w, v)
	if err != nil {
		return err
	}
	if stale {
		return apperr.Errorf("worker %q %w", w.Name, errStale).WithHint(`run "wavedeck verify %s" again`, w.Name)
	}
	earlier := w.Current().Accepted
	acceptedUnchecked := earlier != nil && earlier.Unchecked && earlier.Tree == v.Tree
	mayOverride := v.Result == worker.Inconclusive && v.Merged != ""
	unchecked := mayOverride && (o.Unchecked || acceptedUnchecked)
	var withSecrets string
	if v.AddsSecrets() {
		if err := overruleSecrets(w.Load(), v, o); err != nil {
			return err
		}
		unchecked, withSecrets = true, v.Problem().Detail
	}
	if err := verify.Err(w.Name, v); err != nil && !unchecked {
		return err
	}
	review, err := approval(w, v)
	if err != nil {
		return err
	}
	warnOfForgottenStash(w, v, o)
	if err := last(); err != nil {
		return err
	}
	acceptance := worker.Acceptance{Snapshot: v.Snapshot, By: ledger.Coordinator, Unchecked: unchecked, At: time.Now()}
	acceptance.WithSecrets = withSecrets
	if o.Caller != nil {
		acceptance.By = o.Caller.Name
	}
	if err := closeRound(ctx, w, acceptance); err != nil {
		return err
	}
	if review == nil || review.Closed() {
		return nil
	}
	acceptance.Unchecked, acceptance.WithSecrets = false, ""
	return closeRound(ctx, review, acceptance)
}

func closeRound(ctx context.Context, w *ledger.Worker, a worker.Acceptance) error {
	_, err := w.Update(ctx, func(e ledger.Edit) error {
		if err := checkSameRound(w, e); err != nil {
			return err
		}
		if old := e.Current().Accepted; old != nil && old.Tree == a.Tree && old.Unchecked == a.Unchecked && old.WithSecrets == a.WithSecrets {
			return ledger.ErrUnchanged
		}
		e.Current().Accepted = &a
		return nil
	})
	return err
}

func checkSameRound(w *ledger.Worker, e ledger.Edit) error {
	if e.Pruned() {
		return changes.RequireWorktree(e.Worker)
	}
	if e.RoundNumber() != w.RoundNumber() || len(e.Queue) > 0 {
		return apperr.Errorf("worker %q was given a new message meanwhile", w.Name).
			WithHint(`wait with "wavedeck gate %s"`, w.Name)
	}
	return nil
}

// approval returns the review that approves of v's snapshot, or nil if the worker needs none.
func approval(w *ledger.Worker, v *worker.Verdict) (*ledger.Worker, error) {
	if !w.Spec.Review {
		return nil, nil
	}
	pair := w.Pair()
	if pair.Approves(v.Tree) {
		return w.Ledger.WorkerOf(pair.Review), nil
	}
	why, hint := whyUnapproved(pair, v)
	return nil, apperr.Errorf("worker %q %w, and %s", w.Name, errUnreviewed, why).WithHint("%s", hint)
}

func whyUnapproved(pair worker.Pair, v *worker.Verdict) (why, hint string) {
	w, review := pair.Work, pair.Review
	const startIt = `"wavedeck dispatch --ready" starts a review that is due`
	if review == nil {
		return "it has none", fmt.Sprintf(`"wavedeck dispatch --pane %s --review BRIEF" creates one`, w.Name)
	}
	notSeen := fmt.Sprintf("%q has not seen this work", review.Name)
	switch {
	case w.Closed():
		return notSeen, fmt.Sprintf(`"wavedeck resume %s" opens a round, which is reviewed when it is done`, w.Name)
	case review.Reviewing == nil:
		return fmt.Sprintf("%q has not started", review.Name), startIt
	case review.Reviewing.Tree != v.Tree || pair.IsForOldRound():
		return notSeen, startIt
	}
	return fmt.Sprintf("%q is %s", review.Name, review.State()), fmt.Sprintf(`see "wavedeck show %s"`, review.Name)
}
