// Package land accepts workers' work, and takes it to a Destination. There is one way there: guard, stack, check, record
// the intent, publish. One worker is a batch of one.
//
// What is published is exactly the tree that was checked, and the worker's record keeps that verdict. A kill at any point
// leaves the destination changed whole or not at all, and a repeat finishes the job. Nothing uncommitted is overwritten.
//
// An error that wraps verify.ErrRejected or verify.ErrInconclusive means that the work must be redone. Any other is a refusal.
package land

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

// A Destination is where work goes: a local branch, a pushed branch or a pull request. The caller holds each worker's
// landing lock. The methods that return a worker return it as it then is.
type Destination interface {
	// SharedBranch names the branch on which the worker's commit can be stacked with others. It is "" if there is none.
	SharedBranch(w *ledger.Worker) string
	// Settle makes this the worker's destination, and records what has become of earlier tries, killed ones included.
	Settle(ctx context.Context, w *ledger.Worker) (*ledger.Worker, error)
	// Prepare refuses work that cannot go there, and fetches all that the check must see.
	Prepare(ctx context.Context, w *ledger.Worker) (*ledger.Worker, error)
	// OutOfTurn is the error for a worker that is after work which the destination lacks.
	OutOfTurn(w *ledger.Worker, first []string) error
	// Commit sets c.commit, for work that adds something to its base. It runs the hooks that need the message or the commit.
	Commit(ctx context.Context, c *candidate) error
	// Intend notes in the worker what is about to be published, so that whoever comes after a kill can tell whether it was.
	Intend(e ledger.Edit, c *candidate) error
	// Publish calls intend at the last moment, and unless that fails, moves the destination to the top of the stack. The
	// error is worktree.ErrMoved if the destination is no longer as it was checked.
	Publish(ctx context.Context, stack []*candidate, intend func() error) error
}

// A candidate is one worker's checked work on its way to the destination.
type candidate struct {
	worker  *ledger.Worker
	verdict *worker.Verdict
	onto    string // the commit that it was merged onto for the check
	parent  string // the base's tip, or the commit of the candidate below
	commit  string // parent, if the work adds nothing
	at      time.Time
	// isRepeat means that commit was published before, on a verdict of its own, and has the same work on an older base.
	isRepeat bool
}

func (c *candidate) isEmpty() bool { return c.verdict.Merged == c.verdict.Onto }

// A landing is one call of All.
type landing struct {
	Options
	repo          *worktree.Repo
	to            Destination
	stoppedAt     map[int]time.Time // by worker, as the caller saw it
	failedBatches int               // in a row
}

// All verifies workers against their destination, accepts them, and publishes those exact trees, one commit each. It takes
// them in the order given, except that each comes after its predecessors. Unless the options say otherwise, it stops at
// the first error. It returns all the workers, in that order, as they then are.
//
// Work that has landed does not land again, unless the user has undone that landing. Nor does the work of a worker that
// was stopped after the caller read it.
func All(ctx context.Context, workers []*ledger.Worker, o Options) ([]*ledger.Worker, error) {
	if len(workers) == 0 {
		return nil, nil
	}
	ctx, endReaders := worktree.KeepReaders(ctx)
	defer endReaders()
	l := &landing{Options: o, stoppedAt: map[int]time.Time{}}
	for _, w := range workers {
		l.stoppedAt[w.Number] = w.StoppedAt
	}
	workers = predecessorsFirst(workers)
	err := l.landAll(ctx, workers)
	return panes.Reload(workers), err
}

func (l *landing) destination(w *ledger.Worker) Destination {
	switch {
	case l.Push && w.CarriedBranch() != nil:
		return &carriedBranch{localBranch: localBranch{l}}
	case l.Project != nil:
		return pullRequest{pushedBranch{l}}
	case l.Push:
		return pushedBranch{l}
	}
	return localBranch{l}
}

