package ledger_test

import (
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	wt "github.com/wavedeck/wavedeck/internal/testkit/workertest"
)

func TestStopAtLimit(t *testing.T) {
	over := ledger.Used{AtWork: time.Hour}
	restarted := func(w *ledger.Worker) { ledger.Edit{Worker: w}.ReplaceLaunch(&ledger.Launch{}) }
	for name, c := range map[string]struct {
		steps []wt.Step
		used  ledger.Used
		want  string
	}{
		"within both":    {[]wt.Step{wt.Working}, ledger.Used{AtWork: 44 * time.Minute, Tokens: 99}, ""},
		"out of time":    {[]wt.Step{wt.Working}, over, "reached its deadline of 45m"},
		"out of tokens":  {[]wt.Step{wt.Working}, ledger.Used{Tokens: 100}, "reached its max-tokens of 100"},
		"not started":    {nil, over, ""},
		"reported":       {[]wt.Step{wt.Done}, over, ""},
		"stopped":        {[]wt.Step{wt.Working, wt.Stopped}, over, ""},
		"being resumed":  {[]wt.Step{wt.Working, wt.Exited, restarted}, over, ""},
		"counted afresh": {[]wt.Step{wt.Working, func(w *ledger.Worker) { w.LimitsFrom = over }}, over, ""},
	} {
		w := wt.New(1, "a", c.steps...)
		w.Spec.Deadline, w.Spec.MaxTokens = 45*time.Minute, 100
		stopped, got := ledger.Edit{Worker: w}.StopAtLimit(c.used), ""
		if stop := w.LimitStop(); stop != nil {
			got = stop.Reason
		}
		if got != c.want || stopped != (c.want != "") || (stopped && w.State() != ledger.Stopped) {
			t.Errorf("%s: %s, %q", name, w.State(), got)
		}
	}
}
