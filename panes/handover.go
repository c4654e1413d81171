package panes

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// enqueueHandover replaces the queue with one message that has all that a new process must know. A new conversation
// has no memory of the work, and a plain command can be given only one message.
func enqueueHandover(e ledger.Edit, d Delivery, history string) error {
	isComplete := hasQueuedOpening(e.Worker) || (!e.Spec.Can().TakeMessages && (len(e.Queue) > 0 || d.Kind == worker.MessageBrief))
	merged, err := mergeQueue(e, d)
	if err != nil {
		return err
	}
	if !isComplete {
		merged.body, err = withHistory(e.Worker, d.Kind, merged.body, history)
		if err != nil {
			return err
		}
	}
	if len(merged.body) > text.MaxMessage {
		return &text.LimitError{What: "a message", Limit: text.MaxMessage}
	}
	if d.Fresh && len(e.Rounds) > 0 {
		merged.kind = worker.MessageFresh
	}
	merged.effects.Handover = e.Spec.Can().KeepConversation
	e.Queue = nil
	_, err = e.Enqueue(merged.kind, merged.body, merged.effects)
	return err
}

// A mergedMessage stands for several messages.
type mergedMessage struct {
	kind    worker.MessageKind // of the oldest message that is more than a plain send
	body    string
	effects worker.Effects
}

// mergeQueue joins the queued messages and the delivery's own, and makes the delivery's change to the task.
func mergeQueue(e ledger.Edit, d Delivery) (mergedMessage, error) {
	merged := mergedMessage{kind: cmp.Or(d.Kind, worker.MessageSend), effects: d.updateTask(e)}
	body, err := d.body(e)
	if err != nil {
		return merged, err
	}
	for _, message := range slices.Backward(e.Queue) {
		earlier, err := e.Text(message)
		if err != nil {
			return merged, err
		}
		effects := message.Effects
		body = earlier + "\n\n" + body
		if message.Kind != worker.MessageSend {
			merged.kind = message.Kind
		}
		merged.effects.TaskBefore = cmp.Or(effects.TaskBefore, merged.effects.TaskBefore)
		merged.effects.AddedReview = cmp.Or(effects.AddedReview, merged.effects.AddedReview)
		merged.effects.Said = strings.TrimSpace(effects.Said + "\n\n" + merged.effects.Said)
		merged.effects.SenderIDs = append(merged.effects.SenderIDs, effects.SenderIDs...)
		sentAs := map[string]string{}
		maps.Copy(sentAs, merged.effects.SentAs)
		maps.Copy(sentAs, effects.SentAs)
		merged.effects.SentAs = sentAs
	}
	merged.body = cmp.Or(strings.TrimSpace(body), worker.BlankText)
	return merged, nil
}

// withHistory puts the worker's brief, its final reports and the end of its history around a message. A message that
// is itself a brief takes the place of the earlier brief.
func withHistory(w *ledger.Worker, kind worker.MessageKind, body, history string) (string, error) {
	latestBrief := w.Rounds[0].Message
	var reports []briefs.Earlier
	for i, round := range w.Rounds {
		if round.Kind == worker.MessageBrief {
			latestBrief = round.Message
		}
		for _, r := range w.FinalsOf(i + 1) {
			reports = append(reports, briefs.Earlier{Round: i + 1, Status: string(r.Status), Note: r.Note})
		}
	}
	if kind == worker.MessageBrief {
		return briefs.Handover(body, reports, history, "")
	}
	brief, err := w.Text(latestBrief)
	if err != nil {
		return "", err
	}
	return briefs.Handover(brief, reports, history, body)
}

// hasQueuedOpening reports whether the next queued message can open a conversation: a first brief, or a handover.
func hasQueuedOpening(w *ledger.Worker) bool {
	return len(w.Rounds) == 0 || hasQueuedFresh(w) || (len(w.Queue) > 0 && w.Queue[0].Effects.Handover)
}

func hasQueuedFresh(w *ledger.Worker) bool {
	return len(w.Queue) > 0 && w.Queue[0].Kind == worker.MessageFresh
}

// transcriptOrScreen returns the best record that is left of what a worker did. It is empty if there is none.
func transcriptOrScreen(ctx context.Context, w *ledger.Worker) string {
	if entries, err := Transcript(ctx, w); err == nil {
		// The first entry is the brief, which the handover has already.
		return TranscriptText(entries[min(1, len(entries)):])
	}
	shown, _ := ScreenText(w, true)
	return shown
}