func (l *landing) landAll(ctx context.Context, workers []*ledger.Worker) (err error) {
	// Every caller locks in the order of the numbers, so no two wait for each other.
	for _, w := range slices.SortedFunc(slices.Values(workers), func(a, b *ledger.Worker) int { return a.Number - b.Number }) {
		lock, err := w.LockLanding(ctx)
		if err != nil {
			return err
		}
		defer lock.Unlock()
	}
	if l.repo, err = openUndamaged(ctx, workers[0].Ledger); err != nil {
		return err
	}
	l.to = l.destination(workers[0]) // only work for a local branch goes in batches
	for _, batch := range l.batches(workers) {
		l.failedBatches = 0
		if err := l.land(ctx, batch, true); err != nil {
			return err
		}
	}
	// Those that no batch took go alone, which gives each its own verdict or refusal.
	keepGoing := l.KeepGoing || l.Batch
	var errs []error
	for _, w := range workers {
		if l.Batch && w.State() != worker.Landed && w.Load().State() == worker.Landed {
			continue
		}
		l.to = l.destination(w)
		err := l.land(ctx, []*ledger.Worker{w}, false)
		if errors.Is(err, worker.ErrRivalTaken) && keepGoing {
			l.Notify.Progressf("passing over %s: a rival was taken", w.Name)
			continue
		}
		errs = append(errs, err)
		if err != nil && (!keepGoing || ctx.Err() != nil) {
			break
		}
	}
	return apperr.Join(errs)
}

// A landing starts over when the destination moves, or a worker changes, during its check. These bound how often.
const (
	maxMoves = 64 // each of the landings that race with it moves the base once
	maxEdits = 3
)

// land publishes one worker, or as many of a batch as it can. A batch passes over those that it cannot take.
func (l *landing) land(ctx context.Context, workers []*ledger.Worker, isBatch bool) error {
	for moves, edits := 0, 0; len(workers) > 0; {
		rest, err := l.attempt(ctx, workers, isBatch)
		isStale, hasMoved := errors.Is(err, errStale), errors.Is(err, worktree.ErrMoved)
		switch {
		case err == nil:
			workers = rest
		case isStale && edits < maxEdits:
			edits++
		case hasMoved && moves < maxMoves:
			moves++
		case isBatch && (isStale || hasMoved):
			return nil
		case hasMoved:
			return apperr.Errorf("the branch for %q moved during each of %d checks", workers[0].Name, moves+1).
				WithKind(apperr.Retry).WithHint("land it when the branch is quieter")
		default:
			return err
		}
	}
	return nil
}

// attempt goes through the steps once. It returns the workers of a batch that are still to be tried. It holds no lock of
// the repository while the checks run, so other landings go on.
func (l *landing) attempt(ctx context.Context, workers []*ledger.Worker, isBatch bool) (rest []*ledger.Worker, err error) {
	var ready []*ledger.Worker
	for _, w := range workers {
		w, err := l.guard(ctx, w.Load())
		if err != nil && !isBatch {
			return nil, err
		}
		if err == nil && w != nil {
			ready = append(ready, w)
		}
	}
	var stack []*candidate
	if isBatch {
		stack, rest, err = l.checkTogether(ctx, ready)
	} else if len(ready) == 1 {
		stack, err = l.checkAlone(ctx, ready[0])
	}
	// A check may have damaged git's config.
	if err = cmp.Or(changes.CheckConfig(ctx, l.repo, workers[0].Ledger), err); err != nil || len(stack) == 0 {
		return rest, err
	}
	// A worker that is refused this late has changed since the guard. A batch starts over without it.
	late := func(err error) error {
		if err != nil && isBatch && ctx.Err() == nil {
			return errStale
		}
		return err
	}
	if err := late(l.acceptAndCommit(ctx, stack)); err != nil {
		return nil, err
	}
	return rest, l.publish(ctx, stack, late)
}

// guard returns the worker, ready for its check, or nil if its work has landed.
func (l *landing) guard(ctx context.Context, w *ledger.Worker) (*ledger.Worker, error) {
	w, err := l.to.Settle(ctx, w)
	if err != nil {
		return nil, err
	}
	if landed, err := alreadyLanded(ctx, w); err != nil || landed {
		return nil, err
	}
	if err := cmp.Or(checkAcceptable(w, l.Options), checkRivals(ctx, w), l.checkNotStopped(w)); err != nil {
		return nil, err
	}
	return l.to.Prepare(ctx, w)
}

