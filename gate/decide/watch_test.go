package decide

import (
	"testing"
	"time"

	is "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestWhenAWatchingRunPrunesWorkThatHasNotLanded(t *testing.T) {
	withdrawn := func(why string) is.Step {
		return func(w *worker.Facts) {
			is.Stopped(w)
			w.StopReason, w.Issue.WhyWithdrawn = worker.IssueWithdrawn, why
		}
	}
	pull := func(state worker.PullState) is.Step {
		return func(w *worker.Facts) {
			w.Pushed = &worker.Pushed{Pull: &worker.PullRequest{State: state, ChangedAt: time.Now()}}
		}
	}
	const day = 24 * time.Hour
	closed := withdrawn(worker.IssueIsClosed)
	for name, c := range map[string]struct {
		steps    []is.Step
		later    time.Duration
		isPruned bool
	}{
		"a closed issue":            {[]is.Step{is.Working, closed}, time.Hour, true},
		"which may be reopened":     {[]is.Step{is.Working, closed}, time.Minute, false},
		"before its start":          {[]is.Step{closed}, time.Hour, true},
		"with an open pull request": {[]is.Step{is.Accepted, pull(worker.PullOpen), closed}, 99 * day, false},
		"a closed pull request":     {[]is.Step{is.Accepted, is.Exited, pull(worker.PullClosed)}, time.Hour, true},
		"only just closed":          {[]is.Step{is.Accepted, is.Exited, pull(worker.PullClosed)}, time.Minute, false},
		"a lost label":              {[]is.Step{is.Working, withdrawn("no label")}, day, false},
		"lost long ago":             {[]is.Step{is.Working, withdrawn("no label")}, 8 * day, true},
		"stopped by hand":           {[]is.Step{is.Working, is.Stopped}, 99 * day, false},
	} {
		p := Policy{Jobs: 1, Watch: true, Prune: true, Poll: 30 * time.Second}
		if got := Decide(wave{c.steps}.facts(), p, time.Now().Add(c.later)).String(); (got == "prune a") != c.isPruned {
			t.Errorf("%s: it does %q", name, got)
		}
	}
}

func TestAWatchingRunPrunesWhatIsLeftOfABrief(t *testing.T) {
	rival := func(w *worker.Facts) {
		w.Spec.Group, w.Pushed = worker.Group{Name: "g", First: 1}, &worker.Pushed{} // as under --pr, before any push
	}
	pull := func(state worker.PullState) is.Step {
		return func(w *worker.Facts) { w.Pushed.Pull = &worker.PullRequest{State: state} }
	}
	pruned := func(w *worker.Facts) { w.Live, w.PrunedAt, w.PrunedByRun = false, time.Now(), true }
	byHand := func(w *worker.Facts) { w.PrunedByRun = false }
	elsewhere := func(w *worker.Facts) { w.Placement = &worker.Placement{Sent: true} }
	removed := func(w *worker.Facts) { w.Placement.Removed = true }
	loser := []is.Step{is.Working, is.Stopped, rival}
	review := []is.Step{is.Reader, is.Accepted, is.Exited, func(w *worker.Facts) { w.Spec.Subject = 1 }}
	for name, c := range map[string]struct {
		wave wave
		want string
	}{
		"a rival of merged work":       {wave{{is.Landed, rival, pruned}, loser}, "b"},
		"of work that is proposed":     {wave{{is.Accepted, is.Exited, rival, pull(worker.PullOpen)}, loser}, ""},
		"of work that was rejected":    {wave{{is.Accepted, is.Stopped, rival, pull(worker.PullClosed), pruned}, loser}, "b"},
		"with its own pull request":    {wave{{is.Landed, rival, pruned}, {is.Working, is.Stopped, rival, pull(worker.PullOpen)}}, ""},
		"rivals stopped by hand":       {wave{loser, loser}, ""},
		"what a machine still has":     {wave{{is.Landed, elsewhere, pruned}}, "a"},
		"and no longer has":            {wave{{is.Landed, elsewhere, pruned, removed}}, ""},
		"the review of pruned work":    {wave{{is.NeedsReview, is.Landed, pruned}, review}, "b"},
		"which a person chose to keep": {wave{{is.NeedsReview, is.Landed, pruned, byHand}, review}, ""},
	} {
		got := ""
		for _, job := range Decide(c.wave.facts(), Policy{Jobs: 1, Watch: true, Prune: true}, time.Now().Add(time.Second)).Begin {
			if job.Action == Prune {
				got += job.Worker.Name
			}
		}
		if got != c.want {
			t.Errorf("%s: it prunes %q, not %q", name, got, c.want)
		}
	}
}

func TestAFullDiskHoldsWorkBackAndCostsNoAttempt(t *testing.T) {
	before, after := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	gone := []is.Step{is.Working, is.Exited}
	for name, c := range map[string]struct {
		steps []is.Step
		disk  FullDisk
		want  string
	}{
		"nothing starts":       {nil, FullDisk{before, after, true}, "wait"},
		"nothing is checked":   {[]is.Step{is.Done}, FullDisk{before, after, true}, "wait"},
		"but room is made":     {[]is.Step{is.Landed, is.Exited}, FullDisk{before, after, true}, "prune a"},
		"it ended meanwhile":   {gone, FullDisk{before, after, false}, "carry on a"},
		"it could not report":  {[]is.Step{is.Working, is.Silent}, FullDisk{before, after, false}, "carry on a"},
		"it had ended earlier": {gone, FullDisk{after, after, false}, ""},
		"it began afterwards":  {gone, FullDisk{before.AddDate(-1, 0, 0), before.AddDate(-1, 0, 0), false}, ""},
	} {
		f := wave{c.steps}.facts()
		f.FullDisk = c.disk
		if got := Decide(f, Policy{Jobs: 1, Watch: true, Prune: true}, after).String(); got != c.want {
			t.Errorf("%s: it does %q", name, got)
		}
	}
}
