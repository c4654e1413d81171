package github_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func TestTheHistoryOfAnIssueAndItsPullRequest(t *testing.T) {
	checkout := gittest.New(t)
	hub, client := githubtest.NewClient(t, checkout)
	checkout.Git("push", "--quiet", "origin", "main:fix")
	issue, number := hub.Issue(githubtest.Writer, "Add refunds", "", ""), hub.PullBy(githubtest.Reader, "o:fix")
	hub.SetBody(number, "Closes #1")
	hub.SetLabel(number, githubtest.Writer, "agent")
	hub.Close(number)
	hub.Close(issue)
	hub.Reopen(issue)

	linked, err1 := client.LinkedPulls(t.Context(), "1")
	pull, err2 := client.Pull(t.Context(), number)
	labelled, err3 := client.PullLabelEvents(t.Context(), number)
	pushedAt, err4 := client.PushedAt(t.Context(), pull)
	events, err5 := client.IssueEvents(t.Context(), "1")
	pull.Head = "another"
	unknown, err6 := client.PushedAt(t.Context(), pull)
	if err := errors.Join(err1, err2, err3, err4, err5, err6); err != nil || len(labelled) != 1 || len(events) != 1 {
		t.Fatal(err, labelled, events)
	}
	if got := fmt.Sprintln(linked, pull.Base, pull.Labels, labelled[0].By, events[0].Reopens); got != "[2] main [agent] wendy true\n" {
		t.Errorf("got %s", got)
	}
	if pushedAt.IsZero() || !pushedAt.Before(labelled[0].At) || pull.ClosedAt.Before(labelled[0].At) || !pull.ClosedAt.Before(events[0].At) || !unknown.IsZero() {
		t.Errorf("pushed at %v and %v, labelled %v, closed at %v, reopened %v", pushedAt, unknown, labelled, pull.ClosedAt, events)
	}
}
