package ledger_test

import (
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	wt "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestStopAtLimit(t *testing.T) {
	over := worker.Used{AtWork: time.Hour}
	restarted := func(w *worker.Facts) {
		e := ledger.Edit{Worker: wt.Stored(w)}
		e.ReplaceLaunch(&worker.Launch{})
		*w = e.Facts
	}
	for name, c := range map[string]struct {
		steps []wt.Step
		used  worker.Used
		want  string
	}{
		"within both":    {[]wt.Step{wt.Working}, worker.Used{AtWork: 44 * time.Minute, Tokens: 99}, ""},
		"out of time":    {[]wt.Step{wt.Working}, over, "reached its deadline of 45m"},
		"out of tokens":  {[]wt.Step{wt.Working}, worker.Used{Tokens: 100}, "reached its max-tokens of 100"},
		"not started":    {nil, over, ""},
		"reported":       {[]wt.Step{wt.Done}, over, ""},
		"stopped":        {[]wt.Step{wt.Working, wt.Stopped}, over, ""},
		"being resumed":  {[]wt.Step{wt.Working, wt.Exited, restarted}, over, ""},
		"counted afresh": {[]wt.Step{wt.Working, func(w *worker.Facts) { w.LimitsFrom = over }}, over, ""},
	} {
		w := wt.Stored(wt.New(1, "a", c.steps...))
		w.Spec.Deadline, w.Spec.MaxTokens = 45*time.Minute, 100
		stopped, got := ledger.Edit{Worker: w}.StopAtLimit(c.used), ""
		if stop := w.LimitStop(); stop != nil {
			got = stop.Reason
		}
		if got != c.want || stopped != (c.want != "") || (stopped && w.State() != worker.Stopped) {
			t.Errorf("%s: %s, %q", name, w.State(), got)
		}
	}
}
