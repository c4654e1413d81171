package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
)

// labelledIssues is the source of the open issues that have the run's label.
func labelledIssues(o Options) source {
	l := &issueList{options: o, tracker: o.project.Tracker, issues: map[string]*watchedIssue{}, wasEdited: map[int]bool{}}
	l.pullThreads = map[string]*watchedIssue{}
	return source{name: "issues", interval: o.Poll, isAlwaysWatched: true, take: l.take, forgetRefusals: l.forgetRefusals, finish: l.finish}
}

type issueList struct {
	options     Options
	tracker     forge.Tracker
	hasBegun    bool
	issues      map[string]*watchedIssue // by URL
	pulls       map[string]watchedPull   // by URL
	pullThreads map[string]*watchedIssue // by URL: the conversations of the pull requests that have workers of their own
	wasEdited   map[int]bool             // by worker; see isEditedSince
	canWrite    *bool                    // nil until the forge has been asked
	expiredAt   time.Time
}

// A watchedIssue is what a run remembers of an issue, so that a quiet one costs no call. A new run reads it all again.
type watchedIssue struct {
	id         string
	thread     forge.Thread
	brief      briefs.Issue
	readAt     time.Time
	isListed   bool
	isWanted   bool // the run should have the claim on it
	isCaughtUp bool // the run knows what others have done before it got that claim

	// These are for an issue that has no worker, and hold until it is read again.
	course  decide.Course
	pull    *forge.Pull // the last that a wavedeck opened for it
	skipped string      // why, as last told
	keptAt  time.Time   // when an old worker could not be pruned

	workers     []*ledger.Worker // those that work on it, without their reviews
	obstacle    forge.Obstacle
	isSpokenFor bool   // by the wavedeck whose pull request is the obstacle
	isWithheld  bool   // an outsider's words wait
	refused     string // the digest of a text that pre-flight refused

	status, noticeKey string // as last posted
}

func (l *issueList) watch(id, url string) *watchedIssue {
	if l.issues[url] == nil {
		l.issues[url] = &watchedIssue{id: id}
	}
	return l.issues[url]
}

// read reads the rest of an issue, if that may have changed.
func (l *issueList) read(ctx context.Context, issue *watchedIssue, found forge.Issue) error {
	if issue.isAsRead(found) {
		return nil
	}
	readAt := time.Now()
	thread, err := forge.ReadThread(ctx, l.tracker, found, l.options.Label)
	if err == nil {
		issue.thread, issue.brief, issue.readAt, issue.course = thread, app.BriefOf(thread), readAt, ""
	}
	return err
}

// isAsRead distrusts a reading that was made just after a change, because a forge's times may be whole seconds.
func (issue *watchedIssue) isAsRead(found forge.Issue) bool {
	return reflect.DeepEqual(issue.thread.Issue, found) && issue.readAt.Sub(found.UpdatedAt).Abs() > 2*time.Second
}

func (issue *watchedIssue) isDone() bool {
	return issue.course == decide.LeaveDone || issue.course == decide.LeaveMerged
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
	for _, issue := range l.issues {
		issue.isListed = false
	}
	for _, found := range open { // before any call, since the run's end may cut this poll short, and finish goes by it
		l.watch(found.ID, found.URL).isListed = true
	}
	if err := l.claimWanted(ctx, a, open, bySource, takesNew); err != nil {
		return nil, err
	}
	pulls := newPullLists(ctx, l.options.project.Forge)
	var workers []*ledger.Worker
	var unworked []*watchedIssue
	var passing error // it is tried again at the next poll, and must not keep the run from beginning
	for _, found := range open {
		issue := l.issues[found.URL]
		if found.IsConfidential { // any workers stay in bySource, and so are stopped
			issue.obstacle, issue.isSpokenFor = forge.Obstacle{Why: forge.Confidential}, false
			issue.tellOfSkip(a, forge.Confidential)
			continue
		}
		own, isFree, err := l.visit(ctx, a, issue, found, bySource[found.URL], pulls, takesNew && len(unworked) < briefs.MaxWave)
		delete(bySource, found.URL)
		if workers = append(workers, own...); land.StopsSync(err) {
			return workers, err
		}
		if passing = cmp.Or(err, passing); isFree && err == nil {
			unworked = append(unworked, issue)
		}
	}
	if l.options.opensPulls() {
		own, err := l.takePulls(ctx, a, pulls, bySource, takesNew)
		if workers = append(workers, own...); l.endsPoll(err) {
			return workers, err
		}
		passing = errors.Join(passing, err)
	}
	if l.options.Watch {
		workers = append(workers, l.leftToPrune(a, bySource)...)
		passing = errors.Join(passing, l.expire(ctx, a))
	}
	passing = errors.Join(passing, l.stopWithdrawn(ctx, a, bySource))
	created, err := l.dispatch(ctx, a, unworked)
	l.hasBegun = true
	if isFirst {
		if len(open)+len(l.pulls) == 0 {
			a.Notify.Warnf("no open issue has the label %q", l.options.Label)
		}
		a.Notify.WarnOf(passing)
		return append(workers, created...), err
	}
	if !takesNew {
		workers = nil
	}
	return append(workers, created...), errors.Join(passing, err, l.post(ctx, a), l.releaseUnwanted(ctx, a))
}

