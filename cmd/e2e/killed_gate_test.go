package e2e_test

import (
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestRestartingTheGateNeverResetsAttempts(t *testing.T) {
	w := newWorld(t)
	w.plain("a", "echo wrong >> file; echo run >> $T/runs; "+done, "--check=false", "--attempts=3")
	interrupted := w.Start("gate", "a", "--rework")
	w.Until("a", "in round 2", func(k *ledger.Worker) bool { return len(k.Rounds) >= 2 })
	_ = interrupted.Cmd.Process.Kill() // unless it has ended
	interrupted.Wait()
	w.gate(exitRejected, "rejected", "a", "--rework")
	w.gate(exitRejected, "rejected", "a", "--rework")
	equal(w, "runs", strings.Count(w.read("runs"), "run"), 3)
}

func TestKillingTheGateNeitherStopsNorRepeatsACheck(t *testing.T) {
	w := newWorld(t)
	began, hasBegun := w.latch("began")
	wait, open := w.latch("end")
	w.plain("a", "touch file; "+done, "--check=echo ran >> $T/checks; "+began+"; "+wait)
	first := w.Start("gate", "a", "--verify")
	hasBegun()
	w.kill(first.Cmd.Process.Pid)
	first.Wait()
	equal(w, "state", w.Worker("a").State(), worker.Checking)
	w.gate(exitRetry, "timeout", "a", "--verify", "--timeout=300ms")
	second := w.Start("gate", "a", "--verify")
	open()
	second.Expect(exitOK)
	equal(w, "checks", w.read("checks"), "ran\n")
}
