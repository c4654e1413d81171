package verify

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// withoutOthersPushes returns the changes, less those to files that are just as they were when the worktree took in
// someone else's commit from the worker's branch. The worker's scope does not bind its colleagues.
func (e *verifier) withoutOthersPushes(ctx context.Context) ([]worktree.Change, error) {
	if e.w.Pushed == nil || e.w.Pushed.Taken == "" {
		return e.changes, nil
	}
	taken := e.w.Pushed.Taken
	base, err := e.repo.MergeBase(ctx, taken, e.onto)
	if err != nil || base == "" {
		return e.changes, err
	}
	theirs, err := e.repo.Merge(ctx, e.onto, base, taken)
	if worktree.IsConflict(err) {
		theirs = taken
	} else if err != nil {
		return nil, err
	}
	since, err := e.repo.Changes(ctx, theirs, e.verdict.Merged)
	own := worktree.Paths(since)
	return slices.DeleteFunc(slices.Clone(e.changes), func(c worktree.Change) bool { return !slices.Contains(own, c.Path) }), err
}

// PrePush runs the user's pre-push hook, if there is one to run, in a checkout of the very commit that is to be pushed.
// That has the tree which v checked on tip. If the hook does not pass, its result joins the worker's verdict, and the
// error is that of Err.
func PrePush(ctx context.Context, w *ledger.Worker, v *worker.Verdict, to *worker.Pushed, tip, commit string) error {
	e, err := newVerifier(ctx, w, Options{})
	if err != nil || !e.runsHook(worktree.PrePush) {
		return err
	}
	lock, err := lockVerify(ctx, w)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	e.verdict, e.onto = *v, tip
	push := machine.PushCall{
		Remote: to.PushRemote, URL: withoutLogin(e.repo.PushURL(ctx, to.PushRemote)), Ref: "refs/heads/" + to.Branch,
		Commit: commit, Old: cmp.Or(to.Head, strings.Repeat("0", len(commit))),
	}
	_ = os.Remove(w.CheckLog())
	f, err := e.runHookAlone(ctx, machine.Check{Tree: v.Merged, Title: "the push", HookCalls: machine.HookCalls{Push: push}})
	if err != nil || f == nil {
		return err
	}
	push.Commit, push.Old = tip, tip
	found, err := e.blame(ctx, f, &machine.Check{HookCalls: machine.HookCalls{Push: push}})
	if err != nil {
		return err
	}
	refused := &e.verdict
	refused.Steps = slices.Clone(v.Steps)
	refused.Kept, refused.Log, refused.CheckedAt = false, w.CheckLog(), time.Now()
	e.step(ctx, worker.StepPrePush, func(context.Context) (stepResult, error) { return found, nil })
	if v.Result == worker.Fail {
		refused.Result = worker.Fail // a person had overruled that, for this push only
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return cmp.Or(record(ctx, w, refused, Options{Check: v.Check}), HookErr(w.Name, refused))
}

// refusedPush returns the verdict in which the pre-push hook has refused this very work and report, or nil. It stands
// until the next push, so that a gate sends it back.
func (e *verifier) refusedPush() *worker.Verdict {
	last := e.w.Current().Verdict
	if last == nil || e.w.Pushed == nil && e.w.CarriedBranch() == nil || e.again || !e.runsHook(worktree.PrePush) {
		return nil
	}
	if last.Key != e.verdict.Key || last.Report != e.w.FinalID() || last.StoppedByHook().Name != worker.StepPrePush {
		return nil
	}
	refused := *last
	return &refused
}

// withoutLogin keeps a token in a remote's address out of logs, sandboxes and other machines.
func withoutLogin(address string) string {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(u.Scheme, "http") {
		return address
	}
	u.User = nil
	return u.String()
}
