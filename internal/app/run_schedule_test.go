package app

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	is "github.com/wavedeck/wavedeck/internal/testkit/workertest"
)

// A wave gives the steps of the workers a, b, c and so on, which have the numbers 1, 2, 3 and so on.
type wave [][]is.Step

func (steps wave) schedule(o RunOptions) *schedule {
	var workers []*ledger.Worker
	for i := range steps {
		workers = append(workers, is.New(i+1, string(rune('a'+i)), steps[i]...))
	}
	s := newSchedule(o, new(App).deliveryFor(o))
	s.add(workers)
	s.setWorkers(workers, workers[0].Ledger)
	return s
}

func (p pass) String() string {
	var words []string
	for _, j := range p.jobs {
		words = append(words, string(j.action)+" "+j.worker.Name)
	}
	if len(words) == 0 && p.keepWaiting {
		return "wait"
	}
	return strings.Join(words, ", ")
}

func needsHuman(w *ledger.Worker)   { w.Spec.Weight = ledger.WeightNeedsHuman }
func otherAgent(w *ledger.Worker)   { w.Spec.Agent = "other" }
func justNow(w *ledger.Worker)      { w.Launch.Since = time.Now() }
func sessionBreak(w *ledger.Worker) { w.Spec.SessionBreak = true }

