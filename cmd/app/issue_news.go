package app

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
)

// NoteIssue stores how a worker's issue stands, for the run that has this label. A worker that has not begun gets that
// in its brief. Any other is marked as having news, if there is some.
func (a *App) NoteIssue(ctx context.Context, w *ledger.Worker, issue briefs.Issue, label string) (*ledger.Worker, error) {
	if !w.WorksOnIssue() || isNoted(w, issue) && w.Issue.Label == label {
		return w, nil
	}
	return a.noteIssue(ctx, w, issue, label)
}

// isNoted spares a poll the lock of each worker whose issue has nothing new. Heard is nil until an issue is first noted.
func isNoted(w *ledger.Worker, issue briefs.Issue) bool {
	news, _ := issue.News(w.Issue.Heard)
	isNewlyApproved := w.Spec.AwaitsApproval && !issue.NeedsHuman && !w.HasBegun()
	return w.Issue.Heard != nil && w.Issue.HasNews == (len(news) > 0) && !isNewlyApproved
}

func (a *App) noteIssue(ctx context.Context, w *ledger.Worker, issue briefs.Issue, label string) (*ledger.Worker, error) {
	oldGoal := w.Goal()
	w, err := w.Update(ctx, func(e ledger.Edit) error {
		if e.Issue.Heard == nil {
			e.Issue.Heard = issue.HeardIn(e.Goal())
		}
		if news, _ := issue.News(e.Issue.Heard); e.OnlyWatchesPull() && len(news) > 0 {
			e.Issue.NeedsWork = true
		}
		if !e.HasBegun() {
			if err := refreshBrief(e, issue); err != nil {
				return err
			}
		}
		news, _ := issue.News(e.Issue.Heard)
		e.Issue.Label, e.Issue.HasNews = label, len(news) > 0
		return nil
	})
	if err != nil {
		return w, err
	}
	return w, a.refreshReview(ctx, w, oldGoal)
}

func refreshBrief(e ledger.Edit, issue briefs.Issue) error {
	heard, isNewlyApproved := e.Issue.Heard, e.Spec.AwaitsApproval && !issue.NeedsHuman
	if isNewlyApproved {
		heard = nil // the label approves what the page showed, and not what the brief had
	}
	goal, heard, ok := issue.Refresh(e.Goal(), heard)
	if !ok {
		return nil
	}
	if ok, err := replaceGoal(e, e.Goal(), goal); !ok || err != nil {
		return err
	}
	e.Issue.Heard = heard
	e.Spec.Title, e.Spec.GoalDigest = cmp.Or(issue.WorkerTitle(goal), e.Spec.Title), worker.DigestOf(goal)
	if isNewlyApproved {
		e.Spec.Approve()
	}
	return e.SaveGoal(goal)
}

// replaceGoal rewrites a brief that is still queued. It reports false if there is none with that goal.
func replaceGoal(e ledger.Edit, old, now string) (ok bool, err error) {
	if old == now || len(e.Queue) == 0 {
		return old == now, nil
	}
	brief, err := e.Text(e.Queue[0])
	if err != nil {
		return false, err
	}
	if brief, ok, err = briefs.WithGoal(brief, old, now); !ok || err != nil {
		return false, err
	}
	return true, e.ReplaceText(e.Queue[0], brief)
}

// refreshReview gives the work's goal and its approval to a review that has not begun.
func (a *App) refreshReview(ctx context.Context, work *ledger.Worker, oldGoal string) error {
	review := work.Pair().Review
	if review == nil || review.HasBegun() {
		return nil
	}
	_, err := a.Ledger.WorkerOf(review).Update(ctx, func(e ledger.Edit) error {
		if !work.Spec.AwaitsApproval {
			e.Spec.Approve()
		}
		_, err := replaceGoal(e, oldGoal, work.Goal())
		return err
	})
	return err
}

// approveIssue records that a person has approved the goal that an outsider's issue gave a worker. A run then needs
// to ask nobody, about its review either.
func (a *App) approveIssue(ctx context.Context, w *ledger.Worker) error {
	if !w.Spec.AwaitsApproval {
		return nil
	}
	approved, err := w.Update(ctx, func(e ledger.Edit) error {
		if e.Spec.GoalDigest != w.Spec.GoalDigest {
			return apperr.Errorf("the issue of worker %q has just changed", w.Name).WithKind(apperr.Retry).WithHint("run this again, to read it")
		}
		e.Spec.Approve()
		return nil
	})
	if err != nil {
		return err
	}
	return a.refreshReview(ctx, approved, approved.Goal())
}

// Withdraw stops the workers of an issue that is no longer wanted, and records why, as a clause.
func (a *App) Withdraw(ctx context.Context, why string, workers ...*ledger.Worker) error {
	for _, w := range workers {
		_, err := w.Update(ctx, func(e ledger.Edit) error {
			e.Issue.WhyWithdrawn = why
			return nil
		})
		if err != nil {
			return err
		}
	}
	return a.StopUnasked(ctx, worker.IssueWithdrawn, workers...)
}

