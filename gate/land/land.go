package land

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

// A landing starts over when the base moves, or the worker edits, during its check. These bound how often.
const (
	maxBaseMoves = 64 // each of the landings that race with it moves the base once
	maxEdits     = 3
)

// All lands workers in the order given, except that each comes after its predecessors. Unless the options say
// otherwise, it stops at the first error. It returns all the workers, in that order, as they then are.
func All(ctx context.Context, workers []*ledger.Worker, o Options) ([]*ledger.Worker, error) {
	workers = predecessorsFirst(workers)
	if o.Batch && len(workers) > 1 {
		if err := allInBatches(ctx, workers, o); err != nil {
			return reload(workers), err
		}
	}
	var errs []error
	for _, w := range workers {
		if o.Batch && w.State() != worker.Landed && w.Load().State() == worker.Landed {
			continue
		}
		_, err := Land(ctx, w.WorkerDir, o)
		if errors.Is(err, errRivalTaken) && (o.KeepGoing || o.Batch) {
			o.Notify.Progressf("passing over %s: a rival was taken", w.Name)
			continue
		}
		if err == nil {
			continue
		}
		errs = append(errs, err)
		if keepGoing := o.KeepGoing || o.Batch; !keepGoing || ctx.Err() != nil {
			break
		}
	}
	return reload(workers), apperr.Join(errs)
}

func allInBatches(ctx context.Context, workers []*ledger.Worker, o Options) error {
	repo, err := openUndamaged(ctx, workers[0].Ledger)
	if err != nil {
		return err
	}
	for _, group := range byBase(workers) {
		if err := landBatches(ctx, repo, group, o); err != nil {
			return err
		}
	}
	return nil
}

func reload(workers []*ledger.Worker) (now []*ledger.Worker) {
	for _, w := range workers {
		now = append(now, w.Load())
	}
	return now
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

// Land verifies the worker against its base's tip, accepts it, and puts that exact tree on the base as one commit.
// Work that has landed does not land again, unless the user has undone that landing. It returns the worker as it then
// is, on an error too.
func Land(ctx context.Context, dir ledger.WorkerDir, o Options) (*ledger.Worker, error) {
	repo, err := openUndamaged(ctx, dir.Ledger)
	if err == nil && o.Push {
		err = push(ctx, repo, dir, o)
		return dir.Load(), err
	}
	if err == nil {
		err = leaveUpstream(ctx, dir.Load(), o)
	}
	if err == nil && o.Onto != "" {
		err = changeBase(ctx, repo, dir.Load(), o)
	}
	if err != nil {
		return dir.Load(), err
	}
	moves, edits := 0, 0
	for {
		err := attempt(ctx, repo, dir, &o)
		switch {
		case errors.Is(err, errStale) && edits < maxEdits:
			edits++
		case errors.Is(err, worktree.ErrMoved) && moves < maxBaseMoves:
			moves++
		case errors.Is(err, worktree.ErrMoved):
			return dir.Load(), apperr.Errorf("the base of %q moved during each of %d checks", dir.Name, moves+1).
				WithHint("land it when the branch is quieter")
		default:
			return dir.Load(), err
		}
	}
}

// openUndamaged opens the repository, unless a worker or a check has damaged the git config that all worktrees share.
func openUndamaged(ctx context.Context, l *ledger.Ledger) (*worktree.Repo, error) {
	repo, err := worktree.Open(ctx, l.Checkout)
	if known := cmp.Or(repo, worktree.Locate(l.Checkout)); known != nil { // the damage may be why it does not open
		err = cmp.Or(changes.CheckConfig(ctx, known, l), err)
	}
	return repo, err
}

// attempt tries once to land a worker. It holds no lock while the checks run, so other landings go on.
func attempt(ctx context.Context, repo *worktree.Repo, dir ledger.WorkerDir, o *Options) error {
	w, err := resolveIntent(ctx, repo, dir)
	if err != nil {
		return err
	}
	if landed, err := alreadyLanded(ctx, w); err != nil || landed {
		return err
	}
	if err := checkLandable(ctx, repo, w, *o); err != nil {
		return err
	}
	v, err := verify.Run(ctx, w, o.toVerify(w))
	if err = cmp.Or(changes.CheckConfig(ctx, repo, w.Ledger), err); err != nil { // a check may have damaged it
		return err
	}
	if v.Result != worker.Pass && v.Onto != "" {
		// The verification may have begun earlier, on a base that has been fixed since.
		if _, err := tipWithTree(ctx, repo, w, v.Onto); errors.Is(err, worktree.ErrMoved) {
			return err
		}
	}
	if err := acceptIf(ctx, w, v, *o, func() error { return verify.HookErr(w.Name, v) }); err != nil {
		return err
	}
	c := checkedCommit{worker: w, verdict: v}
	if v.Merged != v.Onto {
		tip, err := tipWithTree(ctx, repo, w, v.Onto)
		if err != nil {
			return err
		}
		if c.message, err = commitMessage(ctx, repo, w, v, tip, o); err != nil {
			return err
		}
	}
	return moveBase(ctx, repo, c)
}

// toVerify says how a worker is verified on its way to landing.
func (o Options) toVerify(w *ledger.Worker) verify.Options {
	options := verify.Options{Check: checksFor(w, o)}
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

// checksFor returns the checks that stand in for the brief's, if any.
func checksFor(w *ledger.Worker, o Options) []string {
	noChecks := len(o.Check) == 0 && len(w.Spec.Check) == 0
	if earlier := w.Current().Verdict; noChecks && earlier != nil {
		return earlier.Check // those that were given to verify in this round
	}
	return o.Check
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

// checkLandable returns an error if the worker cannot land, whatever its verdict.
func checkLandable(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, o Options) error {
	if err := checkAcceptable(w, o); err != nil {
		return err
	}
	if err := checkNoRivalLanded(ctx, w); err != nil {
		return err
	}
	if w.Spec.BaseBranch == "" {
		return apperr.Errorf("worker %q has no branch to land on: its base, %q, is not a local branch", w.Name, w.Spec.Base).
			WithHint(`"wavedeck land %s --onto BRANCH" names one; "wavedeck land %[1]s --push" pushes the work`, w.Name)
	}
	if _, err := changes.Tip(ctx, repo, w); err != nil {
		return err
	}
	first, err := changes.Unlanded(ctx, repo, w)
	if len(first) > 0 {
		return apperr.Errorf("worker %q is after work that has not landed", w.Name).
			WithHint("wavedeck land %s %s", strings.Join(first, " "), w.Name)
	}
	return err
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
