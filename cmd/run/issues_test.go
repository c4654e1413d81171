package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	"github.com/wavedeck/wavedeck/gate/forge/gitlab/gitlabtest"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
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

// onGitLab is a run's source of issues on the fake GitLab, and what the run has told its user.
func onGitLab(t *testing.T) (x *verifytest.World, lab *gitlabtest.Server, poll func() error, told *[]string) {
	x, told = verifytest.New(t), new([]string)
	lab = gitlabtest.New(t, x.User)
	client := lab.Client()
	a := &app.App{Repo: x.Repo, Ledger: x.Ledger}
	a.Notify = func(n notice.Notice) { *told = append(*told, n.Text) }
	o := Options{Label: "agent", project: &forge.Project{Forge: client, Tracker: client}, plan: new(atomic.Pointer[decide.Plan])}
	o.claims = newClaims(o)
	issues := labelledIssues(o)
	return x, lab, func() error { _, err := issues.take(t.Context(), a); return err }, told
}

func statusOn(t *testing.T, lab *gitlabtest.Server) (status string) {
	comments, err := lab.Client().IssueComments(t.Context(), "1")
	if err != nil {
		t.Fatal(err)
	}
	for _, comment := range comments {
		if comment.Author == gitlabtest.Self {
			status += comment.Body
		}
	}
	return status
}

func TestAConfidentialIssueIsLeftWithAReason(t *testing.T) {
	x, lab, poll, told := onGitLab(t)
	lab.AddIssue(gitlabtest.Item{Author: gitlabtest.Writer, Labels: []string{"agent"}, Confidential: true})
	x.Must(cmp.Or(poll(), poll()))
	if fmt.Sprint(*told) != "[skipping issue 1: "+forge.Confidential+"]" || !strings.Contains(statusOn(t, lab), forge.Confidential) {
		t.Errorf("the run told %q, and posted %q", *told, statusOn(t, lab))
	}
}

func TestAPostThatMeetsAnExpiredLoginIsMadeLater(t *testing.T) {
	x, lab, poll, _ := onGitLab(t)
	lab.AddIssue(gitlabtest.Item{Author: gitlabtest.Writer, Labels: []string{"agent", "epic"}})
	x.Must(poll())
	lab.FailNext("/issues/1/notes", http.StatusUnauthorized)
	if err := poll(); !errors.Is(err, forge.ErrLogin) {
		t.Errorf("the poll gave %v", err)
	}
	if x.Must(poll()); !strings.Contains(statusOn(t, lab), "it is an epic") {
		t.Error("the post is lost")
	}
}

func TestAnOutsidersCopyOfAStatusIsNotTheRuns(t *testing.T) {
	hub, client := githubtest.NewClient(t, verifytest.New(t).User)
	number := hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
	for _, author := range []string{"stranger", githubtest.Writer} {
		hub.Comment(number, author, string(statusPost("Merged").Body))
		found, err := client.Issue(t.Context(), strconv.Itoa(number))
		thread, readErr := forge.ReadThread(t.Context(), client, found, "agent")
		if shows := (&watchedIssue{thread: thread}).shows("Merged"); shows != (author == githubtest.Writer) || cmp.Or(err, readErr) != nil {
			t.Errorf("by %s: %t, %v, %v", author, shows, err, readErr)
		}
	}
}