func checkRivals(ctx context.Context, w *ledger.Worker) error {
	rivals, err := w.Rivals()
	if err == nil {
		rivals, err = changes.ObserveLandings(ctx, rivals)
	}
	return cmp.Or(err, w.Peers(rivals).CheckRivals())
}

func (l *landing) checkNotStopped(w *ledger.Worker) error {
	if w.StoppedAt.IsZero() || w.StoppedAt.Equal(l.stoppedAt[w.Number]) {
		return nil
	}
	return apperr.Errorf("worker %q was stopped meanwhile, so its work stays in its worktree", w.Name).
		WithKind(apperr.Retry).WithHint("to take that work all the same, land it again")
}

// checkAlone gives one worker a verdict of its own, which need not be a pass.
func (l *landing) checkAlone(ctx context.Context, w *ledger.Worker) ([]*candidate, error) {
	if first, err := changes.Unlanded(ctx, l.repo, w); len(first) > 0 {
		return nil, l.to.OutOfTurn(w, first)
	} else if err != nil {
		return nil, err
	}
	v, err := verify.Run(ctx, w, l.toVerify(w))
	return []*candidate{{worker: w, verdict: v}}, cmp.Or(l.checkNotStopped(w.Load()), err)
}

// toVerify says how a worker is verified on its way to landing.
func (o Options) toVerify(w *ledger.Worker) verify.Options {
	options := verify.Options{Check: o.Check, Ahead: o.Ahead}
	if earlier := w.Current().Verdict; len(o.Check) == 0 && len(w.Spec.Check) == 0 && earlier != nil {
		options.Check = earlier.Check // those that were given to verify in this round
	}
	if o.NoHooks {
		options.SkipHooks = worktree.HookNames()
		return options
	}
	// These hooks run later, when the message or the commit exists.
	if o.Message != "" || o.Edit != nil {
		options.SkipHooks = append(options.SkipHooks, worktree.CommitMsg)
	}
	if o.Push {
		options.SkipHooks = append(options.SkipHooks, worktree.PrePush)
	}
	return options
}

// acceptAndCommit makes the commits, each on the one before. A worker is accepted only once its hooks have passed.
func (l *landing) acceptAndCommit(ctx context.Context, stack []*candidate) error {
	// Even a failure counts only on the base as it is now: the verification may have begun before that was mended.
	top, err := tipWithTree(ctx, l.repo, stack[0].worker, stack[0].verdict.Onto)
	if err != nil && stack[0].verdict.Onto != "" {
		return err
	}
	for _, c := range stack {
		c.onto, c.parent, c.commit, c.at = cmp.Or(c.onto, top), top, top, time.Now()
		err := acceptIf(ctx, c.worker, c.verdict, l.Options, func() error {
			err := verify.HookErr(c.worker.Name, c.verdict)
			if err == nil && !c.isEmpty() {
				err = l.to.Commit(ctx, c)
			}
			return cmp.Or(l.checkNotStopped(c.worker.Load()), err)
		})
		if err != nil {
			return err
		}
		top = c.commit
	}
	return nil
}

// publish holds each worker's publishing lock from its intent to the end. A stop therefore either comes before the
// intent, and prevents it, or finds that lock and says that it is too late.
func (l *landing) publish(ctx context.Context, stack []*candidate, late func(error) error) error {
	if err := changes.CheckConfig(ctx, l.repo, stack[0].worker.Ledger); err != nil { // a hook may have damaged it
		return err
	}
	var locks []*ledger.Lock
	defer func() {
		for _, lock := range locks {
			lock.Unlock()
		}
	}()
	return l.to.Publish(ctx, stack, func() error {
		for _, c := range stack {
			lock, err := c.worker.LockPublishing(ctx)
			if err != nil {
				return err
			}
			locks = append(locks, lock)
			if l.BeforePublish != nil {
				if err := l.BeforePublish(ctx, c.worker); err != nil {
					return err
				}
			}
			if err := l.recordIntent(ctx, c); err != nil {
				return late(err)
			}
		}
		return nil
	})
}

