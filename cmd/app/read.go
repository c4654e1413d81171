package app

import (
	"context"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// Conversation reads the agent's own transcript, whose text is not escaped. The usage is nil if it is not known.
func (a *App) Conversation(ctx context.Context, w *ledger.Worker) ([]agents.Entry, *agents.Usage, error) {
	entries, err := panes.Transcript(ctx, w)
	if err != nil {
		return nil, nil, err
	}
	return entries, machine.Of(w).Usage(), nil
}
