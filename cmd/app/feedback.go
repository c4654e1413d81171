package app

import (
	"context"
	"fmt"

	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
)

// tell returns a Delivery's BuildText that also records the keys as told.
func tell(keys []string, build func(ledger.Edit) (string, error)) func(ledger.Edit) (string, error) {
	return func(e ledger.Edit) (string, error) {
		text, err := build(e)
		e.Told = append(e.Told, keys...)
		return text, err
	}
}

func fixedText(text string) func(ledger.Edit) (string, error) {
	return func(ledger.Edit) (string, error) { return text, nil }
}

// mergeTaken hands back the conflict with a commit that someone else pushed. Its markers are in the worktree already.
func (a *App) mergeTaken(ctx context.Context, w *ledger.Worker) error {
	text := briefs.Merged(w.Pushed.PushRemote+"/"+w.Pushed.Branch, w.Pushed.Unresolved, nil, "", a.Ledger.BinPath())
	return a.sendMerge(ctx, w, panes.Delivery{BuildText: tell([]string{w.Pushed.TakenKey()}, fixedText(text))})
}

// mergeUpstream hands back the conflict that the forge has found with the base.
func (a *App) mergeUpstream(ctx context.Context, w *ledger.Worker) error {
	if err := land.FetchBase(ctx, a.Repo, w); err != nil {
		return err
	}
	keys := []string{w.PullRequest().ConflictKey()}
	return a.sendMerge(ctx, w, panes.Delivery{BuildText: tell(keys, a.mergeBaseAndSay(ctx, ""))})
}

// sendFeedback sends a failure of CI and the new comments as one message. Only the failure spends an attempt.
func (a *App) sendFeedback(ctx context.Context, w *ledger.Worker, hub forge.Forge) (err error) {
	p, spendsAttempt := w.PullRequest(), w.MustHearOfCI()
	feedback := briefs.Feedback{Number: p.Number}
	var keys []string
	if len(w.Untold(p.Comments...)) > 0 {
		if feedback.Comments, keys, err = a.untoldComments(ctx, w, hub); err != nil {
			return err
		}
	}
	if spendsAttempt {
		if feedback.FailedJobs, err = failedJobs(ctx, hub, p.Head); err != nil {
			return err
		}
	}
	if len(feedback.FailedJobs) > 0 {
		text := feedback.Text(w.AttemptsSpent()+1, w.AttemptLimit(), a.Ledger.BinPath())
		return a.spendAttempt(ctx, w, panes.Delivery{BuildText: tell(append(keys, w.CIKey()), fixedText(text))})
	}
	if len(feedback.Comments) == 0 { // they were deleted, or CI was run again
		return a.forgetFeedback(ctx, w)
	}
	return a.deliverStep(ctx, w, panes.Delivery{
		Kind: worker.MessageSend, BuildText: tell(keys, fixedText(feedback.Text(0, 0, a.Ledger.BinPath()))),
		StillNeeded: func(now *ledger.Worker) bool { return now.RoundNumber() == w.RoundNumber() && now.IsPushed() },
	})
}

// forgetFeedback drops facts that the forge no longer bears out, so that they are read again.
func (a *App) forgetFeedback(ctx context.Context, w *ledger.Worker) error {
	_, err := w.UpdatePushed(ctx, func(remote *worker.Pushed) {
		if p := remote.Pull; p != nil {
			*p = worker.PullRequest{
				Number: p.Number, URL: p.URL, State: p.State, Head: p.Head, HeadSince: p.HeadSince, SeenAt: p.SeenAt,
				Checks: worker.ChecksPending,
			}
		}
	})
	return err
}

// untoldComments returns the oldest comments that the worker has not had. The rest go in a later message.
func (a *App) untoldComments(ctx context.Context, w *ledger.Worker, hub forge.Forge) (comments []briefs.Comment, keys []string, err error) {
	const mostBytes = 256 << 10
	settings, err := a.Settings()
	if err != nil {
		return nil, nil, err
	}
	all, err := land.Syncer{Forge: hub, Reviewers: settings.Reviewers}.Comments(ctx, w.PullRequest().Number)
	size := 0
	for _, c := range all {
		if len(w.Untold(c.Key)) == 0 || size > mostBytes {
			continue
		}
		size += len(c.Body)
		comment := briefs.Comment{Author: c.Author, Body: c.Body, Place: c.Path}
		if c.Line > 0 {
			comment.Place += fmt.Sprint(":", c.Line)
		}
		comments, keys = append(comments, comment), append(keys, c.Key)
	}
	return comments, keys, err
}

func failedJobs(ctx context.Context, hub forge.Forge, commit string) (failures []briefs.Failure, err error) {
	const mostJobs = 5
	jobs, err := hub.Jobs(ctx, commit)
	for _, job := range jobs {
		if !job.Failed || len(failures) == mostJobs {
			continue
		}
		log := ""
		if job.LogID != "" {
			if log, err = hub.JobLog(ctx, job.LogID); err != nil {
				return nil, err
			}
		}
		failures = append(failures, briefs.Failure{Step: job.Name, Detail: job.Summary + "\n" + ansi.Strip(log)})
	}
	return failures, err
}