// endsPoll reports whether the rest of a poll would meet the same error. Without approval a run does not begin.
func (l *issueList) endsPoll(err error) bool {
	return land.StopsSync(err) || !l.hasBegun && (errors.Is(err, app.ErrUnapproved) || errors.Is(err, notice.ErrDeclined))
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
		workers = append(slices.DeleteFunc(pruned, (*ledger.Worker).LeavesIssueFree), workers...)
	}
	bySource := map[string][]*ledger.Worker{}
	for _, w := range workers {
		if w.Spec.IsFromIssue() {
			bySource[w.Spec.Source] = append(bySource[w.Spec.Source], w)
		}
	}
	return bySource, err
}

// visit attends to one issue, given all its workers so far. It returns those that are the run's, and reports whether it needs a new one.
func (l *issueList) visit(
	ctx context.Context, a *app.App, issue *watchedIssue, found forge.Issue, past []*ledger.Worker, pulls pullLists, mayTake bool,
) (own []*ledger.Worker, isFree bool, err error) {
	all, isOthers := ownOf(a, past)
	switch {
	case isOver(all) || !issue.isWanted:
	case !l.options.claims.has(found.URL):
		issue.workers = nil
		return nil, false, stopForNow(ctx, a, all, worker.ClaimedElsewhere)
	case !issue.isCaughtUp:
		if err := l.catchUp(ctx, a, issue, found, pulls, all); err != nil {
			return nil, false, err
		}
		issue.isCaughtUp, past = true, panes.Reload(past)
		all, _ = ownOf(a, past)
	}
	if slices.ContainsFunc(all, func(w *ledger.Worker) bool { return w.Spec.Subject == 0 && !w.IsNeedless() }) {
		own, err = l.follow(ctx, a, issue, found, all, pulls)
	} else {
		// The run may have yet to say how the work has ended.
		issue.workers = slices.DeleteFunc(panes.Reload(issue.workers), func(w *ledger.Worker) bool {
			return w.State() != worker.Landed && !w.IsNeedless()
		})
	}
	if err != nil || !isOver(all) || isOthers || !mayTake {
		return own, false, err
	}
	if isFree, err = l.triage(ctx, a, issue, found, past, pulls); !isFree || len(all) == 0 {
		return own, isFree, err
	}
	const pollsAfterKeeping = 20
	if time.Since(issue.keptAt) < pollsAfterKeeping*l.options.Poll {
		return own, false, nil
	}
	if isFree, err = l.makeRoom(ctx, a, all); !isFree {
		issue.keptAt = time.Now()
	}
	return own, isFree, err
}

// ownOf returns the caller's workers that are not pruned, and reports whether someone else has one.
func ownOf(a *app.App, workers []*ledger.Worker) (own []*ledger.Worker, isOthers bool) {
	for _, w := range workers {
		if !w.Pruned() && w.ChildOf(a.Caller) {
			own = append(own, w)
		} else if !w.Pruned() {
			isOthers = true
		}
	}
	return own, isOthers
}

func (issue *watchedIssue) tellOfSkip(a *app.App, why string) {
	if why != "" && why != issue.skipped {
		a.Notify.Progressf("skipping issue %s: %s", issue.id, why)
	}
	issue.skipped = why
}

