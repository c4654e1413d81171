package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
)

// labelledIssues is the source of the open issues that have the run's label.
func labelledIssues(o Options) source {
	l := &issueList{options: o, tracker: o.project.Tracker, issues: map[string]*watchedIssue{}, wasEdited: map[int]bool{}}
	return source{name: "issues", interval: o.Poll, isAlwaysWatched: true, take: l.take, forgetRefusals: l.forgetRefusals, finish: l.finish}
}

type issueList struct {
	options   Options
	tracker   forge.Tracker
	hasBegun  bool
	issues    map[string]*watchedIssue // by URL
	wasEdited map[int]bool             // by worker; see isEditedSince
	mayPost   *bool                    // nil until the forge has been asked
	expiredAt time.Time
}

// A watchedIssue is what a run remembers of an issue, so that a quiet one costs no call. A new run reads it all again.
type watchedIssue struct {
	id       string
	thread   forge.Thread
	brief    briefs.Issue
	readAt   time.Time
	isListed bool

	workers    []*ledger.Worker // those that work on it, without their reviews
	obstacle   forge.Obstacle
	isWithheld bool   // an outsider's words wait
	refused    string // the digest of a text that pre-flight refused

	status, noticeKey string // as last posted
}

func (l *issueList) watch(id, url string) *watchedIssue {
	if l.issues[url] == nil {
		l.issues[url] = &watchedIssue{id: id}
	}
	return l.issues[url]
}

// read reads the rest of an issue, if that may have changed. A forge's times may be whole seconds, so a reading that was
// made just after a change is made again.
func (l *issueList) read(ctx context.Context, issue *watchedIssue, found forge.Issue) error {
	if reflect.DeepEqual(issue.thread.Issue, found) && issue.readAt.Sub(found.UpdatedAt).Abs() > 2*time.Second {
		return nil
	}
	readAt := time.Now()
	thread, err := forge.ReadThread(ctx, l.tracker, found, l.options.Label)
	if err == nil {
		issue.thread, issue.brief, issue.readAt = thread, app.BriefOf(thread), readAt
	}
	return err
}

func (l *issueList) take(ctx context.Context, a *app.App) ([]*ledger.Worker, error) {
	open, err := l.tracker.OpenIssues(ctx, l.options.Label)
	if err != nil {
		return nil, err
	}
	bySource, err := l.workersOf(a, open)
	if err != nil {
		return nil, err
	}
	isFirst, takesNew := !l.hasBegun, !l.hasBegun || l.options.Watch
	if isFirst && len(open) == 0 {
		a.Notify.Warnf("no open issue has the label %q", l.options.Label)
	}
	for _, issue := range l.issues {
		issue.isListed = false
	}
	for _, found := range open { // before any call, since the run's end may cut this poll short, and finish goes by it
		l.watch(found.ID, found.URL).isListed = true
	}
	openPulls := sync.OnceValues(func() ([]forge.Pull, error) { return l.options.project.Forge.OpenPulls(ctx) })
	var workers []*ledger.Worker
	var unworked []*watchedIssue
	var passing error // it is tried again at the next poll, and must not keep the run from beginning
	for _, found := range open {
		issue, all := l.issues[found.URL], bySource[found.URL]
		isWorked := len(all) > 0
		if all = slices.DeleteFunc(all, func(w *ledger.Worker) bool { return w.Pruned() || !w.ChildOf(a.Caller) }); len(all) == 0 {
			// The run may have yet to say that the work has landed.
			issue.workers = slices.DeleteFunc(panes.Reload(issue.workers), func(w *ledger.Worker) bool { return w.State() != worker.Landed })
		}
		delete(bySource, found.URL)
		if len(all) > 0 {
			own, err := l.follow(ctx, a, issue, found, all, openPulls)
			if workers = append(workers, own...); land.StopsSync(err) {
				return workers, err
			}
			passing = cmp.Or(err, passing)
		} else if !isWorked && takesNew && len(unworked) < briefs.MaxWave {
			isFree, err := l.triage(ctx, a, issue, found, openPulls)
			if err != nil {
				return workers, err
			} else if isFree {
				unworked = append(unworked, issue)
			}
		}
	}
	if l.options.Watch {
		workers = append(workers, l.leftToPrune(a, bySource)...)
		passing = errors.Join(passing, l.expire(ctx, a))
	}
	passing = errors.Join(passing, l.stopWithdrawn(ctx, a, bySource))
	created, err := l.dispatch(ctx, a, unworked)
	l.hasBegun = true
	if isFirst {
		a.Notify.WarnOf(passing)
		return append(workers, created...), err
	}
	if !takesNew {
		workers = nil
	}
	return append(workers, created...), errors.Join(passing, err, l.speak(ctx, a))
}

// workersOf reads the workers that are not pruned, and the pruned ones of the issues, by their issue's URL.
func (l *issueList) workersOf(a *app.App, issues []forge.Issue) (map[string][]*ledger.Worker, error) {
	workers, err := a.Ledger.ListUnpruned()
	if err == nil && (!l.options.Again || l.hasBegun) {
		var keys []string
		for _, issue := range issues {
			keys = append(keys, ledger.SourceKey(issue.URL))
		}
		var pruned []*ledger.Worker
		pruned, err = a.Ledger.ListPruned(keys...)
		workers = append(slices.DeleteFunc(pruned, leavesIssueFree), workers...)
	}
	bySource := map[string][]*ledger.Worker{}
	for _, w := range workers {
		if w.Spec.IsFromIssue() {
			bySource[w.Spec.Source] = append(bySource[w.Spec.Source], w)
		}
	}
	return bySource, err
}

