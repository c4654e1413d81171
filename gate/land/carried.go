package land

import (
	"cmp"
	"context"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

// carriedBranch is the Destination for work that carries on an existing branch, which is its base. The remote's branch is
// fast-forwarded, and the work has then landed. A local branch of that name follows, as long as it has all that the
// remote's has. Otherwise the work is checked on the remote's.
type carriedBranch struct {
	localBranch
	head string // of the remote's branch; "" if there is none yet
}

func (*carriedBranch) SharedBranch(*ledger.Worker) string { return "" }

func (d *carriedBranch) Settle(ctx context.Context, w *ledger.Worker) (_ *ledger.Worker, err error) {
	on := w.CarriedBranch()
	if on.Remote == "" {
		return nil, apperr.Errorf("the branch %q has no remote to push to", on.Branch).WithHint(`"wavedeck land %s" lands the work here`, w.Name)
	}
	if err := d.fetch(ctx, w); err != nil {
		return nil, err
	}
	if w, err = d.followIfBehind(ctx, w); err != nil {
		return nil, err
	}
	if w, err = ResolveIntent(ctx, d.repo, w.WorkerDir); err != nil {
		return nil, err
	}
	if landed, err := alreadyLanded(ctx, w); err != nil || !landed {
		return w, err
	}
	// An earlier call may have landed it only here, or have opened no pull request.
	if landing := w.LastLanding(); w.Pushed == nil && !landing.Empty {
		if err := d.push(ctx, w, landing.Commit); err != nil {
			return nil, err
		}
	}
	return w, d.propose(ctx, w, w.LastVerdict())
}

func (d *carriedBranch) fetch(ctx context.Context, w *ledger.Worker) error {
	lock, err := w.Ledger.LockFetch(ctx)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	on := w.CarriedBranch()
	if d.head, err = d.repo.FetchAs(ctx, on.Remote, on.Branch, on.Tracking); err != nil || d.head != "" {
		return err
	}
	if _, err := d.repo.Resolve(ctx, "refs/remotes/"+on.Tracking); err != nil {
		return nil // it was never pushed
	}
	return apperr.Errorf("the branch %s was deleted on its remote", text.Escape(on.Tracking)).WithKind(apperr.NeedsPerson).
		WithHint(`"wavedeck land %s --onto BRANCH" gives the work a new base`, w.Name)
}

// followIfBehind makes the remote's branch the base, if the local one lacks some of it.
func (d *carriedBranch) followIfBehind(ctx context.Context, w *ledger.Worker) (*ledger.Worker, error) {
	if w.Pushed != nil || d.head == "" {
		return w, nil
	}
	if w.Spec.BaseBranch != "" {
		tip, err := changes.Tip(ctx, d.repo, w)
		if err != nil {
			return nil, err
		}
		if hasAll, err := d.repo.Contains(ctx, tip, d.head); err != nil || hasAll {
			return w, err
		}
	}
	return w.UpdatePushed(ctx, w.CarriedBranch().Follow)
}

func (*carriedBranch) Prepare(_ context.Context, w *ledger.Worker) (*ledger.Worker, error) {
	return w, nil
}

func (d *carriedBranch) Commit(ctx context.Context, c *candidate) error {
	if err := d.localBranch.Commit(ctx, c); err != nil || d.NoHooks {
		return err
	}
	on := c.worker.CarriedBranch()
	to := &worker.Pushed{PushRemote: on.Remote, PushedBranch: worker.PushedBranch{Branch: on.Branch, Head: d.head}}
	return verify.PrePush(ctx, c.worker, c.verdict, to, c.parent, c.commit)
}

// Publish pushes first. If it is killed before the local branch moves, that is behind, and the next call finds the
// commit of its intent on the remote's.
func (d *carriedBranch) Publish(ctx context.Context, stack []*candidate, intend func() error) (err error) {
	c, w := stack[0], stack[0].worker
	intendAndPush := func() error {
		if err := intend(); err != nil || c.isEmpty() {
			return err
		}
		return d.push(ctx, w, c.commit)
	}
	if w.Pushed == nil {
		err = d.localBranch.Publish(ctx, stack, intendAndPush)
	} else if err = intendAndPush(); err == nil {
		_, err = ResolveIntent(context.WithoutCancel(ctx), d.repo, w.WorkerDir)
	}
	if err != nil {
		return err
	}
	return d.propose(ctx, w, c.verdict)
}

func (d *carriedBranch) push(ctx context.Context, w *ledger.Worker, commit string) error {
	on := w.CarriedBranch()
	if d.head != "" {
		if has, err := d.repo.Contains(ctx, d.head, commit); err != nil || has {
			return err
		}
	}
	if err := d.repo.Push(ctx, on.Remote, on.Branch, commit); err != nil {
		return err
	}
	crashpoint.Hit("push")
	d.head = commit
	d.Notify.Progressf("pushed %s to %s", w.Name, text.Escape(cmp.Or(on.PullURL, on.Tracking)))
	return d.repo.SetTracking(context.WithoutCancel(ctx), on.Tracking, commit)
}

// propose opens a pull request against the default branch, if one is wanted and the branch has none.
func (d *carriedBranch) propose(ctx context.Context, w *ledger.Worker, v *worker.Verdict) error {
	on := w.CarriedBranch()
	if d.Project == nil || on.PullURL != "" || d.head == "" {
		return nil
	}
	hub := d.Project.Forge
	_, url := d.repo.RemoteURLs(ctx, on.Remote)
	wanted := forge.Proposal{Head: forge.Branch{RemoteURL: url, Name: on.Branch}, Draft: d.Draft}
	pulls, err := hub.PullsFrom(ctx, wanted.Head)
	if err != nil {
		return err
	}
	if len(pulls) > 0 && pulls[0].Open {
		d.Notify.Progressf("its pull request is %s", text.Escape(pulls[0].URL))
		return nil
	}
	remote, _ := RemoteOf(ctx, d.repo, hub)
	if wanted.Base, err = d.repo.DefaultBranchOf(ctx, cmp.Or(remote, on.Remote)); err != nil {
		return err
	}
	own, err := describeWork(ctx, d.repo, w, v, d.Project.Tracker, d.head, d.chosenTitle(w))
	if err != nil {
		return err
	}
	wanted.Title, wanted.Body = cmp.Or(own.chosenTitle, own.title), own.newBody()
	pull, err := hub.Propose(ctx, wanted)
	if err == nil {
		d.Notify.Progressf("opened %s", text.Escape(pull.URL))
	}
	return err
}

// RemoteOf returns the git remote that is the forge's repository, and its URL. Both are empty if there is none.
func RemoteOf(ctx context.Context, repo *worktree.Repo, hub forge.Forge) (name, url string) {
	names, _ := repo.Remotes(ctx) // the next call of git reports a failure
	for _, name := range names {
		if url, _ := repo.RemoteURLs(ctx, name); hub.IsAt(url) {
			return name, url
		}
	}
	return "", ""
}
