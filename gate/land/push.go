package land

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// PushOptions say how work goes to a remote.
type PushOptions struct {
	// Push pushes the checked tree to the worker's branch, instead of moving the base.
	Push bool
	// Project, if set with Push, is where the pull request is opened or updated. Draft opens it as a draft.
	Project *forge.Project
	Draft   bool
	// OnlyIfChanged leaves the branch alone if it has the work already, even though the base has moved.
	OnlyIfChanged bool
}

// pushedBranch is the Destination that pushes to the worker's branch. The work is checked on its base's upstream.
type pushedBranch struct{ *landing }

func (pushedBranch) SharedBranch(*ledger.Worker) string { return "" }

func (d pushedBranch) Settle(ctx context.Context, w *ledger.Worker) (*ledger.Worker, error) {
	return ResolveIntent(ctx, d.repo, w.WorkerDir)
}

func (d pushedBranch) Prepare(ctx context.Context, w *ledger.Worker) (*ledger.Worker, error) {
	if err := FollowUpstream(ctx, d.repo, d.Project, w); err != nil {
		return nil, err
	}
	return d.catchUp(ctx, w.Load())
}

func (pushedBranch) OutOfTurn(w *ledger.Worker, first []string) error {
	return apperr.Errorf("worker %q is after work that %s does not have yet: %s", w.Name, w.BaseName(), strings.Join(first, ", ")).
		WithKind(apperr.Retry).WithHint("push it once that is merged")
}

func (d pushedBranch) Commit(ctx context.Context, c *candidate) (err error) {
	w := c.worker
	if last := w.Pushed.LastPush(); d.OnlyIfChanged && last != nil && last.Commit == w.Pushed.Head {
		needsBase := w.HasPull(worker.PullOpen) && (w.PullRequest().Conflicts || w.PullRequest().BaseMended)
		if !needsBase && last.Snapshot.Tree == c.verdict.Tree {
			c.commit, c.isRepeat = last.Commit, true
			return nil
		}
	}
	if c.commit, err = d.commitOnBranch(ctx, c); err != nil || c.commit == w.Pushed.Head {
		return err
	}
	if _, err := d.repo.Pin(ctx, w.SnapshotRefs(), c.commit); err != nil || d.NoHooks {
		return err
	}
	return verify.PrePush(ctx, w, c.verdict, w.Pushed, c.parent, c.commit)
}

// commitOnBranch returns the commit that has the checked tree, and follows both the branch and the base's tip.
func (d pushedBranch) commitOnBranch(ctx context.Context, c *candidate) (string, error) {
	tip := c.parent
	parent, merged := tip, []string(nil)
	if head := c.worker.Pushed.Head; head != "" {
		shared, err := d.repo.MergeBase(ctx, head, tip)
		if err != nil {
			return "", err
		}
		if shared != head {
			parent = head
		}
		if shared != head && shared != tip {
			merged = []string{tip}
		}
	}
	trees, err := d.repo.Trees(ctx, parent)
	if err != nil || trees[0] == c.verdict.Merged && merged == nil {
		return parent, err
	}
	return d.commitWork(ctx, c, tip, parent, merged...)
}

func (c *candidate) asPush() worker.Push {
	p := worker.Push{Commit: c.commit, Snapshot: c.verdict.Snapshot, Round: len(c.worker.Rounds), Verdict: c.verdict.Key, At: c.at}
	if c.isRepeat {
		p.Verdict = c.worker.Pushed.LastPush().Verdict
	}
	return p
}

func (pushedBranch) Intend(e ledger.Edit, c *candidate) error {
	if c.isEmpty() {
		return nil
	}
	e.Pushed.Pushing = new(c.asPush())
	return e.SavePushed()
}

func (d pushedBranch) Publish(ctx context.Context, stack []*candidate, intend func() error) error {
	c, w := stack[0], stack[0].worker
	if err := intend(); err != nil {
		return err
	}
	if c.isEmpty() {
		return recordLanding(ctx, w, c.asPush(), c.commit, true)
	}
	if c.commit != w.Pushed.Head {
		if err := d.repo.Push(ctx, w.Pushed.PushRemote, w.Pushed.Branch, c.commit); err != nil {
			if wasRefused := apperr.KindOf(err) == apperr.NeedsPerson; wasRefused { // so it keeps no rival back
				_, _ = w.UpdatePushed(ctx, func(r *worker.Pushed) { r.Pushing = w.Pushed.Pushing })
			}
			return err
		}
		crashpoint.Hit("push")
	}
	_, err := w.UpdatePushed(context.WithoutCancel(ctx), func(r *worker.Pushed) { recordPush(r, c.asPush()) })
	return err
}

func recordPush(r *worker.Pushed, p worker.Push) {
	r.Pushes = slices.DeleteFunc(r.Pushes, func(old worker.Push) bool { return old.Commit == p.Commit && old.Round == p.Round })
	r.Pushes = append(r.Pushes, p)
	r.Head, r.Files = p.Commit, p.Snapshot.Commit
	r.Pushing, r.Unresolved = nil, nil
	if r.Pull != nil && r.Pull.State == worker.PullOpen {
		setHead(r.Pull, p.Commit)
		r.Pull.Conflicts, r.Pull.BaseMended = false, false
	}
}

// recordLanding records that the upstream has the work of a push, as of commit.
func recordLanding(ctx context.Context, w *ledger.Worker, p worker.Push, commit string, empty bool) error {
	_, err := w.Update(ctx, func(e ledger.Edit) error {
		e.Rounds[p.Round-1].Landed = &worker.Landing{
			Snapshot: p.Snapshot, Branch: w.Pushed.Base(), Commit: commit, Empty: empty,
			Round: p.Round, Verdict: p.Verdict, Goal: w.Spec.Title, At: time.Now(),
		}
		return nil
	})
	return err
}
