package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/worktree/github"
)

// pullRequests is the delivery of run --pr.
func (a *App) pullRequests(o RunOptions) delivery {
	return delivery{isDue: isDueToPush, send: func(ctx context.Context, workers []*ledger.Worker) error {
		push := land.PushOptions{Push: true, Hub: o.hub, Draft: o.Draft, OnlyIfChanged: true}
		_, err := a.Land(ctx, workers, land.Options{PushOptions: push})
		if errors.Is(err, land.ErrBranchConflict) && o.Unattended {
			return nil // the record has the files, and the next pass hands them back
		}
		return err
	}}
}

// isDueToPush reports whether the worker's pull request lacks its work, or has a commit that wavedeck has not checked.
func isDueToPush(w *ledger.Worker) bool {
	if !isDueToLand(w) || !w.StoppedAt.IsZero() || w.PullWasClosed() {
		return false
	}
	return !w.IsPushed() || !w.HasPull(ledger.PullOpen) || w.PullRequest().Head != w.Remote.Head
}

// awaitsMerge reports whether the worker's pull request must wait until a predecessor's is merged.
func (s *schedule) awaitsMerge(w *ledger.Worker) bool {
	return s.options.PR && slices.ContainsFunc(w.Predecessors(s.get), func(number int) bool {
		before := s.get(number)
		return before != nil && gate.ProducesCommit(before) && before.State() != ledger.Landed
	})
}

// followsPull reports whether the run acts on what happens to the worker's pull request.
func (s *schedule) followsPull(w *ledger.Worker) bool {
	return s.options.PR && w.HasPull(ledger.PullOpen) && w.IsPushed() && w.StoppedAt.IsZero()
}

// The keys under which a worker is told of a failure once.
func keyOfCI(p *ledger.PullRequest) string       { return "ci-" + p.Head }
func keyOfConflict(p *ledger.PullRequest) string { return "conflict-" + p.Head }
func keyOfTaken(r *ledger.Remote) string         { return "taken-" + r.Taken }

func hasAttemptLeft(w *ledger.Worker) bool { return w.AttemptsSpent() < w.AttemptLimit() }

func mustHearOfCI(w *ledger.Worker) bool {
	p := w.PullRequest()
	return p.Checks == ledger.ChecksFail && p.Fixable && hasAttemptLeft(w) && len(w.Untold(keyOfCI(p))) > 0
}

// feedbackFor returns the action that answers what has happened on the worker's branch, or "".
func (s *schedule) feedbackFor(w *ledger.Worker) gate.Action {
	if !s.options.PR || w.Remote == nil || !w.StoppedAt.IsZero() || w.HeldByPerson() {
		return ""
	}
	mayResolve := s.options.Unattended && hasAttemptLeft(w)
	if len(w.Remote.Unresolved) > 0 && mayResolve && len(w.Untold(keyOfTaken(w.Remote))) > 0 {
		return actionResolveTaken
	}
	if w.State() == ledger.Rejected && w.HasPull(ledger.PullOpen) && w.PullRequest().Head != w.Remote.Head {
		return actionDeliver // someone has pushed since the verdict, and may have fixed its cause
	}
	if !s.followsPull(w) || s.isDue(w) {
		return ""
	}
	switch p := w.PullRequest(); {
	case p.Conflicts && mayResolve && len(w.Untold(keyOfConflict(p))) > 0:
		return actionResolveBase
	case mustHearOfCI(w) || len(w.Untold(p.Comments...)) > 0:
		return actionFeedback
	}
	return ""
}

// tell returns a Delivery's BuildText that also records the keys as told.
func tell(keys []string, build func(ledger.Edit) (string, error)) func(ledger.Edit) (string, error) {
	return func(e ledger.Edit) (string, error) {
		text, err := build(e)
		if err != nil {
			return "", err
		}
		return text, e.Tell(text, keys)
	}
}

func fixedText(text string) func(ledger.Edit) (string, error) {
	return func(ledger.Edit) (string, error) { return text, nil }
}

// resolveTaken hands back the conflict with a commit that someone else pushed. Its markers are in the worktree already.
func (r *run) resolveTaken(ctx context.Context, w *ledger.Worker) error {
	text := briefs.Merged(w.Remote.PushRemote+"/"+w.Remote.Branch, w.Remote.Unresolved, nil, "", r.Ledger.BinPath())
	return r.spendAttempt(ctx, w, panes.Delivery{BuildText: tell([]string{keyOfTaken(w.Remote)}, fixedText(text))})
}

