package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

func TestRacingInboxesHandOutEachEventOnce(t *testing.T) {
	w := newWorld(t)
	for i := range 5 {
		w.plain(fmt.Sprint("w", i), done)
	}
	w.gate(exitOK, "released", "--all")
	equal(w, "peeked", len(w.JSON(exitOK, "inbox", "--peek").Messages), 5)
	var racers []*clitest.Running
	for range 10 {
		racers = append(racers, w.Start("inbox", "--json"))
	}
	var ids []string
	for _, racer := range racers {
		for _, m := range racer.Doc(exitOK).Messages {
			ids = append(ids, m.ID)
		}
	}
	slices.Sort(ids)
	equal(w, "handed out", len(ids), 5)
	equal(w, "different", len(slices.Compact(ids)), 5)
}

func TestAHandoffIsShortAndEnough(t *testing.T) {
	w := newWorld(t)
	long := strings.Repeat("a long line of words ", 9)
	for i := range 6 {
		script := "wavedeck report --status blocked --note '" + long + "'"
		if i == 0 {
			script = "touch f; " + done
		}
		w.plain(fmt.Sprint("a-worker-name-", i), script, "--prompt", long, "--check=true")
		w.ended(fmt.Sprint("a-worker-name-", i))
	}
	w.Expect(exitOK, "verify", "1")
	w.Expect(exitOK, "inbox", "bind", "--holder=session-1")
	w.Expect(exitOK, "handoff", "--note=Land in order of number")
	text := w.Expect(exitOK, "handoff").Stdout
	if n := len([]rune(text)); n > 2000 {
		t.Fatalf("%d characters:\n%s", n, text)
	}
	w.contains(text, "session-1", "Land in order of number", "pass", "wavedeck resume a-worker-name-5")
	_, next, _ := strings.Cut(text, "next: wavedeck ")
	next, _, _ = strings.Cut(next, "\n")
	w.Expect(exitOK, strings.Fields(next)...)
	equal(w, "after its next command", w.Worker("1").State(), worker.Landed)
}
