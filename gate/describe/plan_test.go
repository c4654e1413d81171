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
		err := describe.PlanError(nil, decide.Decide(f, decide.Policy{Jobs: 1, Goal: decide.ToLand}, time.Now()))
		if got := apperr.KindOf(err); got != test.want {
			t.Errorf("%s: exit %d, want %d: %v", name, got, test.want, err)
		}
	}
}

func TestARunSaysWhyItSkipsStoppedWork(t *testing.T) {
	w := is.New(1, "a", is.Accepted, is.Stopped)
	facts := decide.Facts{Workers: []*worker.Facts{w}, Wave: worker.NewWave(w), Verified: map[int]bool{1: true}}
	plan := decide.Decide(facts, decide.Policy{Jobs: 1, Goal: decide.ToLand}, time.Now())
	if len(plan.Begin) > 0 || len(plan.Waiting) != 1 || plan.Waiting[0].Cause != decide.StoppedUnlanded {
		t.Fatalf("the plan begins %v, and waits for %v", plan.Begin, plan.Waiting)
	}
	err := describe.PlanError(nil, plan)
	const want = `worker "a" was stopped, and a run does not land it; "wavedeck land a" does`
	if apperr.KindOf(err) != apperr.NeedsPerson || apperr.Line(err) != want {
		t.Errorf("exit %d: %v", apperr.KindOf(err), err)
	}
}
