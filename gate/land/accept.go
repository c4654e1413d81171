package land

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/text"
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
	// IsUnasked is for a run, which first tells a worker that has changed the files that judge it.
	IsUnasked bool
	// Check stands in for the brief's checks when landing.
	Check []string
	// NoHooks lands or pushes without the user's git hooks.
	NoHooks bool
	// Onto, if set, becomes the worker's base when landing.
	Onto string
	// Message, if set, is the commit's message. Edit, if set, lets the user change the message.
	Message string
	Edit    func(message string) (string, error)
	// KeepCommits takes the worker's own commits, in place of one for all its work.
	KeepCommits bool
	// Batch checks the workers together, where that is possible.
	Batch bool
	// KeepGoing goes on with the other workers when one cannot land. Batch implies it.
	KeepGoing bool
	// Ahead is as in verify.Options. OnMoved, if set, may be called as soon as the base has moved, so that the next can go on.
	Ahead   <-chan struct{}
	OnMoved func()
	// BeforePublish, if set, is called at the last moment, and its error keeps the work from being published.
	BeforePublish func(context.Context, *ledger.Worker) error
	Notify        notice.Func
	PushOptions
}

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
	err := acceptIf(ctx, w, v, o, func() error { return nil })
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
	case w.Plan() != nil && !w.Plan().WasDone:
		return apperr.Errorf("worker %q has only a plan so far", w.Name).
			WithHint(`read it with "wavedeck show %s", and let it begin with "wavedeck resume %[1]s --approve"`, w.Name)
	case len(w.Queue) > 0 || len(w.Rounds) == 0:
		return apperr.Errorf("worker %q has a message that it has not seen", w.Name).
			WithHint(`resume it, or withdraw that with "wavedeck send %s --cancel"`, w.Name)
	}
	return nil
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
	acceptedUnchecked := earlier != nil && earlier.Unchecked && !earlier.AsDraft && earlier.Tree == v.Tree
	mayOverride := v.Result == worker.Inconclusive && v.Merged != ""
	unchecked := mayOverride && (o.Unchecked || acceptedUnchecked)
	asDraft := false
	if v.ChangesJudges() && !unchecked {
		asDraft = o.Project != nil && w.MayGoAsDraft() && (!o.IsUnasked || w.Load().UntoldCause() == "")
		unchecked = asDraft || agreesToJudges(w, v, o)
	}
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
	peers := w.Peers(nil)
	if err := peers.CheckReview(v.Tree); err != nil {
		return err
	}
	if len(v.Stashed) > 0 {
		o.Notify.Warnf("worker %q has stashed work that will not land: %s", w.Name, strings.Join(v.Stashed, ", "))
	}
	if slices.ContainsFunc(v.Steps, func(s worker.VerdictStep) bool { return s.Cause == worker.Rewritten }) {
		o.Notify.Progressf("%s: the pre-commit hook rewrote some of the work", w.Name)
	}
	if err := last(); err != nil {
		return err
	}
	acceptance := worker.Acceptance{Snapshot: v.Snapshot, By: ledger.Coordinator, Unchecked: unchecked, At: time.Now()}
	acceptance.WithSecrets, acceptance.AsDraft = withSecrets, asDraft
	if o.Caller != nil {
		acceptance.By = o.Caller.Name
	}
	if err := closeRound(ctx, w, acceptance); err != nil {
		return err
	}
	if !w.Spec.Review || peers.Review.Closed() {
		return nil
	}
	acceptance.Unchecked, acceptance.WithSecrets = false, ""
	return closeRound(ctx, w.Ledger.WorkerOf(peers.Review), acceptance)
}

func closeRound(ctx context.Context, w *ledger.Worker, a worker.Acceptance) error {
	_, err := w.Update(ctx, func(e ledger.Edit) error {
		if err := checkSameRound(w, e); err != nil {
			return err
		}
		if old := e.Current().Accepted; old != nil && old.Tree == a.Tree && old.Unchecked == a.Unchecked && old.AsDraft == a.AsDraft && old.WithSecrets == a.WithSecrets {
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

// agreesToJudges asks a person, if one is there, whether the work may change what counts as right.
func agreesToJudges(w *ledger.Worker, v *worker.Verdict, o Options) bool {
	if o.Confirm == nil || o.Caller != nil || w.Spec.Review {
		return false
	}
	clause := fmt.Sprintf("this takes the work of %s with its own %s", w.Name, text.QuoteList(v.Judges))
	return o.Confirm(clause, verify.Err(w.Name, v).Error()) == nil
}

// overruleSecrets returns nil if a person agrees, or has agreed, that work which adds secrets may land. --unchecked alone
// is not enough: a script or an agent may pass it, and so may a person who has not seen this verdict.
func overruleSecrets(w *ledger.Worker, v *worker.Verdict, o Options) error {
	switch {
	case w.Current().Accepted.Overrules(v):
		return nil
	case !o.Unchecked || o.Caller != nil || o.Confirm == nil:
		return verify.Err(w.Name, v)
	}
	return o.Confirm(fmt.Sprintf("this accepts the work of %s with the secrets in it", w.Name), v.Problem().Detail)
}
