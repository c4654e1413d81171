//go:build tools

package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/wavedeck/wavedeck/gate/forge/gitea/giteatest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestToolsTakeAnIssueThroughGitea(t *testing.T) {
	onlyLinux(t)
	w := newWorld(t, "file", "old\n", ".gitea/workflows/ci.yml", giteatest.Workflow)
	tea := giteatest.Start(t).NewRepo(t, w.Repo)
	client := tea.Client()
	const noToken = `test -z "$` + giteatest.TokenEnv + `"`
	run := []string{"run", "--issues=agent", "--pr", "--watch", "--poll=300ms", "--check=" + noToken, "--", "sh", "-c",
		noToken + ` || exit; report=$(mktemp); now=$(sed -n '/^## Now/,$p' "$WAVEDECK_BRIEF"); case $now in
		*"Use blue"*) echo blue > file; echo "$now" | grep -o 'Reply to [0-9]*:' | sed 's/$/ It is blue./' > $report ;;
		*"want it rounded"*) echo rounded > file ;;
		*Euros*) echo new > file; echo 'Title: Add refunds' > $report ;;
		*) wavedeck report --status blocked --note 'Which currency?'; exit ;;
	esac; ` + done + ` --file $report`}

	w = world{w.With("XDG_CONFIG_HOME=" + filepath.Join(w.Tmp, "config"))}
	w.contains(w.Expect(exitMachine, run...).Stderr, `[forges."`+tea.Host+`"]`)
	w.File("config/wavedeck/config.toml", tea.Settings())
	w.contains(w.Expect(exitMachine, run...).Stderr, "$"+giteatest.TokenEnv+" is not set")
	w = world{w.With(giteatest.TokenEnv + "=" + tea.Token)}
	w.Repo.Git("config", "credential.helper", "!f() { echo username=me; echo password=$"+giteatest.TokenEnv+"; }; f")

	tea.Issue(giteatest.Writer, "Another", "")
	tea.Label(tea.Issue(giteatest.Writer, "Refunds", ""))
	running := w.Start(run...)
	stop := sync.OnceFunc(func() {
		w.must(running.Cmd.Process.Signal(os.Interrupt))
		t.Log(running.Wait())
	})
	defer stop()
	giteatest.Await(t, "the question", func() bool {
		comments, _ := client.IssueComments(t.Context(), "2")
		return strings.Contains(fmt.Sprint(comments), "Which currency?")
	})
	tea.Comment(2, giteatest.Writer, "Euros.")
	tea.RunJob(false, "make\nwant it rounded\n  ❌  Failure - Main make\nCleaning up")
	tea.RunJob(true, "make")
	equal(w, "the file after a red check", tea.File("wave/issue-2", "file"), "rounded\n")

	const pull = 3
	tea.Review(pull, giteatest.Writer, sdk.ReviewStateComment, "", sdk.CreatePullReviewComment{Path: "file", NewLineNum: 1, Body: "Use blue."})
	tea.RunJob(true, "make")
	giteatest.Await(t, "the answer in the thread, and a green pull request", func() bool {
		remarks, _ := client.Remarks(t.Context(), pull)
		return len(remarks) == 2 && remarks[1].Thread == remarks[0].Thread && strings.Contains(remarks[1].Body, "It is blue.") &&
			w.Worker("issue-2").PullRequest().Checks == worker.ChecksPass
	})
	stop()

	// Gitea calls any draft unmergeable, so git tells whether it conflicts.
	tea.Edit(pull, giteatest.Writer, sdk.EditIssueOption{Title: "WIP: Add refunds"})
	for _, content := range []string{"theirs\n", "old\n"} {
		w.Repo.Commit("Change the base", "file", content)
		w.Repo.Git("-c", "http.extraHeader=Authorization: token "+tea.Token, "push", "--quiet")
		w.Run("sync")
		equal(w, "it conflicts", w.Worker("issue-2").PullRequest().Conflicts, content != "old\n")
	}
	tea.Edit(pull, giteatest.Writer, sdk.EditIssueOption{Title: "Add refunds"})

	tea.Merge(pull)
	w.Expect(exitOK, "sync")
	equal(w, "its state", w.Worker("issue-2").State(), worker.Landed)
	equal(w, "the merged file", tea.File("main", "file"), "blue\n")
	giteatest.Await(t, "the issue's end", func() bool {
		issue, err := client.Issue(t.Context(), "2")
		return err == nil && !issue.Open
	})
	stored, _ := exec.Command("grep", "-rlF", tea.Token, w.Home).Output() // it fails if it finds nothing
	equal(w, "the files that hold the token", string(stored), "")
}
