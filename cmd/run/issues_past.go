package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
)

// pullLists are the lists of pull requests that one poll may need. Each is read at most once.
type pullLists struct{ open, latest func() ([]forge.Pull, error) }

func newPullLists(ctx context.Context, hub forge.Forge) pullLists {
	return pullLists{
		open:   sync.OnceValues(func() ([]forge.Pull, error) { return hub.OpenPulls(ctx) }),
		latest: sync.OnceValues(func() ([]forge.Pull, error) { return hub.LatestPulls(ctx) }),
	}
}

// isOwnPull reports whether a wavedeck opened the pull request for the issue. One from a colleague's fork does not count,
// because this run may not be able to push there.
func (l *issueList) isOwnPull(ctx context.Context, id string, pull forge.Pull) (bool, error) {
	hub := l.options.project.Forge
	switch {
	case !land.IsOurs(pull) || !l.tracker.IsClosedBy(id, pull.Body):
		return false, nil
	case pull.Open && !hub.IsAt(pull.From.RemoteURL):
		return hub.IsSelf(ctx, pull.Author)
	}
	return forge.TrustsMarksOf(ctx, hub, pull.Author)
}

// ownOpenPull returns the open pull request that a wavedeck opened for the issue, or nil.
func (l *issueList) ownOpenPull(ctx context.Context, id string, pulls pullLists) (*forge.Pull, error) {
	open, err := pulls.open()
	for _, pull := range open {
		if isOwn, err := l.isOwnPull(ctx, id, pull); err != nil || isOwn {
			return &pull, err
		}
	}
	return nil, err
}

// lastPull returns the issue's own open pull request, or else the one that was closed last, or nil. Those of the workers count
// whatever their descriptions say by now. A forge takes a while to link a pull request, so the latest are looked at too.
func (l *issueList) lastPull(ctx context.Context, id string, pulls pullLists, workers []*ledger.Worker) (last *forge.Pull, err error) {
	if last, err = l.ownOpenPull(ctx, id, pulls); err != nil || last != nil {
		return last, err
	}
	all, err := pulls.latest()
	if err != nil {
		return nil, err
	}
	linked, err := l.tracker.LinkedPulls(ctx, id)
	if err != nil && !errors.Is(err, forge.ErrNotFound) {
		return nil, err
	}
	known := worker.PullNumbers(ledger.FactsOf(workers))
	for _, number := range slices.Concat(linked, known) {
		if slices.ContainsFunc(all, func(p forge.Pull) bool { return p.Number == number }) {
			continue
		}
		if pull, err := l.options.project.Forge.Pull(ctx, number); err == nil {
			all = append(slices.Clip(all), pull)
		} else if !errors.Is(err, forge.ErrNotFound) {
			return nil, err
		}
	}
	for _, pull := range all {
		isOwn, err := l.isOwnPull(ctx, id, pull)
		if err != nil {
			return nil, err
		}
		pull.ClosedAt = cmp.Or(pull.ClosedAt, pull.UpdatedAt)
		if (isOwn || slices.Contains(known, pull.Number)) && (last == nil || !last.Open && (pull.Open || pull.ClosedAt.After(last.ClosedAt))) {
			last = &pull
		}
	}
	return last, nil
}

// chooseCourse reads the past of an issue whose workers, if it has had any here, are all over.
func (l *issueList) chooseCourse(ctx context.Context, issue *watchedIssue, pulls pullLists, workers []*ledger.Worker) (err error) {
	if issue.pull, err = l.lastPull(ctx, issue.id, pulls, workers); err != nil {
		return err
	}
	var past decide.Past
	if issue.pull != nil {
		past.Pull, past.ClosedAt = land.StateOf(*issue.pull), issue.pull.ClosedAt
	}
	for _, w := range workers {
		if at := w.EndedHereAt(); at.After(past.EndedAt) {
			past.EndedAt = at
		}
	}
	if notice := issue.thread.Unanswered(); notice != nil {
		past.AskedAt = notice.CreatedAt
	}
	if l.options.Again && !l.hasBegun && len(workers) == 0 && past.Pull != worker.PullOpen {
		past = decide.Past{}
	}
	if course := past.Course(); course != decide.Begin && course != decide.LookAfter {
		if err := l.readRequests(ctx, issue.id, &past); err != nil {
			return err
		}
	}
	issue.course = past.Course()
	issue.brief.HasPull = issue.course == decide.LookAfter
	issue.brief.HasPlan = issue.thread.HasApprovedPlan(cmp.Or(past.ClosedAt, past.EndedAt))
	if issue.course == decide.Begin && issue.pull != nil {
		return l.addPast(ctx, issue)
	}
	return nil
}

// addPast tells a new worker how the last pull request for its issue ended, and the latest that writers said there.
func (l *issueList) addPast(ctx context.Context, issue *watchedIssue) error {
	remarks, err := l.options.project.Forge.Remarks(ctx, issue.pull.Number)
	var said []briefs.PastRemark
	room := 16 << 10
	for _, r := range slices.Backward(remarks) {
		if r.ByWriter && !forge.IsMarked(r.Body) && strings.TrimSpace(r.Body) != "" && len(r.Body) <= room {
			said, room = append(said, briefs.PastRemark{Author: r.Author, Path: r.Path, Body: r.Body}), room-len(r.Body)
		}
	}
	slices.Reverse(said)
	issue.brief = issue.brief.WithPast(issue.pull.Ref(), land.StateOf(*issue.pull) == worker.PullMerged, said)
	return err
}