// recordIntent guards once more, under the locks that a rival's intent and a stop take too.
func (l *landing) recordIntent(ctx context.Context, c *candidate) error {
	w := c.worker
	if w.InGroup() {
		lock, err := w.Ledger.LockRivals(ctx)
		if err != nil {
			return err
		}
		defer lock.Unlock()
		if err := checkRivals(ctx, w.Load()); err != nil {
			return err
		}
	}
	_, err := w.Update(ctx, func(e ledger.Edit) error {
		if err := cmp.Or(checkSameRound(w, e), l.checkNotStopped(e.Worker)); err != nil {
			return err
		}
		if !c.isEmpty() && !c.isRepeat {
			e.KeepVerdictOn(c.commit, c.verdict)
		}
		return l.to.Intend(e, c)
	})
	return err
}

func predecessorsFirst(workers []*ledger.Worker) (ordered []*ledger.Worker) {
	seen := map[int]bool{}
	var visit func(*ledger.Worker)
	visit = func(w *ledger.Worker) {
		if seen[w.Number] {
			return
		}
		seen[w.Number] = true
		for _, number := range w.Spec.After {
			// Landing the dependant reports a predecessor that cannot be read.
			if before, err := w.Ledger.Get(number); err == nil {
				visit(before)
			}
		}
		if slices.ContainsFunc(workers, func(asked *ledger.Worker) bool { return asked.Number == w.Number }) {
			ordered = append(ordered, w)
		}
	}
	for _, w := range workers {
		visit(w)
	}
	return ordered
}

// openUndamaged opens the repository, unless a worker or a check has damaged the git config that all worktrees share.
func openUndamaged(ctx context.Context, l *ledger.Ledger) (*worktree.Repo, error) {
	repo, err := worktree.Reopen(ctx, l.Checkout)
	if known := cmp.Or(repo, worktree.Locate(l.Checkout)); known != nil { // the damage may be why it does not open
		err = cmp.Or(changes.CheckConfig(ctx, known, l), err)
	}
	return repo, err
}

// alreadyLanded reports whether the base has the worker's work as it stands, by a landing of this round.
func alreadyLanded(ctx context.Context, w *ledger.Worker) (bool, error) {
	if w.State() != worker.Landed {
		return false, nil
	}
	observed, err := changes.ObserveLandings(ctx, []*ledger.Worker{w})
	if err != nil {
		return false, err
	}
	undone := observed[0].UndoneLanding != nil
	if undone && w.Pruned() {
		return false, changes.UndoneAndPruned(w)
	}
	if undone {
		return false, nil
	}
	stale, err := changes.Stale(ctx, w, &worker.Verdict{Snapshot: w.Current().Landed.Snapshot})
	return !stale, err
}

// tipWithTree returns the base's tip, or ErrMoved if that does not have the given tree.
func tipWithTree(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, tree string) (string, error) {
	tip, err := changes.Tip(ctx, repo, w)
	if err != nil {
		return "", err
	}
	trees, err := repo.Trees(ctx, tip)
	if err == nil && trees[0] != tree {
		return tip, worktree.ErrMoved
	}
	return tip, err
}

// WhyNotReady says why a landing of all workers passes over this finished one. It returns "" if it does not.
func WhyNotReady(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, toPush bool) string {
	if w.PullWasClosed() || !toPush && w.HasPull(worker.PullOpen) {
		return "it has a pull request that is " + string(w.PullRequest().State)
	}
	if toPush && w.Pushed != nil {
		if first, _ := changes.Unlanded(ctx, repo, w); len(first) > 0 {
			return "it is after work that is not merged"
		}
	}
	if w.Spec.BaseBranch == "" && !toPush {
		return "its base is not a local branch"
	}
	if w.Spec.Review && !w.Closed() && decide.Due(&w.Facts, ledger.WaveOf(w)).Action != decide.Land {
		return "it needs its review's approval"
	}
	if last := w.LastLanding(); last != nil {
		tip, err := changes.Tip(ctx, repo, w)
		if standing, _ := changes.LastLanding(ctx, repo, w, tip); err == nil && standing != last {
			return "its last landing was undone"
		}
	}
	return ""
}
