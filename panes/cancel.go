package panes

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/host"
)

// Cancel withdraws the worker's messages that have not been typed, and undoes what came with a brief among them: its
// title, kind, scope, checks and limits, and an added review. A first brief, a handover and a review's new snapshot
// cannot be withdrawn, because the worker cannot continue without them.
func Cancel(ctx context.Context, w *ledger.Worker) (*ledger.Worker, error) {
	return w.Update(ctx, func(e ledger.Edit) error {
		var kept []worker.Message
		undo := map[int]worker.Effects{} // by message ID
		for i, message := range e.Queue {
			isFirstBrief := i == 0 && len(e.Rounds) == 0
			if isFirstBrief || message.Effects.Handover || !isCancellable(message.Kind) {
				kept = append(kept, message)
			} else {
				undo[message.ID] = message.Effects
			}
		}
		if len(undo) == 0 {
			return fmt.Errorf("worker %q has no queued message that can be cancelled", e.Name)
		}
		e.Queue = kept
		for _, id := range slices.Backward(slices.Sorted(maps.Keys(undo))) {
			if err := undoEffects(ctx, e, undo[id]); err != nil {
				return err
			}
		}
		dropDoubtfulVerdict(e.Current())
		_ = host.Address(e.WorkerDir).Poke() // the worker may have no host
		return nil
	})
}

func isCancellable(kind worker.MessageKind) bool {
	return kind == worker.MessageSend || kind == worker.MessageRework || kind == worker.MessageMerge || kind == worker.MessageNotice || kind == worker.MessageBrief
}

func undoEffects(ctx context.Context, e ledger.Edit, effects worker.Effects) error {
	if effects.TaskBefore != nil {
		e.Spec.SetTask(*effects.TaskBefore)
	}
	if effects.AddedReview == 0 {
		return nil
	}
	review, err := e.Ledger.Get(effects.AddedReview)
	if err != nil {
		return err
	}
	_, err = review.Update(ctx, func(r ledger.Edit) error {
		if r.Fork != "" {
			return ledger.ErrUnchanged // it has a worktree, which only prune removes
		}
		r.StoppedAt = time.Now()
		r.PrunedAt = r.StoppedAt // this frees its name
		return nil
	})
	return err
}

// dropDoubtfulVerdict forgets a verdict that may rest on the scope or checks of a cancelled message. A failure of the
// round's own report is kept, so that cancelling a rework leaves the worker rejected.
func dropDoubtfulVerdict(round *worker.Round) {
	if round == nil || round.Verdict == nil || round.Accepted != nil {
		return
	}
	rejectsReport := round.Verdict.Result == worker.Fail && round.Verdict.Report != ""
	if !rejectsReport {
		round.Verdict = nil
	}
}