// readRequests adds to the past when people last did something by which they ask for the issue again.
func (l *issueList) readRequests(ctx context.Context, id string, past *decide.Past) error {
	events, err := l.tracker.IssueEvents(ctx, id)
	for _, event := range events {
		if event.Reopens {
			past.ReopenedAt = event.At
		}
		switch byWriter, err := l.tracker.CanWrite(ctx, event.By); {
		case err != nil:
			return err
		case !byWriter:
		case event.Reopens:
			past.WriterReopenedAt = event.At
		case event.Adds(l.options.Label):
			past.LabelledAt = event.At
		case event.Label == "" && event.At.After(past.EditedAt):
			past.EditedAt = event.At
		}
	}
	return err
}

// isOver reports whether an issue's workers, which are not pruned, have nothing more to do for it.
func isOver(workers []*ledger.Worker) bool {
	hasLanded := slices.ContainsFunc(workers, func(w *ledger.Worker) bool { return w.State() == worker.Landed && !w.FollowsCarriedPull() })
	return hasLanded || !slices.ContainsFunc(workers, func(w *ledger.Worker) bool { return w.Spec.Subject == 0 && !w.IsNeedless() })
}

// makeRoom prunes an issue's old workers, which have the name that its new one needs. It reports false if one has to stay.
func (l *issueList) makeRoom(ctx context.Context, a *app.App, old []*ledger.Worker) (bool, error) {
	for _, w := range old {
		if w.Spec.Subject != 0 {
			continue // it goes with its work
		}
		if w.IsNeedless() {
			if err := a.StopAsNeedless(ctx, w); err != nil {
				return false, err
			}
		}
		if err := a.Do(ctx, decide.Job{Action: decide.Prune, Worker: &w.Facts}, l.options.Policy, l.options.project); err != nil {
			return false, err
		}
	}
	return !slices.ContainsFunc(panes.Reload(old), func(w *ledger.Worker) bool { return !w.Pruned() }), nil
}

// catchUp finds out what has become of an issue that has workers here, while the run did not have the claim on it. If another run has
// proposed its own work, those workers are stopped, or else one that has not begun is given that.
func (l *issueList) catchUp(ctx context.Context, a *app.App, issue *watchedIssue, found forge.Issue, pulls pullLists, workers []*ledger.Worker) error {
	for _, w := range workers {
		if w.PullURL() != "" {
			return land.Syncer{Repo: a.Repo, Forge: l.options.project.Forge}.SyncState(ctx, w)
		}
	}
	pull, err := l.lastPull(ctx, issue.id, pulls, nil)
	if err != nil || pull == nil || !pull.Open && pull.ClosedAt.Before(workers[0].CreatedAt) {
		return err
	}
	if slices.ContainsFunc(workers, func(w *ledger.Worker) bool { return w.Pushed.HasPushedTo(pull.From.Name) || w.CarriedBranch() != nil }) {
		return nil // it was killed before it could record that pull request
	}
	if w := workers[0]; pull.Open && l.options.opensPulls() && !w.HasBegun() && !w.InGroup() {
		if err := l.read(ctx, issue, found); err != nil {
			return err
		}
		issue.pull = pull
		return l.takeOver(ctx, a, issue, w)
	}
	a.Notify.Progressf("stopping %s: another run has opened pull request %s", describe.Names(workers), pull.Ref())
	return a.StopAsNeedless(ctx, workers...)
}

// takeOver gives a worker the issue's open pull request. The worker starts at once if the issue says something that no worker has
// heard. The status lists what they have. Without that list, any reply since the last push counts.
func (l *issueList) takeOver(ctx context.Context, a *app.App, issue *watchedIssue, w *ledger.Worker) error {
	settled := forge.SettledIn(issue.thread.Status.Body)
	news, _ := issue.brief.News(nil)
	needsWork := len(settled) > 0 && slices.ContainsFunc(news, func(part briefs.IssuePart) bool { return !part.IsSettled(settled) })
	if len(settled) == 0 && len(issue.thread.Replies) > 0 {
		pushedAt, err := l.options.project.Forge.PushedAt(ctx, *issue.pull)
		if err != nil {
			return err
		}
		needsWork = slices.ContainsFunc(issue.thread.Replies, func(r forge.Reply) bool { return !r.Waits && !r.UpdatedAt.Before(pushedAt) })
	}
	w, err := w.Update(ctx, func(e ledger.Edit) error {
		e.Issue.Label, e.Issue.Settled, e.Issue.NeedsWork = l.options.Label, settled, needsWork
		return nil
	})
	if err == nil {
		a.Notify.Progressf("%s: looking after its pull request %s", w.Name, issue.pull.Ref())
		_, err = land.TakeOver(ctx, a.Repo, l.options.project.Forge, w, *issue.pull)
	}
	return err
}
