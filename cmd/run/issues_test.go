package run

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestMain(m *testing.M) { os.Exit(verifytest.Main(m)) }

func TestAPollThatIsCutShortLeavesNothingUnsaid(t *testing.T) {
	x := verifytest.New(t)
	hub, client := githubtest.NewClient(t, x.User)
	for range 2 {
		id := strconv.Itoa(hub.Issue(githubtest.Writer, "Add refunds", "", "agent"))
		issue, err := client.Issue(t.Context(), id)
		x.Must(err)
		x.Done("issue-"+id, worker.Spec{}).Edit(func(e ledger.Edit) { e.Spec.Source, e.Spec.IssueURL = issue.URL, issue.URL })
	}
	a := &app.App{Repo: x.Repo, Ledger: x.Ledger}
	o := Options{Label: "agent", project: &forge.Project{Forge: client, Tracker: client}, plan: new(atomic.Pointer[decide.Plan])}
	o.claims = newClaims(o)
	issues := labelledIssues(o)
	_, err := issues.take(t.Context(), a)
	x.Must(err)

	hub.Comment(1, githubtest.Writer, "Please.")
	hub.FailNext("/comments", http.StatusBadGateway)
	if _, err := issues.take(t.Context(), a); err == nil {
		t.Fatal("the poll was not cut short")
	}
	issues.finish(t.Context(), a)
	for number := 1; number <= 2; number++ {
		if said := strings.Join(hub.Conversation(number), "\n"); !strings.Contains(said, "has taken this issue") {
			t.Errorf("issue %d has only %q", number, said)
		}
	}
}

func TestTheRunsEndDoesNotCutOffAComment(t *testing.T) {
	hub, client := githubtest.NewClient(t, verifytest.New(t).User)
	number := hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
	ctx, end := context.WithCancel(t.Context())
	defer end()
	gh := client.GH
	client.GH = func(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
		if slices.Contains(args, http.MethodPost) {
			end()
		}
		out, err := gh(ctx, stdin, args...)
		return out, cmp.Or(ctx.Err(), err)
	}
	err := (&issueList{tracker: client}).say(ctx, nil, &watchedIssue{id: strconv.Itoa(number), isListed: true}, describe.LeftAlone("it is an epic"))
	if said := hub.Conversation(number); err != nil || len(said) != 1 {
		t.Errorf("said %q, %v", said, err)
	}
}

func TestNobodyIsCalledForAReasonThatHasPassed(t *testing.T) {
	x := verifytest.New(t)
	for name, c := range map[string]struct {
		checks           worker.Checks
		hasNews, isStill bool
	}{
		"red":     {checks: worker.ChecksFail, isStill: true},
		"rerun":   {checks: worker.ChecksPending},
		"replied": {checks: worker.ChecksFail, hasNews: true},
	} {
		w := x.File(name, worker.Spec{})
		setChecks := func(checks worker.Checks) *ledger.Worker {
			now, err := w.UpdatePushed(t.Context(), func(r *worker.Pushed) {
				r.Pull = &worker.PullRequest{State: worker.PullOpen, CI: worker.CI{Checks: checks}}
			})
			x.Must(err)
			return now
		}
		then := setChecks(worker.ChecksFail)
		setChecks(c.checks)
		w.Edit(func(e ledger.Edit) { e.Issue.HasNews = c.hasNews })
		issue := watchedIssue{workers: []*ledger.Worker{then}}
		words := issue.words(&app.App{Ledger: x.Ledger}, map[int]decide.Reason{then.Number: {Worker: &then.Facts, Cause: decide.PullIsRed}})
		if (words.NoticeKey != "") != c.isStill {
			t.Errorf("%s: the status is %q", name, words.Status)
		}
	}
}
