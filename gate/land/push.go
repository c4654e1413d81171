package land

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge/github"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

// PushOptions say how work goes to a remote.
type PushOptions struct {
	// Push pushes the checked tree to the worker's branch, instead of moving the base.
	Push bool
	// Hub, if set, is where the pull request is opened or updated. Draft opens it as a draft.
	Hub   *github.Client
	Draft bool
	// OnlyIfChanged leaves the branch alone if it has the work already, even though the base has moved.
	OnlyIfChanged bool
}

// maxPushes bounds how often a push starts over because the branch moved, or the worker edited, during its check.
const maxPushes = 5

// push verifies the worker against its base's upstream, accepts it, and pushes that exact tree.
func push(ctx context.Context, repo *worktree.Repo, dir ledger.WorkerDir, o Options) error {
	lock, err := dir.LockPush(ctx)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	for range maxPushes {
		err = attemptPush(ctx, repo, dir, &o)
		if !errors.Is(err, errStale) && !errors.Is(err, worktree.ErrMoved) {
			return err
		}
	}
	return apperr.Errorf("pushing %q started over %d times: %w", dir.Name, maxPushes, err).WithKind(apperr.Retry)
}

func attemptPush(ctx context.Context, repo *worktree.Repo, dir ledger.WorkerDir, o *Options) error {
	w, err := preparePush(ctx, repo, dir.Load(), *o)
	if err != nil || w == nil {
		return err
	}
	v, err := verify.Run(ctx, w, o.toVerify(w))
	if err != nil {
		return err
	}
	tip, err := tipWithTree(ctx, repo, w, v.Onto)
	if err != nil && v.Onto != "" {
		return err
	}
	p := worker.Push{Commit: tip, Snapshot: v.Snapshot, Round: len(w.Rounds), Verdict: v.Key, At: time.Now()}
	err = acceptIf(ctx, w, v, *o, func() (err error) {
		if err := verify.HookErr(w.Name, v); err != nil || v.Merged == v.Onto {
			return err
		}
		if p.Commit, err = commitForPush(ctx, repo, w, v, tip, o); err != nil || o.NoHooks || p.Commit == w.Remote.Head {
			return err
		}
		return verify.PrePush(ctx, w, v, tip, p.Commit)
	})
	if err != nil {
		return err
	}
	if v.Merged == v.Onto {
		return recordLanding(ctx, w, p, tip, true)
	}
	if w, err = pushCommit(ctx, repo, w, p); err != nil || o.Hub == nil {
		return err
	}
	return openOrUpdatePull(ctx, repo, w, v, *o)
}

// preparePush brings the base, the pull request's state and the worktree up to date with the remote. It returns the
// worker as it then is, or nil if its work has landed.
func preparePush(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, o Options) (_ *ledger.Worker, err error) {
	if o.Hub != nil && w.Remote != nil {
		if w, err = refreshPullState(ctx, repo, o.Hub, w); err != nil {
			return nil, err
		}
	}
	if landed, err := alreadyLanded(ctx, w); err != nil || landed {
		return nil, err
	}
	if err := checkAcceptable(w, o); err != nil {
		return nil, err
	}
	if err := checkNoRivalLanded(ctx, w); err != nil {
		return nil, err
	}
	if o.Hub != nil && w.HasPull(worker.PullClosed) {
		return nil, w.ClosedPullError()
	}
	if err := FollowUpstream(ctx, repo, o.Hub, w); err != nil {
		return nil, err
	}
	w = w.Load()
	first, err := changes.Unlanded(ctx, repo, w)
	if err != nil {
		return nil, err
	}
	if len(first) > 0 {
		return nil, apperr.Errorf("worker %q is after work that %s does not have yet: %s",
			w.Name, w.Remote.Base(), strings.Join(first, ", ")).WithKind(apperr.Retry).WithHint("push it once that is merged")
	}
	return catchUp(ctx, repo, w, o.Notify)
}

