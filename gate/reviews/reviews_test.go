package reviews_test

import (
	"testing"

	"github.com/wavedeck/wavedeck/gate/reviews"
	"github.com/wavedeck/wavedeck/internal/ledger"
	is "github.com/wavedeck/wavedeck/internal/testkit/workertest"
)

type steps = []is.Step

func TestAReviewStartsOnlyOnWorkThatCouldBeAccepted(t *testing.T) {
	neverMerged := func(w *ledger.Worker) { w.Current().Verdict.Merged = "" }
	for name, test := range map[string]struct {
		work steps
		want bool
	}{
		"only claimed":                  {steps{is.Done}, false},
		"verified":                      {steps{is.Verified}, true},
		"rejected":                      {steps{is.Rejected}, false},
		"inconclusive":                  {steps{is.Inconclusive}, true},
		"inconclusive before the merge": {steps{is.Inconclusive, neverMerged}, false},
		"verified, with a new message":  {steps{is.Verified, is.Queued(ledger.MessageSend)}, false},
	} {
		if got := reviews.CanStart(is.New(1, "a", test.work...)); got != test.want {
			t.Errorf("%s: CanStart is %v", name, got)
		}
	}
}

func TestWhatAReviewsReportMeans(t *testing.T) {
	type meaning struct{ approves, requestsChanges, needsRerun bool }
	again := is.Queued(ledger.MessageSend)
	twice := func(w *ledger.Worker) { is.After(w, is.Verified, again, is.Verified) }
	edited := func(w *ledger.Worker) { w.Current().Verdict.Tree = "another" }
	lastAttempt := func(w *ledger.Worker) { w.Spec.Attempts = 1 }
	for name, test := range map[string]struct {
		work   steps
		review is.Step
		want   meaning
	}{
		"no report yet":                  {steps{is.Verified}, is.Working, meaning{}},
		"blocked":                        {steps{is.Verified}, is.Blocked, meaning{}},
		"done":                           {steps{is.Verified}, is.Done, meaning{approves: true}},
		"done, on another tree":          {steps{is.Verified, edited}, is.Done, meaning{needsRerun: true}},
		"done, same tree in a new round": {steps{twice}, is.Done, meaning{approves: true}},
		"done, on a reader's old round":  {steps{is.Reader, twice}, is.Done, meaning{needsRerun: true}},
		"failed":                         {steps{is.Verified}, is.Failed, meaning{requestsChanges: true}},
		"failed, with no attempt left":   {steps{lastAttempt, is.Verified}, is.Failed, meaning{}},
		"failed, and sent back already":  {steps{is.Verified, again}, is.Failed, meaning{}},
		"failed, and reworked unchanged": {steps{twice}, is.Failed, meaning{needsRerun: true}},
	} {
		work, review := is.New(1, "a", test.work...), is.New(2, "a-review", is.ReviewOf(1), test.review)
		got := meaning{
			approves:        reviews.Approves(review, work, work.LastVerdict().Tree),
			requestsChanges: reviews.RequestsChanges(review, work),
			needsRerun:      reviews.NeedsRerun(review, work),
		}
		if got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}
