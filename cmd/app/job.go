package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"

	"github.com/wavedeck/wavedeck/gate/forge"
)

// Do carries out a job that Decide has chosen under the policy, other than a landing. project is needed for the goal ToPullRequest.
func (a *App) Do(ctx context.Context, job decide.Job, p decide.Policy, project *forge.Project) error {
	w := a.Ledger.WorkerOf(job.Worker)
	switch job.Action {
	case decide.Start:
		if mayStart, err := a.readIssueAtStart(ctx, w, project, p.Poll); !mayStart {
			return err
		}
		if p.Goal == decide.ToPullRequest { // the remote may have been away when the worker was made
			if err := land.StartFromUpstream(ctx, a.Repo, project, []*ledger.Worker{w.Load()}); err != nil {
				return err
			}
		}
		if err := a.lifecycle().Start(ctx, w, ""); err != nil {
			return err
		}
		return panes.AwaitLaunch(ctx, w)
	case decide.Verify:
		_, err := a.Verify(ctx, w, verify.Options{Recheck: true})
		return err
	case decide.Accept:
		if _, err := a.Verify(ctx, w, verify.Options{}); err != nil {
			return err
		}
		_, err := a.With(a.Notify, nil).Accept(ctx, w, false)
		return err
	case decide.Rework:
		return a.rework(ctx, w, w.Verdict(), p.Unattended)
	case decide.Notify:
		return a.notifyOfVerdict(ctx, w)
	case decide.Relaunch:
		return a.relaunch(ctx, w)
	case decide.RerunReview:
		return a.rerunReview(ctx, w)
	case decide.SendFindings:
		return a.sendFindings(ctx, w)
	case decide.Merge:
		return a.handBackConflict(ctx, w)
	case decide.Retry:
		return a.retry(ctx, w)
	case decide.CarryOn:
		return a.carryOn(ctx, w)
	case decide.Feedback, decide.RerunCI, decide.PostAnswers:
		return a.attendToPull(ctx, job.Action, w, a.Syncer(project, p.Poll))
	case decide.HearIssue:
		return a.sendIssueNews(ctx, w, project.Tracker)
	case decide.MergeUpstream:
		return a.mergeUpstream(ctx, w)
	case decide.MergeTaken:
		return a.mergeTaken(ctx, w)
	case decide.Stop:
		if w.IsNeedless() {
			return a.StopAsNeedless(ctx, w)
		}
		return a.StopUnasked(ctx, "", w)
	case decide.Prune:
		return a.pruneUnasked(ctx, w)
	case decide.EndAgent:
		return panes.EndAgent(ctx, w.WorkerDir)
	}
	return fmt.Errorf("%q is not a job", job.Action)
}

// LandUnasked takes the workers' work to the policy's goal, as one batch. It adds to o what the policy says.
func (a *App) LandUnasked(ctx context.Context, workers []*ledger.Worker, p decide.Policy, project *forge.Project, o land.Options) error {
	o.Batch, o.IsUnasked = p.Batch, true
	if p.Goal == decide.ToPullRequest {
		o.PushOptions = land.PushOptions{Push: true, Project: project, Draft: p.Draft, OnlyIfChanged: true}
	}
	_, err := a.With(a.Notify, nil).Land(ctx, workers, o)
	if errors.Is(err, land.ErrBranchConflict) && p.Unattended {
		return nil // the record has the files, and the next decision hands them back
	}
	return err
}

// StopUnasked stops workers whose work is no longer wanted. Their owners get no event.
func (a *App) StopUnasked(ctx context.Context, reason worker.StopReason, workers ...*ledger.Worker) error {
	_, err := a.stop(ctx, workers, true, "", reason)
	return err
}