// readIssueAtStart reads a worker's issue again. It stops the worker, and reports false, if a run would not take that issue now.
func (a *App) readIssueAtStart(ctx context.Context, w *ledger.Worker, project *forge.Project, poll time.Duration) (mayStart bool, err error) {
	if !w.WorksOnIssue() || w.Issue.Label == "" || w.HasBegun() {
		return true, nil
	}
	if project == nil {
		if project, err = a.Project(ctx); err != nil {
			return false, err
		}
	}
	if w.OnlyWatchesPull() {
		return a.prepareForPull(ctx, w, project, poll)
	}
	found, why, err := IssueOf(ctx, project.Tracker, w)
	if err == nil && why == "" {
		var obstacle forge.Obstacle
		obstacle, err = forge.ObstacleTo(ctx, project.Tracker, found, func() ([]forge.Pull, error) { return project.Forge.OpenPulls(ctx) })
		why = obstacle.Why
	}
	if err != nil {
		return false, err
	}
	if why != "" {
		a.Notify.Progressf("not starting %s: %s", w.Name, why)
		return false, a.Withdraw(ctx, why, w)
	}
	thread, err := forge.ReadThread(ctx, project.Tracker, found, w.Issue.Label)
	if err != nil {
		return false, err
	}
	issue := BriefOf(thread)
	if w, err = a.noteIssue(ctx, w, issue, w.Issue.Label); err == nil {
		err = a.attachToBrief(ctx, w, project.Tracker, issue, w.Issue.Heard)
	}
	return err == nil, err
}

// IssueOf reads a worker's issue. If that is closed, is confidential or has lost the worker's label, withdrawn says so.
func IssueOf(ctx context.Context, tracker forge.Tracker, w *ledger.Worker) (found forge.Issue, withdrawn string, err error) {
	id, err := tracker.IssueID(w.Spec.Source)
	if err != nil {
		return found, "", err
	}
	switch found, err = tracker.Issue(ctx, id); {
	case errors.Is(err, forge.ErrNotFound), err == nil && !found.Open:
		return found, worker.IssueIsClosed, nil
	case err != nil:
		return found, "", err
	case found.IsConfidential:
		return found, forge.Confidential, nil
	case w.Issue.Label != "" && !found.HasLabel(w.Issue.Label):
		return found, "the issue has lost its label", nil
	}
	return found, "", nil
}

// sendIssueNews gives a worker the replies and edits that it lacks, as one message. That spends no attempt.
// The last of them may approve its plan.
func (a *App) sendIssueNews(ctx context.Context, w *ledger.Worker, tracker forge.Tracker) error {
	const mostBytes = 256 << 10 // the rest goes in a later message
	found, _, err := IssueOf(ctx, tracker, w)
	if err != nil {
		return err
	}
	var news []briefs.IssuePart
	var thread forge.Thread
	if found.Open && !found.IsConfidential {
		if thread, err = forge.ReadThread(ctx, tracker, found, w.Issue.Label); err != nil {
			return err
		}
		news, _ = BriefOf(thread).News(w.Issue.Heard)
	}
	count := 0
	for size := 0; count < len(news) && size < mostBytes; count++ {
		size += len(news[count].Text)
	}
	markHeard := func(e ledger.Edit) error {
		e.Issue.Heard, e.Issue.HasNews = briefs.WithHeard(e.Issue.Heard, news[:count]...), count < len(news)
		return nil
	}
	if count == 0 { // it was deleted
		_, err := w.Update(ctx, markHeard)
		return err
	}
	images, err := a.attachImages(ctx, w, tracker, news[:count])
	if err != nil {
		return err
	}
	message, said := briefs.IssueNews(news[:count], images, w.OwesPlan() || w.Plan() != nil, a.Ledger.BinPath())
	kind := worker.MessageSend
	if w.Plan() != nil && count == len(news) {
		isApproved, err := thread.Approves(ctx, tracker, describe.PlanKey(&w.Facts))
		if isApproved {
			kind = worker.MessageApproval
			message, err = briefs.Approval(strings.TrimSpace(said+"\n\n"+images), briefs.ScopeChange{}, a.Ledger.BinPath())
		}
		if err != nil {
			return err
		}
	}
	d := panes.Delivery{
		Kind: kind, Said: said,
		BuildText:   func(e ledger.Edit) (string, error) { return message, markHeard(e) },
		StillNeeded: func(now *ledger.Worker) bool { return isWhereItWas(now, w) && now.State() != worker.Landed },
	}
	if err = a.deliverStep(ctx, w, d); errors.Is(err, panes.ErrLost) {
		d.Fresh = true
		err = a.deliverStep(ctx, w, d)
	}
	return err
}
