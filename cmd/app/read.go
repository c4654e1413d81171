package app

import (
	"context"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// ScreenText returns a worker's screen as text, with its scrollback if asked. The worker may have ended.
func (a *App) ScreenText(w *ledger.Worker, history bool) (string, error) {
	return panes.ScreenText(w, history)
}

// Conversation reads the agent's own transcript, whose text is not escaped. The usage is nil if it is not known.
func (a *App) Conversation(ctx context.Context, w *ledger.Worker) ([]agents.Entry, *agents.Usage, error) {
	entries, err := panes.Transcript(ctx, w)
	if err != nil {
		return nil, nil, err
	}
	return entries, machine.Of(w).Usage(), nil
}
