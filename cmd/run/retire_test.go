package run

import (
	"slices"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestANewRunTakesUpWhatTheLastLeftToPrune(t *testing.T) {
	x := verifytest.New(t)
	const url = "https://forge.test/o/r/issues/1"
	add := func(name, label string, edit func(ledger.Edit)) *ledger.Worker {
		w := x.Done(name, worker.Spec{})
		w.Edit(func(e ledger.Edit) {
			e.Spec.Source, e.Issue.Label = url, label
			edit(e)
		})
		return w.Load()
	}
	pruned := func(e ledger.Edit) { e.PrunedAt, e.PrunedByRun = time.Now(), true }
	own, others := add("own", "agent", pruned), add("others", "other", pruned)
	add("own-review", "", func(e ledger.Edit) { e.Spec.Subject = own.Number })
	add("others-review", "", func(e ledger.Edit) { e.Spec.Subject = others.Number })
	stopped := add("stopped", "agent", func(e ledger.Edit) { e.StoppedAt = time.Now() })
	loser := add("g-2", "agent", func(e ledger.Edit) { e.StoppedAt, e.Spec.Group.Name = time.Now(), "g" })

	a, o := &app.App{Repo: x.Repo, Ledger: x.Ledger}, Options{Label: "agent"}
	left, err := leftByPrunes(o).take(t.Context(), a)
	x.Must(err)
	left = append(left, (&issueList{options: o}).leftToPrune(a, map[string][]*ledger.Worker{url: {stopped, loser}})...)
	if got := ledger.Names(left); !slices.Equal(got, []string{"own-review", "g-2"}) {
		t.Errorf("it takes up %q", got)
	}
}