func TestWhichJobsARunBegins(t *testing.T) {
	one, two := RunOptions{Jobs: 1}, RunOptions{Jobs: 2}
	landing, patient := RunOptions{Jobs: 1, Land: true}, RunOptions{Jobs: 1, Stall: time.Hour}
	batch := RunOptions{Jobs: 1, Land: true, Batch: true}
	atDialog := []is.Step{is.Working, is.Shows(ledger.AtDialog, "")}
	night := RunOptions{Jobs: 1, Unattended: true, Backoff: time.Minute}
	inError := []is.Step{is.Working, is.Shows(ledger.InError, "API Error: 500"), justNow}
	atLimit := []is.Step{is.Working, is.Shows(ledger.InError, "Usage limit reached")}
	reviewed := []is.Step{is.NeedsReview, is.Verified}
	for name, test := range map[string]struct {
		options RunOptions
		wave    wave
		want    string
	}{
		"as many as there are slots":         {two, wave{{}, {}, {}}, "start a, start b"},
		"pull requests open side by side":    {RunOptions{Jobs: 2, PR: true}, wave{{is.Verified}, {is.Verified}, {is.Verified}}, "deliver a, deliver b"},
		"a working agent fills a slot":       {one, wave{{is.Working}, {}}, "wait"},
		"so does a verification":             {one, wave{{is.Done}, {}}, "verify a"},
		"a blocked worker frees its slot":    {one, wave{{is.Blocked}, {}}, "start b"},
		"so does a long stall":               {one, wave{atDialog, {}}, "start b"},
		"but not a short one":                {patient, wave{atDialog, {}}, "wait"},
		"a rework goes before new work":      {one, wave{{}, {is.Rejected}}, "rework b"},
		"a review goes before new work":      {one, wave{{}, reviewed, {is.ReviewOf(2)}}, "start c"},
		"findings are sent back":             {one, wave{reviewed, {is.ReviewOf(1), is.Failed}}, "send findings a"},
		"approved work is accepted":          {one, wave{reviewed, {is.ReviewOf(1), is.Done}}, "accept a"},
		"accepting needs no slot":            {one, wave{{is.Working}, {is.Verified}}, "accept b"},
		"one lands at a time":                {landing, wave{{is.Accepted}, {is.Verified}}, "deliver a"},
		"landing verifies, and fills a slot": {landing, wave{{is.Done}, {}}, "deliver a"},
		"a batch takes all that are ready":   {batch, wave{{is.Done}, {is.Verified}, {}}, "deliver a, deliver b, start c"},
		"a reader is only accepted":          {landing, wave{{is.Reader, is.Verified}}, "accept a"},
		"an undone landing stays undone":     {landing, wave{{is.Undone, is.Exited}}, ""},
		"a landed worker's agent is ended":   {landing, wave{{is.Landed}}, "end agent a"},
		"but not under a person":             {landing, wave{{is.Landed, is.Held}}, ""},
		"a dependant waits for acceptance":   {two, wave{{is.Verified}, {is.WaitsFor(1)}}, "accept a"},
		"an old inconclusive is tried":       {one, wave{{is.Inconclusive}}, "verify a"},
		"a person at the pane is awaited":    {one, wave{{is.Verified, is.Held}}, "wait"},
		"a worker that is gone is left":      {one, wave{{is.Working, is.Exited}}, ""},
		"unattended, it is resumed":          {night, wave{{is.Working, is.Exited}}, "retry a"},
		"an error is waited out in its slot": {night, wave{inError, {}}, "wait"},
		"a usage limit holds its agent back": {two, wave{atLimit, {}}, ""},
		"but no other agent":                 {two, wave{atLimit, {otherAgent}}, "start b"},
		"unattended, a question is left":     {night, wave{{is.Blocked}}, ""},
		"needs-human work is not started":    {one, wave{{needsHuman}}, ""},
		"nothing starts past session-break":  {two, wave{{sessionBreak}, {}}, "start a"},
	} {
		if got := test.wave.schedule(test.options).next(time.Now()).String(); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestARunningJobIsNotBegunAgain(t *testing.T) {
	s := wave{{}, {}}.schedule(RunOptions{Jobs: 1})
	s.next(time.Now())
	if got := s.next(time.Now()).String(); got != "wait" {
		t.Errorf("the second pass does %q", got)
	}
}

func TestAFailedJobIsTriedAgainOnlyAfterAChange(t *testing.T) {
	s, failure := wave{{is.Done}}.schedule(RunOptions{Jobs: 1}), errors.New("git failed")
	s.finish(jobResult{s.next(time.Now()).jobs[0], failure})
	if got := s.next(time.Now()).String(); got != "" || !errors.Is(s.unfinishedErrors(time.Now()), failure) {
		t.Errorf("after the failure it does %q, and ends with %v", got, s.unfinishedErrors(time.Now()))
	}
	is.Done(s.workers[0])
	if got := s.next(time.Now()).String(); got != "verify a" {
		t.Errorf("after a new report it does %q", got)
	}
}

func TestHowARunExits(t *testing.T) {
	for name, test := range map[string]struct {
		wave wave
		want apperr.Kind
	}{
		"all landed":                     {wave{{is.Landed}}, 0},
		"one blocked, and its dependant": {wave{{is.Blocked}, {is.WaitsFor(1)}}, apperr.NeedsPerson},
		"the lowest code wins":           {wave{{is.Failed}, {is.Working, is.Exited}}, apperr.Retry},
		"inconclusive":                   {wave{{is.Inconclusive}}, apperr.Rejected},
		"needs-human work":               {wave{{needsHuman}}, apperr.NeedsPerson},
		"an undone landing":              {wave{{is.Undone}}, apperr.NeedsPerson},
	} {
		err := test.wave.schedule(RunOptions{Jobs: 1, Land: true}).unfinishedErrors(time.Now())
		if got := apperr.KindOf(err); got != test.want {
			t.Errorf("%s: exit %d, want %d: %v", name, got, test.want, err)
		}
	}
}

func TestTheBackoffDoublesUpToItsLimit(t *testing.T) {
	s := wave{{}}.schedule(RunOptions{Backoff: DefaultBackoff})
	for earlier, want := range map[int]time.Duration{0: 30 * time.Second, 2: 2 * time.Minute, 5: maxBackoff, 99: maxBackoff} {
		if got := s.backoff(earlier); got != want {
			t.Errorf("after %d waits: got %v, want %v", earlier, got, want)
		}
	}
}

func TestAUsageLimitIsWaitedOutUntilItResets(t *testing.T) {
	resets := time.Now().Add(3 * time.Hour)
	limited := []is.Step{is.Working, is.Shows(ledger.InError, ""), func(w *ledger.Worker) { w.Launch.ResetsAt = resets }}
	s := wave{limited, {}}.schedule(RunOptions{Jobs: 1, Unattended: true, Backoff: time.Second})
	if got := s.next(resets.Add(-time.Hour)).String(); got != "wait" {
		t.Errorf("before the reset it does %q", got)
	}
	if got := s.next(resets).String(); got != "carry on a" {
		t.Errorf("at the reset it does %q", got)
	}
}
