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

// A Transcript is an agent's own record of its conversation. Its text is not escaped.
type Transcript struct {
	Entries []agents.Entry
	Usage   *agents.Usage // nil if not known
}

// Text formats the transcript as plain text.
func (t Transcript) Text() string { return panes.TranscriptText(t.Entries) }

// Transcript reads a worker's transcript.
func (a *App) Transcript(ctx context.Context, w *ledger.Worker) (Transcript, error) {
	entries, err := panes.Transcript(ctx, w)
	if err != nil {
		return Transcript{}, err
	}
	return Transcript{entries, machine.Of(w).Usage()}, nil
}
