package host

import (
	"context"
	"log"
	"time"

	"github.com/wavedeck/wavedeck/internal/async"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
)

const (
	// measureEvery paces the measuring of a worker that has limits. An agent does not say when it has used tokens.
	measureEvery = 500 * time.Millisecond
	// measureShare is how many times longer than a measurement took the host rests after it, as transcripts get long.
	measureShare = 50
)

// enforceLimits stops the worker, and ends the agent, once it reaches a limit. While no limit applies it does nothing
// until changed gets a value. It returns when ctx ends, at the latest.
func (h *host) enforceLimits(ctx context.Context, agent worker.Process, changed <-chan struct{}) {
	for ctx.Err() == nil {
		began, w := time.Now(), h.dir.Load()
		if w.LimitsApply() && h.stopAtLimit(ctx, w) {
			h.endTree(agent)
			return
		}
		_ = async.Sleep(ctx, max(measureEvery, measureShare*time.Since(began)))
		if w.LimitsApply() {
			continue
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// stopAtLimit records the worker as stopped if it has reached a limit, and reports whether its agent must be ended.
func (h *host) stopAtLimit(ctx context.Context, w *ledger.Worker) (mustEnd bool) {
	used := machine.Used(w)
	if w.LimitReached(used) == "" {
		return false
	}
	_, err := h.dir.Update(ctx, func(e ledger.Edit) error {
		// A report or a new brief may have come since the worker was read.
		if !e.StopAtLimit(used) {
			return ledger.ErrUnchanged
		}
		mustEnd = true
		return nil
	})
	if err != nil && ctx.Err() == nil {
		log.Print(err) // such as a full disk, which must not let the agent go on spending
	}
	return mustEnd
}