// findObstacle sets what is in the way of work on an issue. It returns the open pull request that a wavedeck opened for the
// issue, if any. That is in the way only of a run that cannot look after it.
func (l *issueList) findObstacle(ctx context.Context, issue *watchedIssue, found forge.Issue, pulls pullLists) (own *forge.Pull, err error) {
	issue.obstacle, err = forge.ObstacleTo(ctx, l.tracker, found, func() (others []forge.Pull, err error) {
		if own, err = l.ownOpenPull(ctx, issue.id, pulls); err != nil || own != nil && l.options.opensPulls() {
			return nil, err
		}
		return pulls.open()
	})
	issue.isSpokenFor = own != nil && !l.options.opensPulls()
	if pull := issue.obstacle.Pull; err == nil && own == nil && pull != nil && land.IsOurs(*pull) {
		issue.isSpokenFor, err = forge.TrustsMarksOf(ctx, l.tracker, pull.Author)
	}
	return own, err
}

// triage reports whether an issue needs a new worker, and reads it if so. Otherwise it says why not, once.
func (l *issueList) triage(
	ctx context.Context, a *app.App, issue *watchedIssue, found forge.Issue, past []*ledger.Worker, pulls pullLists,
) (isFree bool, err error) {
	if issue.isDone() && issue.isAsRead(found) {
		return false, nil
	}
	own, err := l.findObstacle(ctx, issue, found, pulls)
	switch {
	case err != nil:
		return false, err
	case issue.obstacle.Why != "" && len(past) > 0:
		issue.obstacle = forge.Obstacle{} // its status says how its work ended
		return false, nil
	case issue.obstacle.Why != "":
		issue.course = ""
		issue.tellOfSkip(a, issue.obstacle.Why)
		return false, nil
	case !l.options.claims.has(found.URL):
		issue.course = ""
		issue.tellOfSkip(a, worker.ClaimedElsewhere)
		return false, nil
	}
	if err := l.read(ctx, issue, found); err != nil || issue.refused == digestOf(issue.brief) {
		return err == nil, err
	}
	if isLeft := issue.course == decide.LeaveRejected || issue.course == decide.AwaitReply; !isLeft || own != nil {
		if err := l.chooseCourse(ctx, issue, pulls, past); err != nil {
			return false, err
		}
	}
	switch issue.course {
	case decide.LeaveRejected:
		issue.tellOfSkip(a, describe.Rejected(issue.pull.Ref()))
	case decide.AwaitReply:
		issue.tellOfSkip(a, "what wavedeck last asked there has had no reply")
	case decide.LeaveMerged:
		if len(past) == 0 {
			issue.tellOfSkip(a, "its pull request "+issue.pull.Ref()+" is merged")
		}
	}
	return issue.course == decide.Begin || issue.course == decide.LookAfter && l.options.opensPulls(), nil
}

func digestOf(issue briefs.Issue) string { return worker.DigestOf(fmt.Sprint(issue.Parts)) }

// isHeldBack reports whether an issue's workers were stopped before they began.
func isHeldBack(workers []*ledger.Worker) bool {
	return slices.ContainsFunc(workers, isWithdrawn) && !slices.ContainsFunc(workers, (*ledger.Worker).HasBegun)
}

// follow tells an issue's workers how it stands, and returns those that are the run's.
func (l *issueList) follow(
	ctx context.Context, a *app.App, issue *watchedIssue, found forge.Issue, all []*ledger.Worker, pulls pullLists,
) (own []*ledger.Worker, err error) {
	if issue.obstacle = (forge.Obstacle{}); isHeldBack(all) {
		_, err = l.findObstacle(ctx, issue, found, pulls)
		issue.tellOfSkip(a, issue.obstacle.Why)
	}
	if err != nil || issue.obstacle.Why != "" {
		return all, err
	}
	if err := l.read(ctx, issue, found); err != nil {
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
	o.Paths, o.Again, o.Label = nil, true, l.options.Label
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
	for _, issue := range unworked {
		issue.workers = nil
	}
	workers = slices.DeleteFunc(workers, func(w *ledger.Worker) bool {
		issue := l.issues[w.Spec.Source]
		if issue == nil || !w.WorksOnIssue() {
			return false
		}
		if issue.course == decide.LookAfter {
			if takeErr := l.takeOver(ctx, a, issue, w); takeErr != nil {
				issue.isCaughtUp, err = false, cmp.Or(err, takeErr)
				return true // the next poll tries again
			}
		}
		_, noteErr := a.NoteIssue(ctx, w, issue.brief, l.options.Label)
		issue.workers, issue.isCaughtUp, err = append(issue.workers, w), true, cmp.Or(err, noteErr)
		return false
	})
	return workers, err
}
