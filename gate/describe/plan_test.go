package describe_test

import (
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/internal/apperr"
	is "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestHowARunExits(t *testing.T) {
	needsHuman := func(w *worker.Facts) { w.Spec.Weight = worker.WeightNeedsHuman }
	for name, test := range map[string]struct {
		wave []steps
		want apperr.Kind
	}{
		"all landed":                     {[]steps{{is.Landed}}, 0},
		"one blocked, and its dependant": {[]steps{{is.Blocked}, {is.WaitsFor(1)}}, apperr.NeedsPerson},
		"the lowest code wins":           {[]steps{{is.Failed}, {is.Working, is.Exited}}, apperr.Retry},
		"inconclusive":                   {[]steps{{is.Inconclusive}}, apperr.Rejected},
		"needs-human work":               {[]steps{{needsHuman}}, apperr.NeedsPerson},
		"an undone landing":              {[]steps{{is.Undone, is.Exited}}, apperr.NeedsPerson},
	} {
		f := decide.Facts{Verified: map[int]bool{1: true}}
		for i, steps := range test.wave {
			f.Workers = append(f.Workers, is.New(i+1, string(rune('a'+i)), steps...))
		}
		f.Wave = worker.NewWave(f.Workers...)
		err := describe.PlanError(nil, decide.Decide(f, decide.Policy{Jobs: 1, Goal: decide.ToLand}, time.Now()), f.Wave)
		if got := apperr.KindOf(err); got != test.want {
			t.Errorf("%s: exit %d, want %d: %v", name, got, test.want, err)
		}
	}
}
