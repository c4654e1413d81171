package worker_test

import (
	"testing"

	is "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestAReviewStartsOnlyOnWorkThatCouldBeAccepted(t *testing.T) {
	neverMerged := func(w *worker.Facts) { w.Current().Verdict.Merged = "" }
	for name, test := range map[string]struct {
		work []is.Step
		want bool
	}{
		"only claimed":                  {[]is.Step{is.Done}, false},
		"verified":                      {[]is.Step{is.Verified}, true},
		"rejected":                      {[]is.Step{is.Rejected}, false},
		"inconclusive":                  {[]is.Step{is.Inconclusive}, true},
		"inconclusive before the merge": {[]is.Step{is.Inconclusive, neverMerged}, false},
		"verified, with a new message":  {[]is.Step{is.Verified, is.Queued(worker.MessageSend)}, false},
	} {
		if got := (worker.Pair{Work: is.New(1, "a", test.work...)}).CanStart(); got != test.want {
			t.Errorf("%s: CanStart is %v", name, got)
		}
	}
}

func TestWhatAReviewsReportMeans(t *testing.T) {
	type meaning struct{ approves, requestsChanges, needsRerun bool }
	again := is.Queued(worker.MessageSend)
	twice := func(w *worker.Facts) { is.After(w, is.Verified, again, is.Verified) }
	edited := func(w *worker.Facts) { w.Current().Verdict.Tree = "another" }
	lastAttempt := func(w *worker.Facts) { w.Spec.Attempts = 1 }
	for name, test := range map[string]struct {
		work   []is.Step
		review is.Step
		want   meaning
	}{
		"no report yet":                  {[]is.Step{is.Verified}, is.Working, meaning{}},
		"blocked":                        {[]is.Step{is.Verified}, is.Blocked, meaning{}},
		"done":                           {[]is.Step{is.Verified}, is.Done, meaning{approves: true}},
		"done, on another tree":          {[]is.Step{is.Verified, edited}, is.Done, meaning{needsRerun: true}},
		"done, same tree in a new round": {[]is.Step{twice}, is.Done, meaning{approves: true}},
		"done, on a reader's old round":  {[]is.Step{is.Reader, twice}, is.Done, meaning{needsRerun: true}},
		"failed":                         {[]is.Step{is.Verified}, is.Failed, meaning{requestsChanges: true}},
		"failed, with no attempt left":   {[]is.Step{lastAttempt, is.Verified}, is.Failed, meaning{}},
		"failed, and sent back already":  {[]is.Step{is.Verified, again}, is.Failed, meaning{}},
		"failed, and reworked unchanged": {[]is.Step{twice}, is.Failed, meaning{needsRerun: true}},
	} {
		work, review := is.New(1, "a", test.work...), is.New(2, "a-review", is.ReviewOf(1), test.review)
		pair := worker.Pair{Work: work, Review: review}
		got := meaning{
			approves:        pair.Approves(work.LastVerdict().Tree),
			requestsChanges: pair.RequestsChanges(),
			needsRerun:      pair.NeedsRerun(),
		}
		if got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}
