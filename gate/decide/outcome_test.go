package decide

import (
	"flag"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wavedeck/wavedeck/internal/worker"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// Whatever else is true of a worker, the gate releases exactly on the current round's report, and under --verify
// only with a pass on that report.
func TestTheGateReleasesOnlyWhatItShould(t *testing.T) {
	statuses := rapid.SampledFrom([]worker.Status{worker.StatusPlanned, worker.StatusDone, worker.StatusBlocked, worker.StatusFailed, worker.StatusPartial})
	now := time.Now()
	rapid.Check(t, func(t *rapid.T) {
		w := &worker.Facts{Live: rapid.Bool().Draw(t, "live")}
		w.Launch = &worker.Launch{Since: now.Add(-time.Hour), Activity: rapid.SampledFrom([]worker.Activity{worker.Idle, worker.Busy, worker.AtDialog}).Draw(t, "activity")}
		w.Rounds = []worker.Round{{Message: worker.Message{Kind: worker.MessageBrief}, OpenedAt: now}}
		message := rapid.SampledFrom([]string{"none", "queued", "pasted"}).Draw(t, "message")
		switch message {
		case "queued":
			w.Queue = []worker.Message{{ID: 2}}
		case "pasted":
			w.Rounds = append(w.Rounds, worker.Round{})
		}
		var final worker.Report
		for i, status := range rapid.SliceOfN(statuses, 0, 3).Draw(t, "reports") {
			w.Reports = append(w.Reports, worker.Report{ReportFields: worker.ReportFields{Status: status}, ID: string(rune('a' + i))})
			if status != worker.StatusPlanned {
				final = w.Reports[i]
			}
		}
		verdict := &worker.Verdict{
			Result: rapid.SampledFrom([]worker.Result{worker.Pass, worker.Fail, worker.Inconclusive}).Draw(t, "result"),
			Report: rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "verdict on"),
		}
		terms := Conditions{Verify: rapid.Bool().Draw(t, "verify")}
		got := terms.Evaluate(w, verdict, now).Outcome

		stands := message == "none" && final.Status != ""
		proven := !terms.Verify || verdict.Result == worker.Pass && verdict.Report == final.ID
		if want := stands && final.Status == worker.StatusDone && proven; (got == Released) != want {
			t.Fatalf("outcome %q; should release: %v", got, want)
		}
		if got == "" && (stands || !w.Live || w.Launch.Activity == worker.AtDialog) {
			t.Fatal("it would wait for a worker that can do no more")
		}
		if got == WorkerGone && stands {
			t.Fatalf("outcome %q", got)
		}
	})
}
