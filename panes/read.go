package panes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/screen"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

const readHistoryHint = `"wavedeck read %s --history" prints its screen and scrollback`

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
	if w.Spec.Plain() {
		return nil, apperr.Errorf("worker %q is a plain command, and has no transcript", w.Name).
			WithHint(readHistoryHint, w.Name)
	}
	if w.IsFar() {
		return machine.TranscriptCall.Call(ctx, w.Target(), link.Nothing{})
	}
	profile, err := profileOf(ctx, w, w.Spec.Agent)
	if err != nil {
		return nil, err
	}
	var entries []agents.Entry
	found, err := profile.Find(workspace.ConversationOf(w))
	if err == nil {
		entries, err = profile.Transcript(found)
	}
	if err != nil {
		return nil, apperr.Errorf("worker %q: %w", w.Name, err).WithHint(readHistoryHint, w.Name)
	}
	return entries, nil
}

// FindConversation looks for the record that the named agent has of the worker, on whichever machine.
func FindConversation(ctx context.Context, w *ledger.Worker, agent string) (machine.Conversation, error) {
	if w.IsFar() {
		return machine.ConversationCall.Call(ctx, w.Target(), agent)
	}
	profile, err := profileOf(ctx, w, agent)
	if err != nil {
		return machine.Conversation{}, err
	}
	found, err := profile.Find(workspace.ConversationOf(w))
	if errors.Is(err, agents.ErrLost) {
		return machine.Conversation{IsLost: true}, nil
	}
	return machine.Conversation{Conversation: found}, err
}

// TranscriptText formats a transcript as plain text.
func TranscriptText(entries []agents.Entry) string {
	var b strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&b, "[%s]\n%s\n\n", e.Role, strings.TrimSpace(e.Text))
	}
	return strings.TrimSpace(b.String())
}

// Usage returns the tokens that a worker's conversation has used, or nil if that is not known.
func Usage(w *ledger.Worker) (usage *agents.Usage) {
	if w.Far != nil {
		_ = json.Unmarshal(w.Far.Usage, &usage) // its machine may not have said yet
		return usage
	}
	if w.Conversation.Transcript == "" {
		return nil
	}
	// Settings can change how a built-in agent is started, but not how its transcript is read.
	profile, err := agents.Lookup(w.Spec.Agent, nil)
	if err != nil {
		return nil
	}
	return profile.Usage(agents.Conversation{ID: w.Conversation.ID, Path: w.Conversation.Transcript})
}
