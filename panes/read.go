package panes

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/host"
)

// Read returns a worker's screen as text, with its history if asked, whether or not it has ended.
func (d *Deck) Read(w *ledger.Worker, history bool) (string, error) {
	screen, err := host.Address(w.WorkerDir).Text(history)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("worker %q has no screen: it is %s", w.Name, w.State())
	}
	return screen, err
}

func (d *Deck) profile(w *ledger.Worker) (*agents.Profile, error) {
	s, err := d.Settings()
	if err != nil {
		return nil, err
	}
	return agents.Lookup(w.Spec.Agent, s.Agents)
}

// Transcript reads the agent's own record of its conversation. The text is raw.
func (d *Deck) Transcript(w *ledger.Worker) ([]agents.Entry, error) {
	if w.LoadErr != nil {
		return nil, w.LoadErr
	}
	if w.Spec.Plain() {
		return nil, apperr.Errorf("worker %q is a plain command, and has no transcript", w.Name).
			WithHint(`"wavedeck read %s --history" prints its screen and scrollback`, w.Name)
	}
	profile, err := d.profile(w)
	if err != nil {
		return nil, err
	}
	var entries []agents.Entry
	found, err := host.FindConversation(w, profile)
	if err == nil {
		entries, err = profile.Transcript(found)
	}
	if err != nil {
		return nil, apperr.Errorf("worker %q: %w", w.Name, err).
			WithHint(`"wavedeck read %s --history" prints its screen and scrollback`, w.Name)
	}
	return entries, nil
}

// Transcribe sets out a transcript as plain text.
func Transcribe(entries []agents.Entry) string {
	var b strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&b, "[%s]\n%s\n\n", e.Role, strings.TrimSpace(e.Text))
	}
	return strings.TrimSpace(b.String())
}

// Usage returns the tokens that a worker's conversation has spent, or nil if that is not known.
func Usage(w *ledger.Worker) *agents.Usage {
	if w.Conversation.Transcript == "" {
		return nil
	}
	// Settings can adjust how a built-in agent is started, but not how its transcript is read.
	profile, err := agents.Lookup(w.Spec.Agent, nil)
	if err != nil {
		return nil
	}
	return profile.Usage(agents.Conversation{ID: w.Conversation.ID, Path: w.Conversation.Transcript})
}
