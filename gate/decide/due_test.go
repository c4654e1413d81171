package decide

import (
	"testing"

	is "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

type steps = []is.Step

func TestWhatIsDueForAWorkerOnItsOwn(t *testing.T) {
	noCheck := func(w *worker.Facts) { w.Spec.Check = nil }
	noBranch := func(w *worker.Facts) { w.Spec.BaseBranch = "" }
	checking := func(w *worker.Facts) { w.Checking = true }
	draft := func(w *worker.Facts) { w.Launch.Draft = true }
	conflict := is.Conflicting
	rework := is.Queued(worker.MessageRework)
	for name, test := range map[string]struct {
		steps steps
		want  Action
	}{
		"waiting":                       {nil, Start},
		"working":                       {steps{is.Working}, Wait},
		"working, with a draft":         {steps{is.Working, draft}, Attach},
		"done":                          {steps{is.Done}, Verify},
		"being verified":                {steps{is.Done, checking}, AwaitVerdict},
		"inconclusive":                  {steps{is.Inconclusive}, VerifyAgain},
		"inconclusive, with no check":   {steps{noCheck, is.Inconclusive}, VerifyWithCheck},
		"verified":                      {steps{is.Verified}, Land},
		"verified reader":               {steps{is.Reader, is.Verified}, Accept},
		"verified, with no base branch": {steps{noBranch, is.Verified}, Accept},
		"verified, a person is there":   {steps{is.Verified, is.Held}, Wait},
		"rejected":                      {steps{is.Rejected}, Rework},
		"rejected on the last attempt":  {steps{is.Rejected, rework, is.Rejected}, Instruct},
		"rejected for a conflict":       {steps{conflict}, Merge},
		"accepted":                      {steps{is.Accepted}, Land},
		"accepted reader":               {steps{is.Reader, is.Accepted}, Prune},
		"landed":                        {steps{is.Landed}, Prune},
		"landing undone":                {steps{is.Undone}, Land},
		"blocked":                       {steps{is.Blocked}, Answer},
		"failed":                        {steps{is.Failed}, Instruct},
		"silent":                        {steps{is.Working, is.Silent}, Instruct},
		"at a dialog":                   {steps{is.Working, is.Shows(worker.AtDialog, "")}, Attach},
		"in error":                      {steps{is.Working, is.Shows(worker.InError, "")}, Resume},
		"gone":                          {steps{is.Working, is.Exited}, Resume},
		"gone, with a rework queued":    {steps{is.Rejected, rework, is.Exited}, Relaunch},
		"stopped":                       {steps{is.Working, is.Stopped}, Prune},
		"damaged":                       {steps{is.Damaged}, Inspect},
	} {
		t.Run(name, func(t *testing.T) {
			w := is.New(1, "a", test.steps...)
			if got := Due(w, worker.NewWave(w)); got != (Step{Action: test.want, Worker: w}) {
				t.Errorf("%q is due, want %q", got.Action, test.want)
			}
		})
	}
}

func TestADependantStartsOnlyOnceItsPredecessorIsAccepted(t *testing.T) {
	for name, test := range map[string]struct {
		predecessor is.Step
		want        Action
	}{
		"done":     {is.Done, Follow},
		"verified": {is.Verified, Follow},
		"stopped":  {is.Stopped, Follow},
		"damaged":  {is.Damaged, Follow},
		"accepted": {is.Accepted, Start},
		"landed":   {is.Landed, Start},
	} {
		t.Run(name, func(t *testing.T) {
			first, second := is.New(1, "a", test.predecessor), is.New(2, "b", is.WaitsFor(1))
			if got := Due(second, worker.NewWave(first)); got.Action != test.want {
				t.Errorf("%q is due, want %q", got.Action, test.want)
			}
		})
	}
}

func TestWhatIsDueForAWorkerAndItsReview(t *testing.T) {
	reworked := steps{is.Verified, is.Queued(worker.MessageRework), is.Verified}
	lastAttempt := func(w *worker.Facts) { w.Spec.Attempts = 1 }
	for name, test := range map[string]struct {
		work, review         steps
		wantWork, wantReview string
	}{
		"work not verified": {steps{is.Done}, nil, "verify a", "follow a"},
		"review not begun":  {steps{is.Verified}, nil, "start r", "start r"},
		"review at work":    {steps{is.Verified}, steps{is.Working}, "wait r", "wait r"},
		"approved":          {steps{is.Verified}, steps{is.Done}, "land a", "follow a"},
		"refused":           {steps{is.Verified}, steps{is.Failed}, "send findings r", "send findings r"},
		"attempts spent":    {steps{lastAttempt, is.Verified}, steps{is.Failed}, "instruct a", "instruct r"},
		"reworked":          {reworked, steps{is.Failed}, "rerun review r", "rerun review r"},
		"review stopped":    {steps{is.Verified}, steps{is.Working, is.Stopped}, "resume r", "prune r"},
	} {
		t.Run(name, func(t *testing.T) {
			work := is.After(is.New(1, "a", is.NeedsReview), test.work...)
			review := is.After(is.New(2, "r", is.ReviewOf(1)), test.review...)
			due := func(w *worker.Facts) string {
				step := Due(w, worker.NewWave(work, review))
				return string(step.Action) + " " + step.Worker.Name
			}
			if got := due(work); got != test.wantWork {
				t.Errorf("for the work, %q is due, want %q", got, test.wantWork)
			}
			if got := due(review); got != test.wantReview {
				t.Errorf("for the review, %q is due, want %q", got, test.wantReview)
			}
		})
	}
}
