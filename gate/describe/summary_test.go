package describe_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/describe"
	wt "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/agents"
)

func TestWhatASummarySaysOfAWorker(t *testing.T) {
	rework, message := wt.Queued(worker.MessageRework), wt.Queued(worker.MessageSend)
	for name, c := range map[string]struct {
		steps         []wt.Step
		next, retried string
	}{
		"waiting":            {},
		"working":            {steps: []wt.Step{wt.Working}},
		"verified":           {steps: []wt.Step{wt.Verified}},
		"stopped":            {steps: []wt.Step{wt.Working, wt.Stopped}},
		"a rework is due":    {steps: []wt.Step{wt.Rejected}},
		"answered":           {steps: []wt.Step{wt.Blocked, message, wt.Done}},
		"told more":          {steps: []wt.Step{wt.Done, message, wt.Done}},
		"blocked":            {steps: []wt.Step{wt.Blocked}, next: "resume a ANSWER"},
		"gone":               {steps: []wt.Step{wt.Working, wt.Exited}, next: "resume a"},
		"at a dialog":        {steps: []wt.Step{wt.Working, wt.Shows(worker.AtDialog, "Allow?")}, next: "attach a"},
		"unreachable":        {steps: []wt.Step{wt.Working, func(w *worker.Facts) { w.Placement, w.Unreachable = &worker.Placement{Machine: "big"}, true }}, next: "doctor"},
		"damaged":            {steps: []wt.Step{wt.Damaged}, next: "show a"},
		"landing undone":     {steps: []wt.Step{wt.Undone}, next: "land a"},
		"attempts spent":     {[]wt.Step{wt.Rejected, rework, wt.Rejected}, "resume a TEXT", "rejected"},
		"told to carry on":   {steps: []wt.Step{wt.Working, wt.Silent, message, wt.Landed}, retried: "silent"},
		"its review said no": {steps: []wt.Step{wt.NeedsReview, wt.Verified, rework, wt.Working}, retried: "rejected"},
	} {
		var s describe.WaveSummary
		s.Add(wt.Stored(wt.New(1, "a", c.steps...)), nil, worker.NewWave())
		row, retried := s.Workers[0], ""
		for _, retry := range row.Retries {
			retried += string(retry.After)
		}
		if row.Next != c.next || retried != c.retried || (row.NeedsYou == "") != (c.next == "") {
			t.Errorf("%s: needs you %q, next %q, retried %q", name, row.NeedsYou, row.Next, retried)
		}
	}
}

func TestASummaryGivesMoneyOnlyWhereItIsRecorded(t *testing.T) {
	var s describe.WaveSummary
	text := func() string { return s.Text(strings.TrimSpace) }
	s.Add(wt.Stored(wt.New(1, "a", wt.Landed)), &agents.Usage{Input: 20000, Output: 1000}, worker.NewWave())
	s.Add(wt.Stored(wt.New(2, "b", wt.Done)), nil, worker.NewWave())
	if got := text(); strings.Contains(got, "$") || !strings.Contains(got, "21k tokens (not known for 1 worker)") {
		t.Errorf("got:\n%s", got)
	}
	s.Add(wt.Stored(wt.New(3, "c", wt.Done)), &agents.Usage{Output: 1, Cost: 1.5}, worker.NewWave())
	if got := text(); strings.Count(got, "$1.50") != 2 || strings.Count(got, "$") != 2 {
		t.Errorf("got:\n%s", got)
	}
}

func TestASummaryLeadsWithPullRequestsAndQuestions(t *testing.T) {
	var s describe.WaveSummary
	add := func(name string, step wt.Step, pull *worker.PullRequest) {
		w := wt.New(len(s.Workers)+1, name, step)
		if w.Spec.Source = "https://forge.test/o/r/issues/9"; pull != nil {
			pull.Title, pull.URL, pull.State = "Add "+name, "https://forge.test/"+name, cmp.Or(pull.State, worker.PullOpen)
			w.Pushed = &worker.Pushed{Pull: pull}
			if accepted := w.Current().Accepted; accepted != nil {
				w.Pushed.Pushes = []worker.Push{{Round: 1, Snapshot: accepted.Snapshot}}
			}
		}
		s.Add(wt.Stored(w), nil, worker.NewWave())
	}
	add("q", wt.Reported(worker.StatusBlocked, "Which?"), nil)
	add("m", wt.Landed, &worker.PullRequest{State: worker.PullMerged})
	add("w", wt.Accepted, &worker.PullRequest{CI: worker.CI{Checks: worker.ChecksPending}})
	add("r", wt.Accepted, &worker.PullRequest{CI: worker.CI{Checks: worker.ChecksFail, Failed: []worker.FailedJob{{Name: "test"}}}})
	add("g", wt.Accepted, &worker.PullRequest{CI: worker.CI{Checks: worker.ChecksPass}})
	add("f", func(w *worker.Facts) {
		wt.Reported(worker.StatusFailed, "No.")(w)
		w.Spec.IssueURL = "https://forge.test/o/r/issues/9"
	}, nil)
	const want = `Pull requests: 1 green, 1 red, 1 waiting, 1 merged; 1 question; 1 other issue for you
  green     Add g  https://forge.test/g
  red       Add r  https://forge.test/r
            has not passed CI: "test" failed
  waiting   Add w  https://forge.test/w
  merged    Add m  https://forge.test/m
  question  Goal of q  https://forge.test/o/r/issues/9
            "Which?"
  issue     Goal of f  https://forge.test/o/r/issues/9
            reported failed, and says "No."
`
	if got := s.Text(strings.TrimSpace); !strings.HasPrefix(got, want) || !strings.Contains(got, "3 open pull requests, 1 landed") {
		t.Errorf("got:\n%s", got)
	}
}

func TestADraftThatChangedItsTestsNeedsAPerson(t *testing.T) {
	w := wt.New(1, "a", wt.Accepted)
	accepted := w.Current().Accepted
	accepted.AsDraft, w.Verdict().Judges = true, []string{"a_test.go"}
	w.Pushed = &worker.Pushed{Pull: &worker.PullRequest{State: worker.PullOpen, Draft: true, CI: worker.CI{Checks: worker.ChecksPass}}}
	w.Pushed.Pushes = []worker.Push{{Round: 1, Snapshot: accepted.Snapshot}}
	var s describe.WaveSummary
	s.Add(wt.Stored(w), nil, worker.NewWave())
	got := s.Text(strings.TrimSpace)
	if strings.Count(got, `passes only with its own "a_test.go"`) != 2 || !strings.Contains(got, "1 waiting for you") || !strings.Contains(got, "needs you (accepted)") {
		t.Errorf("got:\n%s", got)
	}
}