// resolveBase hands back the conflict that GitHub has found with the base.
func (r *run) resolveBase(ctx context.Context, w *ledger.Worker) error {
	if err := land.FollowUpstream(ctx, r.Repo, r.options.hub, w); err != nil {
		return err
	}
	keys := []string{keyOfConflict(w.PullRequest())}
	return r.spendAttempt(ctx, w, panes.Delivery{BuildText: tell(keys, r.mergeBaseAndSay(ctx, ""))})
}

// sendFeedback sends a failure of CI and the new comments as one message. Only the failure spends an attempt.
func (r *run) sendFeedback(ctx context.Context, w *ledger.Worker) (err error) {
	p, spendsAttempt := w.PullRequest(), mustHearOfCI(w)
	feedback := briefs.Feedback{Number: p.Number}
	var keys []string
	if len(w.Untold(p.Comments...)) > 0 {
		if feedback.Comments, keys, err = r.untoldComments(ctx, w); err != nil {
			return err
		}
	}
	if spendsAttempt {
		if feedback.FailedJobs, err = failedJobs(ctx, r.options.hub, p.Head); err != nil {
			return err
		}
	}
	if len(feedback.FailedJobs) > 0 {
		text := feedback.Text(w.AttemptsSpent()+1, w.AttemptLimit(), r.Ledger.BinPath())
		return r.spendAttempt(ctx, w, panes.Delivery{BuildText: tell(append(keys, keyOfCI(p)), fixedText(text))})
	}
	if len(feedback.Comments) == 0 { // they were deleted, or CI was run again
		return r.forgetFeedback(ctx, w)
	}
	return r.deliverStep(ctx, w, panes.Delivery{
		Kind: ledger.MessageSend, BuildText: tell(keys, fixedText(feedback.Text(0, 0, r.Ledger.BinPath()))),
		StillNeeded: func(now *ledger.Worker) bool { return now.RoundNumber() == w.RoundNumber() && now.IsPushed() },
	})
}

// forgetFeedback drops facts that GitHub no longer bears out, so that they are read again.
func (r *run) forgetFeedback(ctx context.Context, w *ledger.Worker) error {
	_, err := w.UpdateRemote(ctx, func(remote *ledger.Remote) {
		if p := remote.Pull; p != nil {
			*p = ledger.PullRequest{
				Number: p.Number, URL: p.URL, State: p.State, Head: p.Head, HeadSince: p.HeadSince, SeenAt: p.SeenAt,
				Checks: ledger.ChecksPending,
			}
		}
	})
	return err
}

// untoldComments returns the oldest comments that the worker has not had. The rest go in a later message.
func (r *run) untoldComments(ctx context.Context, w *ledger.Worker) (comments []briefs.Comment, keys []string, err error) {
	const mostBytes = 256 << 10
	settings, err := r.Settings()
	if err != nil {
		return nil, nil, err
	}
	all, err := land.Syncer{Hub: r.options.hub, Reviewers: settings.Reviewers}.Comments(ctx, w.PullRequest().Number)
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

func failedJobs(ctx context.Context, hub *github.Client, commit string) (failures []briefs.Failure, err error) {
	const mostJobs = 5
	jobs, err := hub.Jobs(ctx, commit)
	for _, job := range jobs {
		if !job.Failed || len(failures) == mostJobs {
			continue
		}
		log := ""
		if job.LogID != 0 {
			if log, err = hub.JobLog(ctx, job.LogID); err != nil {
				return nil, err
			}
		}
		failures = append(failures, briefs.Failure{Step: job.Name, Detail: job.Summary + "\n" + ansi.Strip(log)})
	}
	return failures, err
}

// whyPullNeedsPerson returns nil for a worker that has no pull request, or one that is green.
func whyPullNeedsPerson(w *ledger.Worker) error {
	p := w.PullRequest()
	problem := func(what, hint string) error {
		return apperr.Errorf("pull request #%d of worker %q %s", p.Number, w.Name, what).
			WithKind(apperr.NeedsPerson).WithHint(hint, w.Name)
	}
	switch {
	case w.PullWasClosed():
		return land.ClosedPullError(w)
	case !w.HasPull(ledger.PullOpen) || !w.IsPushed():
		return nil
	case !w.StoppedAt.IsZero():
		return problem("is not followed, as the worker was stopped", `"wavedeck resume %s" starts it again`)
	case p.Conflicts:
		return problem("conflicts with its base", `"wavedeck resume %s --merge" hands that back`)
	case p.Checks == ledger.ChecksFail:
		return problem("has not passed CI", `look at the pull request, and say what to change with "wavedeck resume %s TEXT"`)
	}
	return nil
}
