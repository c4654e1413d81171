package describe_test

import (
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/forge"
	wt "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func proposal(checks worker.Checks, steps ...wt.Step) *worker.Facts {
	w := wt.New(1, "a", steps...)
	pull := &worker.PullRequest{State: worker.PullOpen, URL: "https://forge.test/1", Head: "abc", CI: worker.CI{Checks: checks, Overdue: true}}
	w.Pushed = &worker.Pushed{Pull: pull}
	w.Pushed.Head = pull.Head
	if accepted := w.Current().Accepted; accepted != nil {
		w.Pushed.Pushes = []worker.Push{{Round: w.RoundNumber(), Snapshot: accepted.Snapshot}}
	}
	return w
}

func onIssue(w *worker.Facts, cause decide.Cause) (words describe.IssueWords, notice string) {
	words = describe.OnIssue(wt.Stored(w).Ledger, []*worker.Facts{w}, map[int]decide.Reason{1: {Worker: w, Cause: cause}})
	return words, string(forge.NewPost(words.NoticeKey, nil, words.NoticeWith("")...).Body)
}

func TestAnIssuesStatusSaysWhetherItsPullRequestIsGreen(t *testing.T) {
	closed, remarked := proposal(worker.ChecksPass, wt.Accepted), proposal(worker.ChecksPass, wt.Accepted)
	closed.PullRequest().State, remarked.PullRequest().Remarks = worker.PullClosed, []worker.Remark{{Key: "1"}}
	for _, c := range []struct {
		w    *worker.Facts
		want string
	}{
		{proposal(worker.ChecksPass, wt.Accepted), "is green as of abc."},
		{proposal(worker.ChecksPending, wt.Accepted), "not green yet"},
		{proposal(worker.ChecksFail, wt.Accepted), "not green yet"},
		{proposal(worker.ChecksNone, wt.Accepted), "No CI has run"},
		{proposal(worker.ChecksPass, wt.Working), "is revising"},
		{remarked, "not green yet"},
		{closed, "only once that is reopened"},
	} {
		if words, _ := onIssue(c.w, ""); !strings.Contains(words.Status, c.want) {
			t.Errorf("%q lacks %q", words.Status, c.want)
		}
	}
	if detail := describe.Detail(remarked, worker.NewWave()); !strings.Contains(detail, "with comments to answer") {
		t.Errorf("the detail is %q", detail)
	}
}

func TestARedPullRequestIsToldOfOnceUnlessSomeoneReplies(t *testing.T) {
	first := proposal(worker.ChecksFail, wt.Accepted)
	later := proposal(worker.ChecksFail, wt.Accepted, wt.Queued(worker.MessageSend), wt.Accepted)
	later.CreatedAt = first.CreatedAt
	told, notice := onIssue(first, decide.PullIsRed)
	if !strings.Contains(notice, "It has not passed CI.") {
		t.Errorf("the notice is %q", notice)
	}
	if again, _ := onIssue(later, decide.PullIsRed); again.NoticeKey != told.NoticeKey {
		t.Error("a round that changed nothing has a notice of its own")
	}
	later.Issue.Heard = map[string]string{"reply": "1"}
	if again, _ := onIssue(later, decide.PullIsRed); again.NoticeKey == told.NoticeKey {
		t.Error("a reply gets no answer")
	}
}

func TestGivingUpSaysWhatIsWrongWithThePullRequest(t *testing.T) {
	w := proposal(worker.ChecksPass, wt.Working, wt.Silent)
	w.PullRequest().Conflicts = true
	if _, notice := onIssue(w, decide.NeedsOwner); !strings.Contains(notice, "gave up") || !strings.Contains(notice, "conflicts with its base") {
		t.Errorf("the notice is %q", notice)
	}
}

func TestAReplyIsInvitedOnlyIfTheWorkerWouldHearIt(t *testing.T) {
	atLimit := wt.New(1, "a", wt.Working, wt.Stopped)
	atLimit.Current().LimitStop = &worker.LimitStop{At: atLimit.StoppedAt, Reason: "ran out of time"}
	for _, w := range []*worker.Facts{atLimit, wt.New(1, "a", wt.Failed)} {
		w.Issue.HasNews = true
		plan := decide.Decide(decide.Facts{Workers: []*worker.Facts{w}, Wave: worker.NewWave(w)}, decide.Policy{Jobs: 1, FollowsIssues: true}, time.Now())
		hears := len(plan.Begin) == 1 && plan.Begin[0].Action == decide.HearIssue
		if _, notice := onIssue(w, decide.NeedsOwner); !strings.Contains(notice, "gave up") || strings.Contains(notice, "A reply here") != hears {
			t.Errorf("it hears a reply: %t, and the notice is %q", hears, notice)
		}
	}
}

