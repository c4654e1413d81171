package land

import (
	"cmp"
	"context"
	"path"
	"strconv"
	"time"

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
// remote's has. Otherwise the work is checked on the remote's. The branch's pull request is followed, if one is wanted.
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
	if d.head, err = d.repo.FetchPushed(ctx, on.Remote, on.Branch); err != nil {
		return err
	}
	if d.head != "" { // whatever is there is the base of the next check
		if err := d.checkApproved(w, d.head); err != nil {
			return err
		}
		return d.repo.SetTracking(ctx, on.Tracking, d.head)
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
	if w.Pushed != nil && w.Pushed.Approved != "" { // so that its own commit needs no approval
		_, err := w.UpdatePushed(ctx, func(r *worker.Pushed) { r.Approved, r.Head, r.Taken = d.head, commit, d.head })
		if err != nil {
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

// propose has the worker follow the branch's pull request, if one is wanted.
func (d *carriedBranch) propose(ctx context.Context, w *ledger.Worker, v *worker.Verdict) error {
	if d.Project == nil || d.head == "" {
		return nil
	}
	pull, err := d.findOrOpen(ctx, w, v)
	if err != nil || !pull.Open {
		return err
	}
	isOutsiders, err := forge.IsOutsiders(ctx, d.Project.Forge, pull)
	if err != nil {
		return err
	}
	if isFree, err := takeFromOthers(ctx, w, pull); err != nil || !isFree {
		return err
	}
	w = w.Load()
	on, landing := w.CarriedBranch(), w.LastLanding()
	if landing == nil {
		return w.LoadErr
	}
	w, err = w.UpdatePushed(ctx, func(r *worker.Pushed) {
		if on.Follow(r); isOutsiders {
			r.Approved = d.head
		}
		if last := r.LastPush(); last == nil || last.Round != landing.Round {
			r.Branch = on.Branch
			recordPush(r, worker.Push{Commit: d.head, Snapshot: landing.Snapshot, Round: landing.Round, Verdict: landing.Verdict, At: time.Now()})
			if r.Head != pull.Head && time.Since(landing.At) < headLag {
				r.Taken = pull.Head // the forge has yet to show the push
			}
		}
	})
	if err == nil {
		_, err = storePull(ctx, d.repo, w, pull, factsOf(w, pull))
	}
	return err
}

// takeFromOthers leaves a pull request with one worker, so that nothing on it is answered twice. That is the last to carry
// it on. It reports false if the pull request is another worker's own.
func takeFromOthers(ctx context.Context, w *ledger.Worker, pull forge.Pull) (bool, error) {
	others, err := w.Ledger.ListUnpruned()
	for _, other := range others {
		if other.Number == w.Number || other.PullURL() != pull.URL {
			continue
		}
		if other.CarriedBranch() == nil {
			return false, nil
		}
		if _, err := other.UpdatePushed(ctx, func(r *worker.Pushed) { r.Pull, r.PushedBranch = nil, worker.PushedBranch{} }); err != nil {
			return false, err
		}
	}
	return err == nil, err
}

// findOrOpen opens a pull request against the default branch, if the branch has none.
func (d *carriedBranch) findOrOpen(ctx context.Context, w *ledger.Worker, v *worker.Verdict) (none forge.Pull, _ error) {
	on, hub := w.CarriedBranch(), d.Project.Forge
	if number, err := strconv.Atoi(path.Base(cmp.Or(w.PullURL(), on.PullURL))); err == nil && (on.PullURL != "" || w.HasPull(worker.PullOpen)) {
		return hub.Pull(ctx, number)
	}
	_, url := d.repo.RemoteURLs(ctx, on.Remote)
	wanted := forge.Proposal{Head: forge.Branch{RemoteURL: url, Name: on.Branch}, Draft: d.Draft}
	open, err := forge.OpenPullFrom(ctx, hub, wanted.Head)
	if err != nil {
		return none, err
	} else if open != nil {
		d.Notify.Progressf("its pull request is %s", text.Escape(open.URL))
		return *open, nil
	}
	remote, _ := RemoteOf(ctx, d.repo, hub)
	if wanted.Base, err = d.repo.DefaultBranchOf(ctx, cmp.Or(remote, on.Remote)); err != nil {
		return none, err
	}
	own, err := describeWork(ctx, d.repo, w, v, d.Project.Tracker, d.head, d.chosenTitle(w))
	if err != nil {
		return none, err
	}
	wanted.Title, wanted.Body = cmp.Or(own.chosenTitle, own.title), own.newBody()
	pull, err := wanted.Send(ctx, hub)
	if err == nil {
		d.Notify.Progressf("opened %s", text.Escape(pull.URL))
	}
	return pull, err
}

// FetchCarried brings the base of a worker that follows a carried pull request up to date. It reports whether someone else
// has pushed there.
func FetchCarried(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) (hasMoved bool, err error) {
	if !w.FollowsCarriedPull() {
		return false, nil
	}
	d := &carriedBranch{localBranch: localBranch{&landing{repo: repo, Options: Options{IsUnasked: true}}}}
	err = d.fetch(ctx, w)
	return d.head != w.Pushed.Head, err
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
