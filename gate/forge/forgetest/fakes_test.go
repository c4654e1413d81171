package forgetest_test

import (
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
	"github.com/wavedeck/wavedeck/gate/forge/gitlab/gitlabtest"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func TestGitHubKeepsTheContract(t *testing.T) {
	keepsTheContract(t, func(t *testing.T, checkout *gittest.Repo) site {
		hub, client := githubtest.NewClient(t, checkout)
		return site{
			client: client, block: hub.Block, commentOnIssue: hub.Comment, commentOnPull: hub.Comment,
			issue:          func(author, title string) int { return hub.Issue(author, title, "", "") },
			label:          func(issue int) { hub.SetLabel(issue, writer, "agent") },
			editBody:       func(issue int, _, body string) { hub.SetBody(issue, body) },
			setOpen:        func(issue int, isOpen bool) { map[bool]func(int){true: hub.Reopen, false: hub.Close}[isOpen](issue) },
			commentOnLine:  func(pull int, body string) { hub.CommentOnLine(pull, writer, "file", 2, body) },
			requestChanges: func(pull int) { hub.Review(pull, writer, "CHANGES_REQUESTED", "") },
			report: func(commit string, state forge.JobState) {
				hub.CheckRun(commit, "test", map[forge.JobState]string{forge.Failed: "failure", forge.Passed: "success"}[state], "")
			},
			merge: func(pull int) { hub.Merge(pull, "squash") },
		}
	})
}

func TestGitLabKeepsTheContract(t *testing.T) {
	type item = gitlabtest.Item
	type note = gitlabtest.Note
	keepsTheContract(t, func(t *testing.T, checkout *gittest.Repo) site {
		lab := gitlabtest.New(t, checkout)
		return site{
			client:         lab.Client(),
			issue:          func(author, title string) int { return lab.AddIssue(item{Author: author, Title: title}) },
			label:          func(issue int) { lab.EditIssue(issue, writer, func(it *item) { it.Labels = []string{"agent"} }) },
			editBody:       func(issue int, author, body string) { lab.EditIssue(issue, author, func(it *item) { it.Body = body }) },
			setOpen:        func(issue int, isOpen bool) { lab.EditIssue(issue, writer, func(it *item) { it.Closed = !isOpen }) },
			block:          func(issue, by int) { lab.EditIssue(issue, writer, func(it *item) { it.BlockedBy = []int{by} }) },
			commentOnIssue: func(issue int, author, body string) { lab.NoteOnIssue(issue, note{Author: author, Body: body}) },
			commentOnPull:  func(pull int, author, body string) { lab.NoteOnPull(pull, note{Author: author, Body: body}) },
			commentOnLine: func(pull int, body string) {
				lab.NoteOnPull(pull, note{Author: writer, Body: body, Thread: strings.Repeat("ab", 20), Path: "file", Line: 2})
			},
			requestChanges: func(pull int) {
				lab.EditPull(pull, writer, func(it *item) { it.Reviewers = map[string]string{writer: "requested_changes"} })
			},
			report: func(commit string, state forge.JobState) {
				status := map[forge.JobState]string{forge.Pending: "running", forge.Failed: "failed", forge.Passed: "success"}[state]
				lab.AddPipeline(gitlabtest.Pipeline{Commit: commit, Ref: "wave/a", Jobs: []gitlabtest.Job{{Name: "test", Status: status}}})
			},
			merge: func(pull int) { lab.Merge(pull) },
		}
	})
}
