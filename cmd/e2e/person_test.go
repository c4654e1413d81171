package e2e_test

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/host"
)

// attend puts a person at a worker's pane, until the result is closed.
func (w world) attend(name string) io.Closer {
	w.T.Helper()
	person, err := host.Address(w.Worker(name).WorkerDir).Attend()
	w.must(err)
	w.T.Cleanup(func() { person.Close() })
	w.Until(name, "attended", func(k *ledger.Worker) bool { return k.Launch.Attended })
	return person
}

// ask types a line as a person, and waits for the turn that it begins to end.
func (w world) ask(name, line string) {
	w.T.Helper()
	turns := w.Worker(name).Launch.Turns
	w.keys(name, line+"\r")
	w.Until(name, "idle again", func(k *ledger.Worker) bool {
		return k.Launch.Turns > turns && k.Launch.Activity == worker.Idle
	})
}

// verifiedAgent dispatches "a", and waits until it is verified and idle.
func (w world) verifiedAgent() *ledger.Worker {
	w.T.Helper()
	w.agent("a", "RUN: echo x > x; "+done, "--check", "true")
	w.gate(0, "released", "a", "--verify")
	return w.idle("a")
}

func (w world) reminders(name string) int {
	messages := w.logged(name, "message")
	return len(slices.DeleteFunc(messages, func(m string) bool { return !strings.Contains(m, "Reminder from wavedeck") }))
}

func TestAQuestionKeepsTheReportAndTheVerdict(t *testing.T) {
	w := newWorld(t)
	before := w.verifiedAgent()
	w.ask("a", "SAY: because of the spec")
	after := w.Await("a", worker.Verified)
	equal(w, "the round", after.RoundNumber(), 1)
	equal(w, "the report", after.FinalID(), before.FinalID())
	equal(w, "the verdict's time", after.Verdict().At.Equal(before.Verdict().At), true)
	equal(w, "reminders", w.reminders("a"), 0)
}

func TestNoGateReleasesOnAnEarlierReportUntilThePersonLeaves(t *testing.T) {
	w := newWorld(t)
	w.verifiedAgent()
	person := w.attend("a")
	w.gate(0, "released", "a") // looking holds nothing
	w.ask("a", "SAY: because of the spec")
	w.Await("a", worker.Verified)
	w.gate(4, "timeout", "a", "--timeout=100ms")
	w.must(person.Close())
	w.gate(0, "released", "a", "--verify")
}

func TestANewReportReleasesWhileThePersonStays(t *testing.T) {
	w := newWorld(t)
	w.verifiedAgent()
	w.attend("a")
	w.ask("a", "RUN: "+done+" --note again")
	w.gate(0, "released", "a")
	equal(w, "the note", w.Worker("a").Final().Note, "again")
}

func TestAPersonsTurnThatChangesFilesNeedsANewReport(t *testing.T) {
	w := newWorld(t)
	w.verifiedAgent()
	w.ask("a", "RUN: echo y > x")
	w.gate(4, "silent", "a")
	equal(w, "reminders", w.reminders("a"), 1)
}

func TestTheReminderWaitsUntilThePersonLeaves(t *testing.T) {
	w := newWorld(t)
	wait, open := w.latch("turn")
	w.agent("a", "RUN: "+wait)
	person := w.attend("a")
	open()
	w.gate(4, "timeout", "a", "--timeout=2500ms") // long enough for a reminder and for silence after it
	equal(w, "reminders with a person there", w.reminders("a"), 0)
	w.must(person.Close())
	w.gate(4, "silent", "a")
	equal(w, "reminders", w.reminders("a"), 1)
}

func TestAfterAPersonsKeysTheNextMessageIsTyped(t *testing.T) {
	for name, c := range map[string]struct{ script, keys string }{
		"Esc during a turn":    {"SLEEP: 600", "\x1b"},
		"a refused permission": {"ASK: May I?", "n"},
		"keys with no effect":  {"RUN: " + blocked, "\x1b[A\t\x1b[15~"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.agent("a", c.script)
			w.keys("a", c.keys)
			w.Until("a", "idle", func(k *ledger.Worker) bool { return k.Launch.Activity == worker.Idle })
			w.Expect(0, "send", "a", "RUN: "+done)
			w.gate(0, "released", "a")
		})
	}
}

func TestKeysThatTakeThePromptAwayStallTheWorker(t *testing.T) {
	for name, c := range map[string]struct {
		script, keys, undo string
		cause              worker.StallCause
	}{
		"Esc puts the prompt back": {"THINK: 600", "\x1b", "\x03", worker.StallDraft},
		"text is left behind":      {"SLEEP: 600", "\x03half a li", "\x03", worker.StallDraft},
		"a search is left open":    {"SLEEP: 600", "\x03\x12", "\x1b", worker.StallUnknownScreen},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.agent("a", c.script)
			w.keys("a", c.keys)
			w.Until("a", "stalled by "+string(c.cause), func(k *ledger.Worker) bool {
				return k.State() == worker.Stalled && k.Stall().Cause == c.cause
			})
			w.Expect(0, "send", "a", "RUN: "+done)
			w.gate(3, "stalled", "a", "--stall=1500ms")
			equal(w, "the delivery", w.Worker("a").Delivery(), worker.Queued)

			w.keys("a", c.undo)
			w.Await("a", worker.Done)
			equal(w, "messages", len(w.logged("a", "message")), 2)
		})
	}
}
