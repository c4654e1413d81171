package github_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func TestOnlyTheNewestRunOfEachJobCountsWhateverTheToken(t *testing.T) {
	hub, c := githubtest.NewClient(t, gittest.New(t))
	hub.CheckRun("other", "old", "failure", "")
	hub.CheckRun("abc", "docs", "cancelled", "")
	hub.CheckRun("abc", "docs", "skipped", "")
	hub.CheckRun("abc", "lint", "", "")
	hub.CheckRun("abc", "test", "timed_out", "")
	hub.CheckRun("abc", "title", "failure", "")
	hub.Workflow("abc", "title", "queued", "")
	hub.Workflow("abc", "typo", "completed", "failure")
	hub.Workflow("abc", "start", "completed", "startup_failure")
	hub.Workflow("abc", "fork", "completed", "action_required")
	hub.Status("abc", "deploy", "error", "no room")
	want := []string{
		"deploy failed no room", "docs passed ", "lint pending ", "test failed ", "workflow docs passed ",
		"workflow fork stuck waits for approval", "workflow start stuck could not start", "workflow title pending ",
		"workflow typo stuck could not start",
	}
	for _, forbidden := range [][]string{nil, {"/check-"}} {
		hub.Forbid(forbidden...)
		jobs, err := c.Jobs(t.Context(), "abc")
		var got []string
		for _, job := range jobs {
			got = append(got, fmt.Sprintf("%s %s %s", job.Name, job.State, job.Summary))
			if job.URL == "" {
				t.Errorf("without %q: %s has no page", forbidden, job.Name)
			}
		}
		if slices.Sort(got); err != nil || !slices.Equal(got, want) || c.CheckCIAccess(t.Context()) != nil {
			t.Errorf("without %q: got %q, %v", forbidden, got, err)
		}
	}
	for _, forbidden := range [][]string{{"/check-", "/actions"}, {"/status"}} {
		hub.Forbid(forbidden...)
		wantError(t, c.CheckCIAccess(t.Context()), apperr.Machine, "cannot read the results of CI")
	}
}

func TestAJobsOutputIsItsFailingStepsAndItsAnnotations(t *testing.T) {
	c, hub, _ := open(t)
	const setUp, cleanUp = "##[group]Run actions/checkout\nfetching\n", "Post job cleanup.\nnoise\n##[error]In the clean-up\n"
	for log, want := range map[string][]string{
		setUp + "##[group]Run make\n\x1b[31mFAIL\x1b[0m\n::error file=a.go,line=3::want 3\n##[group]Run upload\nsent\n" + cleanUp: {
			"##[group]Run make\nFAIL\n##[error]want 3", "a.go:3: want 3",
		},
		setUp + cleanUp:                      {"Post job cleanup.\nnoise\n##[error]In the clean-up"},
		"killed\nPost job cleanup.\nnoise\n": {"killed"},
	} {
		hub.CheckRun("abc", "test", "failure", log)
		jobs, err := c.Jobs(t.Context(), "abc")
		if err != nil {
			t.Fatal(err)
		}
		if got, err := c.JobOutput(t.Context(), jobs[0]); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
}