// commitForPush returns the commit that has the checked tree, and follows both the branch and the base's tip.
func commitForPush(
	ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, tip string, o *Options,
) (string, error) {
	if last := w.Remote.LastPush(); o.OnlyIfChanged && last != nil && last.Commit == w.Remote.Head {
		if hasConflict := w.HasPull(worker.PullOpen) && w.PullRequest().Conflicts; !hasConflict && last.Snapshot.Tree == v.Tree {
			return last.Commit, nil
		}
	}
	parent, merged := tip, []string(nil)
	if head := w.Remote.Head; head != "" {
		shared, err := repo.MergeBase(ctx, head, tip)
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
	trees, err := repo.Trees(ctx, parent)
	if err != nil || trees[0] == v.Merged && merged == nil {
		return parent, err
	}
	message, err := commitMessage(ctx, repo, w, v, tip, o)
	if err != nil {
		return "", err
	}
	return repo.UserCommit(ctx, v.Merged, parent, message, merged...)
}

// followUpMessage is defaultMessage for a branch that has some of the work already.
func followUpMessage(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, tip string) (string, error) {
	r := w.Remote
	changed, err := repo.Changes(ctx, r.Files, v.Tree)
	if err != nil || len(changed) == 0 {
		return fmt.Sprintf("Merge %s into %s", r.BaseBranch, r.Branch), err
	}
	d := messageParts{title: w.Spec.Title, lastBriefTitle: w.Spec.Title}
	for _, change := range changed {
		d.paths = append(d.paths, change.Path)
	}
	if final := w.Final(); final != nil && final.Status == worker.StatusDone {
		d.note = strings.TrimSpace(final.Note)
	}
	own, err := repo.CommitsBetween(ctx, v.Commit, r.LastPush().Snapshot.Commit, r.Head, tip)
	for _, commit := range own {
		d.commits = append(d.commits, cleanMessage(commit.Message))
	}
	if err != nil {
		return "", err
	}
	return d.messageFor(ctx, repo, w, v)
}

// pushCommit records its intent first, so that whoever comes after a kill can tell its commit from someone else's.
func pushCommit(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, p worker.Push) (*ledger.Worker, error) {
	if err := changes.CheckConfig(ctx, repo, w.Ledger); err != nil { // a check may have damaged it
		return nil, err
	}
	r := w.Remote
	if p.Commit != r.Head {
		if _, err := repo.Pin(ctx, w.SnapshotRefs(), p.Commit); err != nil {
			return nil, err
		}
		_, err := w.Update(ctx, func(e ledger.Edit) error {
			if err := checkSameRound(w, e); err != nil {
				return err
			}
			if e.Remote == nil {
				return fmt.Errorf("worker %q is being landed on a local branch", w.Name)
			}
			e.Remote.Pushing = &p
			return e.SaveRemote()
		})
		if err != nil {
			return nil, err
		}
		if err := repo.Push(ctx, r.PushRemote, r.Branch, p.Commit); err != nil {
			return nil, err
		}
		crashpoint.Hit("push")
	}
	return w.UpdateRemote(context.WithoutCancel(ctx), func(r *worker.Remote) { recordPush(r, p) })
}

func recordPush(r *worker.Remote, p worker.Push) {
	r.Pushes = slices.DeleteFunc(r.Pushes, func(old worker.Push) bool { return old.Commit == p.Commit && old.Round == p.Round })
	r.Pushes = append(r.Pushes, p)
	r.Head, r.Files = p.Commit, p.Snapshot.Commit
	r.Pushing, r.Unresolved = nil, nil
	if r.Pull != nil && r.Pull.State == worker.PullOpen {
		setHead(r.Pull, p.Commit)
		r.Pull.Conflicts = false
	}
}

// recordLanding records that the upstream has the work of a push, as of commit.
func recordLanding(ctx context.Context, w *ledger.Worker, p worker.Push, commit string, empty bool) error {
	_, err := w.Update(ctx, func(e ledger.Edit) error {
		e.Rounds[p.Round-1].Landed = &worker.Landing{
			Snapshot: p.Snapshot, Branch: w.Remote.Base(), Commit: commit, Empty: empty,
			Round: p.Round, Verdict: p.Verdict, Goal: w.Spec.Title, At: time.Now(),
		}
		return nil
	})
	return err
}
