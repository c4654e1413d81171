package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/changes"
)

// post says on each issue how its work stands, where that has changed.
func (l *issueList) post(ctx context.Context, a *app.App) error {
	// GitHub lets a login create 80 comments and pull requests a minute, and 500 an hour. The rest wait for a later poll.
	const mostWrites, mostQueued = 20, 2
	return errors.Join(l.postOnIssues(ctx, a, mostWrites, mostQueued), l.postOnPulls(ctx, a))
}

// finish says what is left to say when the run ends.
func (l *issueList) finish(ctx context.Context, a *app.App) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	a.Notify.WarnOf(errors.Join(l.postOnIssues(ctx, a, math.MaxInt, 0), l.postOnPulls(ctx, a)))
}

func (l *issueList) postOnIssues(ctx context.Context, a *app.App, writes, queued int) error {
	maps.DeleteFunc(l.issues, func(_ string, issue *watchedIssue) bool { return !issue.isListed && len(issue.workers) == 0 })
	if len(l.issues) == 0 {
		return nil
	}
	if may, err := l.mayPost(ctx, a); err != nil || !may {
		maps.DeleteFunc(l.issues, func(_ string, issue *watchedIssue) bool { return !issue.isListed })
		return err
	}
	type turn struct {
		url   string
		issue *watchedIssue
		words describe.IssueWords
	}
	var notices, statuses []turn
	reasons := l.options.reasons()
	for _, url := range slices.Sorted(maps.Keys(l.issues)) {
		issue := l.issues[url]
		switch words := issue.words(a, reasons); {
		case words.NoticeKey != "" && words.NoticeKey != issue.noticeKey:
			notices = append(notices, turn{url, issue, words})
		case words.Status == "" || words.Status == issue.status || issue.shows(words.Status):
			if !issue.isListed {
				delete(l.issues, url)
			}
		case !words.IsQueued:
			statuses = append(statuses, turn{url, issue, words})
		case queued > 0:
			statuses, queued = append(statuses, turn{url, issue, words}), queued-1
		}
	}
	turns := append(notices, statuses...)
	if len(turns) == 0 {
		return nil
	}
	var unclaimed []string // they are claimed just for this
	for _, t := range turns {
		if !t.issue.isListed || !t.issue.isWanted {
			unclaimed = append(unclaimed, t.url)
		}
	}
	if _, err := l.options.claims.take(ctx, a, unclaimed); err != nil {
		return err
	}
	if err := l.options.claims.confirm(ctx, a); err != nil {
		return err
	}
	turns = slices.DeleteFunc(turns, func(t turn) bool { return !l.options.claims.has(t.url) })
	for _, t := range turns[:min(len(turns), writes)] {
		err := l.say(ctx, a, t.issue, t.words)
		if forge.MayPass(err) || ctx.Err() != nil {
			return err
		}
		if err != nil { // such as a locked conversation, which asking again would not open
			a.Notify.Warnf("cannot comment on issue %s: %s", t.issue.id, apperr.Line(err))
			if _, lostLogin := l.tracker.MayComment(ctx); lostLogin != nil {
				return lostLogin
			}
		}
		t.issue.status, t.issue.noticeKey = t.words.Status, t.words.NoticeKey
	}
	return nil
}

// mayPost reports whether the run may post on issues.
func (l *issueList) mayPost(ctx context.Context, a *app.App) (bool, error) {
	s, err := a.Settings()
	if err != nil || s.NoComments {
		return false, err
	}
	if l.canWrite == nil {
		may, err := l.tracker.MayComment(ctx)
		if err != nil {
			return false, err
		}
		if l.canWrite = &may; !may {
			a.Notify.Progressf("your login cannot write to the repository, so nothing is posted on its issues")
		}
	}
	return *l.canWrite, nil
}

// words returns what there is to say on the issue. The status is empty if there is nothing.
func (issue *watchedIssue) words(a *app.App, reasons map[int]decide.Reason) describe.IssueWords {
	switch {
	case issue.obstacle.Why != "" && issue.isSpokenFor:
		return describe.IssueWords{}
	case !issue.isListed:
	case issue.obstacle.Why != "":
		return describe.LeftAlone(issue.obstacle.Why)
	case issue.course == decide.LeaveRejected:
		return describe.LeftAlone(describe.Rejected(issue.pull.Ref()))
	case issue.course == decide.LeaveMerged:
		return describe.Merged(issue.pull.URL)
	}
	if len(issue.workers) == 0 {
		return describe.IssueWords{}
	}
	workers := panes.Reload(issue.workers)
	outline := func(w *worker.Facts) string { return fmt.Sprint(describe.Standing(w), w.Progress(), w.Issue.HasNews) }
	for _, w := range workers {
		if r, waits := reasons[w.Number]; waits && outline(r.Worker) != outline(&w.Facts) {
			delete(reasons, w.Number) // the loop has yet to see the change
		}
	}
	words := describe.OnIssue(a.Ledger, ledger.FactsOf(workers), reasons)
	if issue.isWithheld && issue.isListed && words.Status != "" {
		words.Status += "\n\n" + describe.IssueWithheld
	}
	if words.Settled != "" {
		words.Status += "\n\n" + words.Settled
	}
	return words
}

func statusPost(status string) forge.Post {
	return forge.NewPost(forge.StatusKey, nil, forge.Own(status))
}

// shows reports whether an issue had this status when it was read, and has been given no other since.
func (issue *watchedIssue) shows(status string) bool {
	return issue.status == "" && issue.thread.Status.Body == string(statusPost(status).Body)
}

// say posts the status and any notice. Only the marks on the forge say whether they are there already.
func (l *issueList) say(ctx context.Context, a *app.App, issue *watchedIssue, words describe.IssueWords) error {
	comments, err := l.tracker.IssueComments(ctx, issue.id)
	if err != nil {
		return err
	}
	add := func(body secret.Masked) error {
		defer crashpoint.Hit("comment")
		// A request that the run's end cut off could take effect after finish had looked for it.
		return l.tracker.AddComment(context.WithoutCancel(ctx), issue.id, body)
	}
	status := statusPost(words.Status)
	old, err := forge.Posted(ctx, l.tracker, comments, forge.StatusKey)
	switch {
	case err != nil:
	case old == nil && issue.isListed:
		err = add(status.Body)
	case old != nil && !issue.isListed && strings.Contains(old.Body, describe.PullLead) && !strings.Contains(words.Status, describe.PullLead):
		// Another run has seen the issue to its end.
	case old != nil && old.Body != string(status.Body):
		err = l.tracker.EditComment(ctx, issue.id, *old, status.Body)
	}
	if words.NoticeKey == "" || forge.MayPass(err) {
		return err
	}
	notice, noticeErr := noticeOf(ctx, a, words)
	if noticeErr != nil {
		return apperr.Errorf("%w", noticeErr).WithKind(apperr.Retry)
	}
	return cmp.Or(notice.Once(ctx, l.tracker, comments, add), err)
}

func noticeOf(ctx context.Context, a *app.App, words describe.IssueWords, last ...forge.Paragraph) (forge.Post, error) {
	w, report := a.Ledger.WorkerOf(words.Worker), ""
	if words.HasReport {
		report, _ = w.ReportText(*w.Final()) // the note stands by itself
	}
	secrets, err := changes.KnownSecrets(ctx, a.Repo, w)
	return forge.NewPost(words.NoticeKey, secrets, append(words.NoticeWith(report), last...)...), err
}
