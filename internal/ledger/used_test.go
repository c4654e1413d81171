package ledger_test

import (
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func minute(n int) time.Time { return time.Date(2026, 1, 1, 0, n, 0, 0, time.UTC) }

// begun is a round that was typed at the given minute.
func begun(n int) worker.Round { return worker.Round{TypedAt: minute(n), OpenedAt: minute(n)} }

func TestTimeAtWork(t *testing.T) {
	done := []worker.Report{{ReportFields: worker.ReportFields{Status: worker.StatusDone}, At: minute(20)}}
	resumeAt50 := func(w *ledger.Worker) {
		ledger.Edit{Worker: w}.ReplaceLaunch(&worker.Launch{Activity: worker.Busy})
		w.Live, w.StoppedAt, w.Rounds = true, time.Time{}, append(w.Rounds, begun(50))
	}
	// Each worker got its brief at minute 10, and is read at minute 60.
	for name, c := range map[string]struct {
		happen  func(w *ledger.Worker)
		minutes time.Duration
	}{
		"working":     {func(*ledger.Worker) {}, 50},
		"not started": {func(w *ledger.Worker) { w.Launch, w.Rounds = nil, nil }, 0},
		"reported":    {func(w *ledger.Worker) { w.Reports = done }, 10},
		"silent":      {func(w *ledger.Worker) { w.Rounds[0].SilentAt = minute(15) }, 5},
		"exited":      {func(w *ledger.Worker) { w.Live, w.Launch.Exit = false, &worker.Exit{At: minute(30)} }, 20},
		"host killed": {func(w *ledger.Worker) { w.Live, w.UpdatedAt = false, minute(12) }, 2},
		"at a dialog": {func(w *ledger.Worker) { w.Launch.Activity, w.Launch.Since = worker.AtDialog, minute(25) }, 15},
		"waiting for its person": {func(w *ledger.Worker) {
			w.Spec.Interactive, w.Launch.Activity, w.Launch.Since = true, worker.Idle, minute(12)
		}, 2},
		"restarted after a wait for its person": {func(w *ledger.Worker) {
			w.Spec.Interactive, w.Launch.Activity, w.Launch.Since = true, worker.Idle, minute(12)
			w.Live, w.Launch.Exit = false, &worker.Exit{At: minute(49)}
			resumeAt50(w)
		}, 12},
		"sent back": {func(w *ledger.Worker) {
			w.Rounds[0].Finals = done
			w.Rounds = append(w.Rounds, begun(40))
		}, 30},
		"an error that the next round ends": {func(w *ledger.Worker) {
			w.Rounds = append(w.Rounds, begun(40))
			w.Rounds[1].Stalls = []worker.Span{{From: minute(15), To: minute(41)}}
		}, 24},
		"stopped and resumed": {func(w *ledger.Worker) {
			w.Live, w.StoppedAt, w.UpdatedAt = false, minute(20), minute(45)
			resumeAt50(w)
		}, 20},
		"restarted at a usage limit": {func(w *ledger.Worker) {
			w.Launch.Activity, w.Launch.Since = worker.InError, minute(13)
			w.Live, w.Launch.Exit = false, &worker.Exit{At: minute(49)}
			resumeAt50(w)
		}, 13},
	} {
		w := &ledger.Worker{Facts: worker.Facts{Live: true, SeenAt: minute(60)}}
		w.Launch, w.Rounds = &worker.Launch{Activity: worker.Busy}, []worker.Round{begun(10)}
		c.happen(w)
		if got := w.TimeAtWork(); got != c.minutes*time.Minute {
			t.Errorf("%s: got %v, want %d minutes", name, got, c.minutes)
		}
	}
}

func TestAConversationThatComesBackCountsOnce(t *testing.T) {
	e := ledger.Edit{Worker: &ledger.Worker{}}
	for _, path := range []string{"one", "one", "two", "one", "two"} {
		e.SetTranscript(path, path)
	}
	if got := e.Transcripts(); len(got) != 2 {
		t.Errorf("got %v", got)
	}
}
