package decide

import (
	"flag"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// Whatever else is true of a worker, the gate releases exactly on the current round's report, and under --verify
// only with a pass on that report.
func TestTheGateReleasesOnlyWhatItShould(t *testing.T) {
	statuses := rapid.SampledFrom([]ledger.Status{ledger.StatusPlanned, ledger.StatusDone, ledger.StatusBlocked, ledger.StatusFailed, ledger.StatusPartial})
	now := time.Now()
	rapid.Check(t, func(t *rapid.T) {
		w := &ledger.Worker{Live: rapid.Bool().Draw(t, "live")}
		w.Launch = &ledger.Launch{Since: now.Add(-time.Hour), Activity: rapid.SampledFrom([]ledger.Activity{ledger.Idle, ledger.Busy, ledger.AtDialog}).Draw(t, "activity")}
		w.Rounds = []ledger.Round{{Message: ledger.Message{Kind: ledger.MessageBrief}, OpenedAt: now}}
		message := rapid.SampledFrom([]string{"none", "queued", "pasted"}).Draw(t, "message")
		switch message {
		case "queued":
			w.Queue = []ledger.Message{{ID: 2}}
		case "pasted":
			w.Rounds = append(w.Rounds, ledger.Round{})
		}
		var final ledger.Report
		for i, status := range rapid.SliceOfN(statuses, 0, 3).Draw(t, "reports") {
			w.Reports = append(w.Reports, ledger.Report{ReportFields: ledger.ReportFields{Status: status}, ID: string(rune('a' + i))})
			if status != ledger.StatusPlanned {
				final = w.Reports[i]
			}
		}
		verdict := &ledger.Verdict{
			Result: rapid.SampledFrom([]ledger.Result{ledger.Pass, ledger.Fail, ledger.Inconclusive}).Draw(t, "result"),
			Report: rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "verdict on"),
		}
		terms := Conditions{Verify: rapid.Bool().Draw(t, "verify")}
		got := terms.Evaluate(w, verdict, now).Outcome

		stands := message == "none" && final.Status != ""
		proven := !terms.Verify || verdict.Result == ledger.Pass && verdict.Report == final.ID
		if want := stands && final.Status == ledger.StatusDone && proven; (got == Released) != want {
			t.Fatalf("outcome %q; should release: %v", got, want)
		}
		if got == "" && (stands || !w.Live || w.Launch.Activity == ledger.AtDialog) {
			t.Fatal("it would wait for a worker that can do no more")
		}
		if got == WorkerGone && stands {
			t.Fatalf("outcome %q", got)
		}
	})
}