// triage reports whether work on an issue may begin, and reads it if so. Otherwise it says why not, once.
func (l *issueList) triage(
	ctx context.Context, a *app.App, issue *watchedIssue, found forge.Issue, openPulls func() ([]forge.Pull, error),
) (isFree bool, err error) {
	obstacle, err := forge.ObstacleTo(ctx, l.tracker, found, openPulls)
	if err != nil {
		return false, err
	}
	if obstacle.Why != "" && obstacle.Why != issue.obstacle.Why {
		a.Notify.Progressf("skipping issue %s: %s", found.ID, obstacle.Why)
	}
	if issue.obstacle = obstacle; obstacle.Why != "" {
		return false, nil
	}
	return true, l.read(ctx, issue, found)
}

// follow tells an issue's workers how it stands, and returns those that are the run's.
func (l *issueList) follow(
	ctx context.Context, a *app.App, issue *watchedIssue, found forge.Issue, all []*ledger.Worker, openPulls func() ([]forge.Pull, error),
) (own []*ledger.Worker, err error) {
	isFree := true
	if slices.ContainsFunc(all, isWithdrawn) && !slices.ContainsFunc(all, (*ledger.Worker).HasBegun) {
		isFree, err = l.triage(ctx, a, issue, found, openPulls)
	} else {
		issue.obstacle, err = forge.Obstacle{}, l.read(ctx, issue, found)
	}
	if err != nil || !isFree {
		return all, err
	}
	wasWithheld := issue.isWithheld
	issue.workers, issue.isWithheld = nil, false
	for _, w := range all {
		if isWithdrawn(w) {
			a.Notify.WarnOf(takeBack(ctx, a, w))
			w = w.Load()
		}
		if w.ReservesScope() {
			label := l.options.Label
			if found.HasLabel(w.Issue.Label) { // an issue with the labels of two runs stays the first one's
				label = w.Issue.Label
			}
			noted, noteErr := a.NoteIssue(ctx, w, issue.brief, label)
			w, err = cmp.Or(noted, w), errors.Join(err, noteErr)
		}
		if l.isEditedSince(a, w, issue.brief) {
			continue
		}
		if own = append(own, w); w.WorksOnIssue() {
			_, withheld := issue.brief.News(w.Issue.Heard)
			issue.workers = append(issue.workers, w)
			issue.isWithheld = issue.isWithheld || len(withheld) > 0 && w.ReservesScope()
		}
	}
	if issue.isWithheld && !wasWithheld {
		a.Notify.Warnf("issue %s has a comment or an edit by its author, who cannot write to the repository; "+
			"its worker gets that after a writer's reply or a new label: %s", found.ID, found.URL)
	}
	return own, err
}

// isEditedSince reports whether --yes does not cover an outsider's issue, because it was edited between the making of its
// worker and this run. The person may have read either text. An edit during the run comes after their approval.
func (l *issueList) isEditedSince(a *app.App, w *ledger.Worker, now briefs.Issue) bool {
	isUnapproved := w.Spec.ForOutsider && w.Spec.NeedsHuman() && w.State() == worker.Waiting
	if !l.hasBegun && l.options.Yes && isUnapproved && !now.Parts[0].IsHeard(w.Issue.Heard) {
		l.wasEdited[w.Number] = true
		a.Notify.Warnf("skipping issue %s: it was edited after its worker was made; to take it as it is now, add its label again", now.ID)
	}
	return isUnapproved && l.wasEdited[w.Number]
}

// dispatch creates the issues' workers. An issue that is refused, as for its size, does not keep back the others.
func (l *issueList) dispatch(ctx context.Context, a *app.App, unworked []*watchedIssue) ([]*ledger.Worker, error) {
	o := l.options.dispatchOptions()
	o.Paths, o.Again = nil, true
	digestOf := func(issue briefs.Issue) string { return worker.DigestOf(fmt.Sprint(issue.Parts)) }
	for _, issue := range unworked {
		if issue.refused == digestOf(issue.brief) {
			issue.obstacle.Why = "it cannot be made into a brief; the run's log says why"
			continue
		}
		if issue.brief.NeedsHuman {
			a.Notify.Warnf("issue %s is by %q, who cannot write to the repository; read it before you approve it: %s",
				issue.id, issue.thread.Author, issue.thread.URL)
		}
		o.Issues = append(o.Issues, issue.brief)
	}
	if len(o.Issues) == 0 {
		return nil, nil
	}
	workers, err := a.Dispatch(ctx, o)
	if refused, isRefusal := errors.AsType[*briefs.PreflightError](err); isRefusal {
		rest := slices.DeleteFunc(slices.Clone(o.Issues), func(i briefs.Issue) bool { return refused.Names(i.URL) })
		if len(rest) == len(o.Issues) || (len(rest) == 0 && !l.hasBegun) {
			return workers, err
		}
		a.Notify.Warnf("%s", apperr.Text(err))
		for _, issue := range o.Issues {
			if refused.Names(issue.URL) {
				l.issues[issue.URL].refused = digestOf(issue)
			}
		}
		if o.Issues = rest; len(rest) == 0 {
			return nil, nil
		}
		workers, err = a.Dispatch(ctx, o)
	}
	for _, w := range workers {
		if issue := l.issues[w.Spec.Source]; issue != nil && w.WorksOnIssue() {
			_, noteErr := a.NoteIssue(ctx, w, issue.brief, l.options.Label)
			issue.workers, err = append(issue.workers, w), cmp.Or(err, noteErr)
		}
	}
	return workers, err
}
