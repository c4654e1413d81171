package ledger

import (
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// SetConversation changes the worker's conversation, and remembers the transcript of the one that it replaces. Call it
// before changing the worker's agent.
func (e Edit) SetConversation(next worker.Conversation) {
	if next.Transcript != e.Conversation.Transcript {
		e.Replaced = e.Transcripts()
	}
	e.Conversation = next
}

// SetTranscript is SetConversation for a running agent whose conversation has been found.
func (e Edit) SetTranscript(id, path string) {
	next := e.Conversation
	next.ID, next.Transcript = id, path
	e.SetConversation(next)
}

// ReplaceLaunch records a new launch. The current round keeps when the old one ended, and the stall that it ended in.
func (e Edit) ReplaceLaunch(next *worker.Launch) {
	if round := e.Current(); round != nil && round.EndedAt.IsZero() {
		round.EndedAt = e.LaunchEnd()
		if e.Launch.Stalled() {
			round.Stalls = append(round.Stalls, e.Launch.StallUntil(round.EndedAt))
		}
	}
	if len(e.Queue) > 0 {
		e.Restarts = worker.Restarts{AfterRound: len(e.Rounds), Count: e.RestartsInARow() + 1}
	}
	e.Launch = next
}

// StopAtLimit closes the worker if it has reached a limit, and reports whether it did. The limits then count from
// here, so a worker that is resumed gets as much again.
func (e Edit) StopAtLimit(used worker.Used) bool {
	reason := e.LimitReached(used)
	if reason == "" || !e.LimitsApply() {
		return false
	}
	e.StoppedAt, e.LimitsFrom = time.Now(), used
	e.Current().LimitStop = &worker.LimitStop{Reason: reason, At: e.StoppedAt}
	return true
}
