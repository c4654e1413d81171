package e2e_test

import (
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestInterruptEndsTheTurnAndThenTypes(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "SLEEP: 600")
	w.Expect(0, "send", "a", "--interrupt", "RUN: "+done)
	w.gate(0, "released", "a")
	messages := w.logged("a", "message")
	if len(messages) != 2 || strings.Contains(messages[1], "SLEEP") {
		t.Fatalf("the agent got %q", messages)
	}
}

func TestInterruptTypesAgainAPromptThatTheAgentTookBack(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "THINK: 600")
	w.Expect(0, "send", "a", "--interrupt", "Use blue.")
	messages := w.logged("a", "message")
	if len(messages) != 2 || strings.Count(messages[1], messages[0]) != 1 || !strings.Contains(messages[1], "Use blue.") {
		t.Fatalf("the agent got %q", messages)
	}
}

func TestInterruptSendsNoKeyToADialog(t *testing.T) {
	w := newWorld(t)
	w.agent("a", "ASK: May I?")
	w.Await("a", worker.Stalled)
	w.Expect(3, "send", "a", "--interrupt", "RUN: "+done)
	equal(w, "keys at the dialog", len(w.logged("a", "dialog-input")), 0)
}
