package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
)

// A watchedPull is what a run remembers of a pull request that has its label, so that a quiet one costs no call.
type watchedPull struct {
	readFor string // the head and the time of the pull request of which whyNot holds
	whyNot  string // see forge.WhyNotAsked
}

// takePulls looks after the open pull requests that a writer has given the run's label, and returns their workers. It takes
// those workers out of bySource.
func (l *issueList) takePulls(
	ctx context.Context, a *app.App, lists pullLists, bySource map[string][]*ledger.Worker, takesNew bool,
) (workers []*ledger.Worker, err error) {
	open, err := lists.open()
	if err != nil {
		return nil, err
	}
	unpruned, err := a.Ledger.ListUnpruned()
	if err != nil {
		return nil, err
	}
	var labelled []forge.Pull
	var urls []string
	watched := map[string]watchedPull{}
	for _, pull := range open {
		if !pull.HasLabel(l.options.Label) || l.isOfListedIssue(pull) {
			continue
		}
		i := slices.IndexFunc(unpruned, func(w *ledger.Worker) bool { return w.PullURL() == pull.URL && w.Spec.Source != pull.URL })
		if i >= 0 { // it has a worker that the label did not make
			if w := unpruned[i]; w.ChildOf(a.Caller) && w.Issue.Label == "" {
				workers, err = append(workers, w), cmp.Or(err, l.approveCommits(ctx, a, pull, w))
				watched[pull.URL] = l.pulls[pull.URL]
			}
		} else if len(bySource[pull.URL]) > 0 || takesNew {
			labelled, urls, watched[pull.URL] = append(labelled, pull), append(urls, pull.URL), l.pulls[pull.URL]
		}
	}
	l.pulls = watched
	maps.DeleteFunc(l.pullThreads, func(url string, _ *watchedIssue) bool { return !slices.Contains(urls, url) })
	if _, err := l.options.claims.take(ctx, a, urls); err != nil {
		return workers, err
	}
	for _, pull := range labelled {
		own, pullErr := l.lookAfter(ctx, a, pull, bySource[pull.URL])
		delete(bySource, pull.URL)
		thread := cmp.Or(l.pullThreads[pull.URL], &watchedIssue{isListed: true})
		thread.workers = slices.DeleteFunc(slices.Clone(own), func(w *ledger.Worker) bool { return w.PullURL() != pull.URL })
		l.pullThreads[pull.URL] = thread
		if workers, err = append(workers, own...), errors.Join(err, pullErr); l.endsPoll(pullErr) {
			return workers, err
		}
	}
	for url, left := range bySource {
		if !slices.ContainsFunc(left, func(w *ledger.Worker) bool { return w.PullURL() == url && w.Issue.Label == l.options.Label }) {
			continue
		}
		if left = stillToStop(a, left); len(left) > 0 {
			err = errors.Join(err, l.withdraw(ctx, a, left, "the pull request is closed, or has lost its label"))
			bySource[url] = panes.Reload(left)
		}
	}
	return workers, err
}

func (l *issueList) isOfListedIssue(pull forge.Pull) bool {
	for _, issue := range l.issues {
		isTaken := issue.obstacle.Pull == nil || issue.obstacle.Pull.Number != pull.Number
		if issue.isListed && isTaken && land.IsOurs(pull) && l.tracker.IsClosedBy(issue.id, pull.Body) {
			return true
		}
	}
	return false
}

// isAsked reports whether a writer's label covers the pull request as it is now. Otherwise it says why not, once.
func (l *issueList) isAsked(ctx context.Context, a *app.App, pull forge.Pull) (bool, error) {
	old, now := l.pulls[pull.URL], watchedPull{readFor: fmt.Sprint(pull.Head, pull.UpdatedAt)}
	if old.readFor == now.readFor {
		return old.whyNot == "", nil
	}
	if time.Since(pull.UpdatedAt).Abs() < 5*time.Second { // a forge's times may be whole seconds, and its lists may lag
		now.readFor = ""
	}
	var err error
	if now.whyNot, err = forge.WhyNotAsked(ctx, l.options.project.Forge, pull, l.options.Label); err != nil {
		return false, err
	}
	if l.pulls[pull.URL] = now; now.whyNot != "" && now.whyNot != old.whyNot {
		a.Notify.Progressf("leaving pull request %s alone: %s", pull.Ref(), now.whyNot)
	}
	return now.whyNot == "", nil
}

