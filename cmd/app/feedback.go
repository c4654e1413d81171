package app

import (
	"context"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/decide"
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

// sendFeedback sends the failures of CI and the new remarks as one message.
func (a *App) sendFeedback(ctx context.Context, w *ledger.Worker, s land.Syncer) error {
	feedback, err := s.Feedback(ctx, w)
	if err != nil || len(feedback.Keys) == 0 {
		return err
	}
	if feedback.SpendsAttempt {
		text := feedback.Text(w.AttemptsSpent()+1, w.AttemptLimit(), a.Ledger.BinPath())
		return a.spendAttempt(ctx, w, panes.Delivery{BuildText: tell(feedback.Keys, fixedText(text))})
	}
	return a.deliverStep(ctx, w, panes.Delivery{
		Kind: worker.MessageSend, BuildText: tell(feedback.Keys, fixedText(feedback.Text(0, 0, a.Ledger.BinPath()))),
		StillNeeded: func(now *ledger.Worker) bool { return isWhereItWas(now, w) },
	})
}

// attendToPull carries out a job that needs the forge.
func (a *App) attendToPull(ctx context.Context, action decide.Action, w *ledger.Worker, open land.OpenSyncer) error {
	s, err := open(ctx)
	switch {
	case err != nil:
		return err
	case action == decide.RerunCI:
		return s.RerunCI(ctx, w)
	case action == decide.PostAnswers:
		return s.PostAnswers(ctx, w, a.Notify)
	}
	return a.sendFeedback(ctx, w, s)
}
