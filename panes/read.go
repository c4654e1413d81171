package panes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/screen"
)

// ScreenText returns a worker's screen as text, with its scrollback if asked. The worker may have ended.
func ScreenText(w *ledger.Worker, history bool) (string, error) {
	shown, err := host.Address(w.WorkerDir).Text(history)
	return shown, screenError(w, err)
}

// Scrollback returns a worker's screen and scrollback, with their colours. The worker may have ended.
func Scrollback(w *ledger.Worker) (*screen.Screen, error) {
	shown, err := host.Address(w.WorkerDir).Screen(true)
	return shown, screenError(w, err)
}

func screenError(w *ledger.Worker, err error) error {
	if w.Unreachable && w.Live {
		return w.LinkErr() // any saved screen is of an earlier launch
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("worker %q has no screen: it is %s", w.Name, w.State())
	}
	return err
}

// Transcript reads the agent's own record of its conversation. The text is not escaped.
func Transcript(ctx context.Context, w *ledger.Worker) ([]agents.Entry, error) {
	if w.LoadErr != nil {
		return nil, w.LoadErr
	}
	if !w.Spec.Can().KeepConversation {
		return nil, apperr.Errorf("worker %q is a plain command, and has no transcript", w.Name).
			WithHint(machine.ReadHistoryHint, w.Name)
	}
	return machine.Of(w).Transcript(ctx)
}

// TranscriptText formats a transcript as plain text.
func TranscriptText(entries []agents.Entry) string {
	var b strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&b, "[%s]\n%s\n\n", e.Role, strings.TrimSpace(e.Text))
	}
	return strings.TrimSpace(b.String())
}