func (l *issueList) approveCommits(ctx context.Context, a *app.App, pull forge.Pull, w *ledger.Worker) error {
	if !w.Pushed.NeedsApproval(pull.Head) {
		return nil
	}
	isAsked, err := l.isAsked(ctx, a, pull)
	if isAsked {
		_, err = w.UpdatePushed(ctx, func(r *worker.Pushed) { r.Approved = pull.Head })
	}
	return err
}

// lookAfter returns the workers of a labelled pull request, and creates them if it has none.
func (l *issueList) lookAfter(ctx context.Context, a *app.App, pull forge.Pull, all []*ledger.Worker) (_ []*ledger.Worker, err error) {
	if slices.ContainsFunc(all, func(w *ledger.Worker) bool { return !w.ChildOf(a.Caller) }) {
		return nil, nil
	}
	if !l.options.claims.has(pull.URL) {
		return nil, stopForNow(ctx, a, all, worker.ClaimedElsewhere)
	}
	isReady := func(w *ledger.Worker) bool { return w.PullURL() != "" && !isWithdrawn(w) && !w.IsNeedless() }
	if i := slices.IndexFunc(all, isReady); i >= 0 {
		return all, l.approveCommits(ctx, a, pull, all[i])
	}
	if isAsked, err := l.isAsked(ctx, a, pull); !isAsked {
		return nil, err
	}
	if isOver(all) {
		if all, err = l.createFor(ctx, a, pull, all); err != nil {
			return nil, err
		}
	}
	for _, w := range all {
		if isWithdrawn(w) {
			err = cmp.Or(err, l.approveCommits(ctx, a, pull, w), takeBack(ctx, a, w))
		}
		if w.WorksOnIssue() && w.PullURL() == "" && !w.HasBegun() {
			if w, err = w.Update(ctx, func(e ledger.Edit) error { e.Issue.Label = l.options.Label; return nil }); err == nil {
				_, err = land.TakeOver(ctx, a.Repo, l.options.project.Forge, w, pull)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return panes.Reload(all), nil
}

func (l *issueList) createFor(ctx context.Context, a *app.App, pull forge.Pull, old []*ledger.Worker) ([]*ledger.Worker, error) {
	if hasRoom, err := l.makeRoom(ctx, a, old); !hasRoom {
		return nil, err
	}
	isTrusted, err := forge.TrustsMarksOf(ctx, l.options.project.Forge, pull.Author)
	if err != nil {
		return nil, err
	}
	o := l.options.dispatchOptions()
	o.Paths, o.Again, o.Issues = nil, true, []briefs.Issue{briefs.PullToLookAfter(pull.Ref(), pull.URL, pull.Title, pull.Body, !isTrusted)}
	return a.Dispatch(ctx, o)
}

// postOnPulls posts the notices of the workers that have no issue to post on. Each goes on the worker's pull request.
func (l *issueList) postOnPulls(ctx context.Context, a *app.App) error {
	for _, thread := range l.pullThreads {
		words := thread.words(a, l.options.reasons())
		w := words.Worker
		if words.NoticeKey == "" || words.NoticeKey == thread.noticeKey || w.HasUnapprovedCommits() || words.HasReport && w.ReportIsAnswer() {
			continue
		}
		if may, err := l.mayPost(ctx, a); err != nil || !may {
			return err
		}
		if err := l.sayOnPull(ctx, a, words); forge.MayPass(err) || ctx.Err() != nil {
			return err
		} else if err != nil { // such as a locked conversation, which asking again would not open
			a.Notify.Warnf("cannot comment on pull request %s: %s", words.Pull.Ref(), apperr.Line(err))
		}
		thread.noticeKey = words.NoticeKey
	}
	return nil
}

// sayOnPull posts a notice once. It ends with what has been dealt with, so that a fresh clone does not try the same again.
func (l *issueList) sayOnPull(ctx context.Context, a *app.App, words describe.IssueWords) error {
	hub, number := l.options.project.Forge, words.Pull.Number
	if err := l.options.claims.guard(ctx, a, a.Ledger.WorkerOf(words.Worker)); err != nil {
		return err
	}
	notice, err := noticeOf(ctx, a, words, forge.Own(words.Settled))
	if err != nil {
		return apperr.Errorf("%w", err).WithKind(apperr.Retry)
	}
	posted, err := forge.PullComments(ctx, hub, number)
	if err != nil {
		return err
	}
	return notice.Once(ctx, hub, posted, func(body secret.Masked) error { return hub.Reply(context.WithoutCancel(ctx), number, "", body) })
}