func TestAnOutsidersIssueSaysWhyItWaits(t *testing.T) {
	w := wt.New(1, "a")
	w.Spec.Weight, w.Spec.AwaitsApproval = worker.WeightNeedsHuman, true
	if detail := describe.Detail(w, worker.NewWave(w)); !strings.Contains(detail, "outsider's issue") {
		t.Errorf("the detail is %q", detail)
	}
}

func TestAClosedReviewIsNewsOnlyIfItWillNotRunAgain(t *testing.T) {
	reworked := []wt.Step{wt.NeedsReview, wt.Accepted, wt.Queued(worker.MessageSend), wt.Verified}
	sawOtherTree := func(w *worker.Facts) { w.Reviewing.Tree = "earlier" }
	for name, test := range map[string]struct {
		work, review []wt.Step
		isNews       bool
	}{
		"it approved an earlier round": {reworked, []wt.Step{wt.ReviewOf(1), sawOtherTree, wt.Accepted}, false},
		"it was stopped":               {[]wt.Step{wt.NeedsReview, wt.Verified}, []wt.Step{wt.ReviewOf(1), wt.Working, wt.Stopped}, true},
	} {
		work, review := wt.New(1, "a", test.work...), wt.New(2, "r", test.review...)
		facts := decide.Facts{Workers: []*worker.Facts{work, review}, Wave: worker.NewWave(work, review), Verified: map[int]bool{1: true}}
		reasons := map[int]decide.Reason{}
		for _, reason := range decide.Decide(facts, decide.Policy{Jobs: 2, Goal: decide.ToPullRequest}, time.Now()).Waiting {
			reasons[reason.Worker.Number] = reason
		}
		words := describe.OnIssue(wt.Stored(work).Ledger, []*worker.Facts{work}, reasons)
		if isNews := words.NoticeKey != ""; isNews != test.isNews {
			t.Errorf("%s: the work waits as %q, and the status is %q", name, reasons[1].Cause, words.Status)
		}
	}
}

func TestANoticeLinksTheJobsThatAreRed(t *testing.T) {
	for cause, w := range map[decide.Cause]*worker.Facts{
		decide.PullIsRed:  proposal(worker.ChecksFail, wt.Accepted),
		decide.NeedsOwner: proposal(worker.ChecksFail, wt.Working, wt.Silent),
	} {
		p := w.PullRequest()
		p.Failed = []worker.FailedJob{{Name: "test", URL: "https://ci.test/1"}, {Name: "odd", URL: "https://ci.test/> <img src=x"}}
		p.Stuck = []worker.StuckJob{{Name: "deploy", URL: "https://ci.test/2"}}
		if _, notice := onIssue(w, cause); !strings.Contains(notice, "\n\n- <https://ci.test/1>\n- <https://ci.test/2>\n\n") {
			t.Errorf("the notice is %q", notice)
		}
	}
}

func TestGivingUpInSilenceSaysWhatLastFailed(t *testing.T) {
	again := wt.Queued(worker.MessageSend)
	for _, c := range []struct {
		w    *worker.Facts
		want bool
	}{
		{wt.New(1, "a", wt.Rejected, again, wt.Working, wt.Silent), true},
		{wt.New(1, "a", wt.Rejected, again, wt.Verified, again, wt.Working, wt.Silent), false},
	} {
		if _, notice := onIssue(c.w, decide.NeedsOwner); !strings.Contains(notice, "gave up") || strings.Contains(notice, "exit status 1") != c.want {
			t.Errorf("the notice is %q", notice)
		}
	}
}

func TestWorkThatWaitsForItsBaseCallsNobody(t *testing.T) {
	w := wt.New(1, "a", wt.Rejected)
	steps := w.Verdict().Steps
	steps[len(steps)-1].Cause = worker.RedBase
	if words, _ := onIssue(w, decide.NeedsOwner); words.NoticeKey != "" || !strings.Contains(words.Status, "fails on the base") {
		t.Errorf("the issue gets %+v", words)
	}
}
