package decide

import (
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	is "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// A wave gives the steps of the workers a, b, c and so on, which have the numbers 1, 2, 3 and so on.
type wave [][]is.Step

func (steps wave) facts() Facts {
	f := Facts{Running: map[int]Job{}}
	for i := range steps {
		f.Workers = append(f.Workers, is.New(i+1, string(rune('a'+i)), steps[i]...))
	}
	f.Wave = worker.NewWave(f.Workers...)
	return f
}

func (p Plan) String() string {
	var words []string
	for _, job := range p.Begin {
		words = append(words, string(job.Action)+" "+job.Worker.Name)
	}
	if len(words) == 0 && !p.IsOver() {
		return "wait"
	}
	return strings.Join(words, ", ")
}

func needsHuman(w *worker.Facts)   { w.Spec.Weight = worker.WeightNeedsHuman }
func otherAgent(w *worker.Facts)   { w.Spec.Agent = "other" }
func justNow(w *worker.Facts)      { w.Launch.Since = time.Now() }
func sessionBreak(w *worker.Facts) { w.Spec.SessionBreak = true }

func TestWhichJobsARunBegins(t *testing.T) {
	one, two := Policy{Jobs: 1}, Policy{Jobs: 2}
	landing, patient := Policy{Jobs: 1, Goal: ToLand}, Policy{Jobs: 1, Stall: time.Hour}
	batch := Policy{Jobs: 1, Goal: ToLand, Batch: true}
	pruning := Policy{Jobs: 1, Goal: ToLand, Prune: true}
	atDialog := []is.Step{is.Working, is.Shows(worker.AtDialog, "")}
	night := Policy{Jobs: 1, Unattended: true, Backoff: time.Minute}
	inError := []is.Step{is.Working, is.Shows(worker.InError, "API Error: 500"), justNow}
	atLimit := []is.Step{is.Working, is.Shows(worker.InError, "Usage limit reached")}
	rework := is.Queued(worker.MessageRework)
	reviewed := []is.Step{is.NeedsReview, is.Verified}
	for name, test := range map[string]struct {
		options Policy
		wave    wave
		want    string
	}{
		"as many as there are slots":         {two, wave{{}, {}, {}}, "start a, start b"},
		"pull requests open side by side":    {Policy{Jobs: 2, Goal: ToPullRequest}, wave{{is.Verified}, {is.Verified}, {is.Verified}}, "land a, land b"},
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
		"one lands at a time":                {landing, wave{{is.Accepted}, {is.Verified}}, "land a"},
		"landing verifies, and fills a slot": {landing, wave{{is.Done}, {}}, "land early a"},
		"a batch takes all that are ready":   {batch, wave{{is.Done}, {is.Verified}, {}}, "land early a, land early b, start c"},
		"a reader is only accepted":          {landing, wave{{is.Reader, is.Verified}}, "accept a"},
		"an undone landing stays undone":     {landing, wave{{is.Undone, is.Exited}}, ""},
		"a landed worker's agent is ended":   {landing, wave{{is.Landed}}, "end agent a"},
		"and then it is pruned, in its slot": {pruning, wave{{is.Landed, is.Exited}, {}}, "prune a"},
		"but not before":                     {pruning, wave{{is.Landed}, {}}, "end agent a"},
		"nor what has not landed":            {pruning, wave{{is.Working, is.Stopped, is.Exited}}, ""},
		"but not under a person":             {landing, wave{{is.Landed, is.Held}}, ""},
		"a dependant waits for acceptance":   {two, wave{{is.Verified}, {is.WaitsFor(1)}}, "accept a"},
		"an old inconclusive is tried":       {one, wave{{is.Inconclusive}}, "verify a"},
		"a person at the pane is awaited":    {one, wave{{is.Verified, is.Held}}, "wait"},
		"stopped work does not land":         {landing, wave{{is.Accepted, is.Stopped}}, ""},
		"a lost race needs no attempt":       {night, wave{{is.Rejected, rework, conflictWith("one")}}, "merge a"},
		"the same conflict again does":       {night, wave{{conflictWith("one"), rework, conflictWith("one")}}, ""},
		"a worker that is gone is left":      {one, wave{{is.Working, is.Exited}}, ""},
		"unattended, it is resumed":          {night, wave{{is.Working, is.Exited}}, "retry a"},
		"an error is waited out in its slot": {night, wave{inError, {}}, "wait"},
		"a usage limit holds its agent back": {two, wave{atLimit, {}}, ""},
		"but no other agent":                 {two, wave{atLimit, {otherAgent}}, "start b"},
		"unattended, a question is left":     {night, wave{{is.Blocked}}, ""},
		"needs-human work is not started":    {one, wave{{needsHuman}}, ""},
		"nothing starts past session-break":  {Policy{Jobs: 2, BreakAt: 1}, wave{{sessionBreak}, {}}, "start a"},
	} {
		if got := Decide(test.wave.facts(), test.options, time.Now()).String(); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestTheBackoffDoublesUpToItsLimit(t *testing.T) {
	s := Policy{Backoff: DefaultBackoff}
	for earlier, want := range map[int]time.Duration{0: 30 * time.Second, 2: 2 * time.Minute, 5: maxBackoff, 99: maxBackoff} {
		if got := s.backoff(earlier); got != want {
			t.Errorf("after %d waits: got %v, want %v", earlier, got, want)
		}
	}
}

func TestAUsageLimitIsWaitedOutUntilItResets(t *testing.T) {
	resets := time.Now().Add(3 * time.Hour)
	limited := []is.Step{is.Working, is.Shows(worker.InError, ""), func(w *worker.Facts) { w.Launch.ResetsAt = resets }}
	f, p := wave{limited, {}}.facts(), Policy{Jobs: 1, Unattended: true, Backoff: time.Second}
	if got := Decide(f, p, resets.Add(-time.Hour)).String(); got != "wait" {
		t.Errorf("before the reset it does %q", got)
	}
	if got := Decide(f, p, resets).String(); got != "carry on a" {
		t.Errorf("at the reset it does %q", got)
	}
}

func conflictWith(base string) is.Step {
	return func(w *worker.Facts) {
		is.Conflicting(w)
		w.Current().Verdict.Onto = base
	}
}

func TestARunningJobIsNotBegunAgain(t *testing.T) {
	f, p := wave{{}, {}}.facts(), Policy{Jobs: 1}
	f.Running[1] = Decide(f, p, time.Now()).Begin[0]
	if got := Decide(f, p, time.Now()).String(); got != "wait" {
		t.Errorf("the second decision is %q", got)
	}
}

func TestWhenAFailedJobIsTriedAgain(t *testing.T) {
	now := time.Now()
	plain, night := Policy{Jobs: 1}, Policy{Jobs: 1, Unattended: true}
	hint := []string{"move the file"}
	for name, test := range map[string]struct {
		policy  Policy
		failure worker.Failure
		age     time.Duration
		want    string
	}{
		"not at once":                 {plain, worker.Failure{Count: 1}, 0, "wait"},
		"after a second":              {plain, worker.Failure{Count: 1}, time.Second, "verify a"},
		"then after two":              {plain, worker.Failure{Count: 2}, time.Second, "wait"},
		"three times at most":         {plain, worker.Failure{Count: 3}, time.Hour, ""},
		"but for a lost link":         {plain, worker.Failure{Count: 9, Unreachable: true}, time.Second, "verify a"},
		"or by a patient run":         {night, worker.Failure{Count: 99}, longestRetry, "verify a"},
		"which stays for it":          {night, worker.Failure{Count: 99}, 0, "wait"},
		"unless it needs a person":    {night, worker.Failure{Count: 3, Kind: apperr.Usage, Hints: hint}, 0, ""},
		"and tries even that again":   {night, worker.Failure{Count: 3, Kind: apperr.Usage, Hints: hint}, time.Hour, "verify a"},
		"not before the forge allows": {night, worker.Failure{Count: 1, RetryAfter: time.Hour}, time.Minute, "wait"},
		"never if it is final":        {night, worker.Failure{Count: 1, Final: true}, time.Hour, ""},
		"afresh by a later run":       {Policy{Jobs: 1, Began: now}, worker.Failure{Count: 3, Final: true}, time.Minute, "verify a"},
	} {
		f := wave{{is.Done}}.facts()
		w, failure := f.Workers[0], test.failure
		failure.Action, failure.Work, failure.At = string(Verify), w.Progress(), now.Add(-test.age)
		w.LastFailure, w.Launch.Activity = &failure, worker.Idle
		if got := Decide(f, test.policy, now).String(); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
		is.Done(w)
		if got := Decide(f, test.policy, now).String(); got != "verify a" {
			t.Errorf("%s: after a new report it does %q", name, got)
		}
	}
}

func TestAPersonsRemarkReachesAWorkerThatHasGivenUp(t *testing.T) {
	attempts := func(n int) is.Step { return func(w *worker.Facts) { w.Spec.Attempts = n } }
	for name, c := range map[string]struct {
		steps []is.Step
		hears bool
	}{
		"blocked":              {[]is.Step{is.Blocked}, true},
		"failed":               {[]is.Step{is.Reported(worker.StatusFailed, "No.")}, true},
		"partial":              {[]is.Step{is.Reported(worker.StatusPartial, "Half.")}, true},
		"silent":               {[]is.Step{attempts(1), is.Working, is.Silent}, true},
		"gone":                 {[]is.Step{attempts(1), is.Working, is.Exited}, true},
		"rejected":             {[]is.Step{attempts(1), is.Rejected}, true},
		"a retry comes first":  {[]is.Step{attempts(3), is.Working, is.Silent}, false},
		"a rework comes first": {[]is.Step{attempts(3), is.Rejected}, false},
		"at work":              {[]is.Step{is.Working}, false},
	} {
		for _, byBot := range []bool{false, true} {
			f := wave{c.steps}.facts()
			f.Workers[0].Pushed = &worker.Pushed{Pull: &worker.PullRequest{State: worker.PullOpen, Remarks: []worker.Remark{{Key: "1", ByBot: byBot}}}}
			plan := Decide(f, Policy{Jobs: 1, Goal: ToPullRequest, Unattended: true}, time.Now())
			if hears := plan.String() == string(Feedback)+" a"; hears != (c.hears && !byBot) {
				t.Errorf("%s, by a bot %t: it does %q", name, byBot, plan)
			}
		}
	}
}
