//go:build tools

package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/wavedeck/wavedeck/gate/forge/gitea/giteatest"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

func TestToolsCarryOnInFreshClonesOnGitea(t *testing.T) {
	onlyLinux(t)
	w := newWorld(t)
	tea := giteatest.Start(t).NewRepo(t, w.Repo)
	w.File("config/wavedeck/config.toml", tea.Settings())
	w = world{w.With("XDG_CONFIG_HOME="+filepath.Join(w.Tmp, "config"), giteatest.TokenEnv+"="+tea.Token)}
	client, run := tea.Client(), runIssues(`echo $$ >> work; `+mends, "--pr")
	fresh := func() world { return w.inFreshClone(tea.Address().String() + ".git") }
	status := func() string {
		comments, err := client.IssueComments(t.Context(), "1")
		w.must(err)
		equal(w, "comments on the issue", len(comments), 1)
		return comments[0].Body
	}
	const issue, first, second = 1, 2, 3

	tea.Label(tea.Issue(giteatest.Writer, "Refunds", ""))
	one, other := fresh(), fresh()
	for _, running := range []*clitest.Running{one.Start(run...), other.Start(run...)} {
		running.Expect(exitOK)
	}
	equal(w, "turns of two runs", len(w.read("turns")), 1)
	equal(w, "claims left", w.Repo.Git("ls-remote", "origin", "refs/wavedeck/*"), "")

	tea.Comment(first, giteatest.Writer, "Add renamed.")
	fresh().Expect(exitOK, run...)
	tea.File("wave/issue-1", "renamed")

	watcher := fresh()
	watching := watcher.Start(append([]string{"run", "--watch"}, run[1:]...)...)
	defer func() { t.Log(watching.Wait().Stderr) }()
	defer func() { w.must(watching.Cmd.Process.Signal(os.Interrupt)) }()
	watcher.eventually("its worker", func() bool {
		workers, _ := watcher.Ledger().ListUnpruned() // it may not exist yet
		return len(workers) == 1 && workers[0].OnlyWatchesPull()
	})
	tea.Merge(first)
	w.eventually("the merge", func() bool { return strings.Contains(status(), "The work is merged.") })
	equal(w, "turns", len(w.read("turns")), 2)

	tea.Edit(issue, giteatest.Writer, sdk.EditIssueOption{State: new(sdk.StateOpen)})
	w.eventually("new work", func() bool { return strings.Contains(status(), "/pulls/3") })
	tea.Edit(second, giteatest.Writer, sdk.EditIssueOption{State: new(sdk.StateClosed)})
	w.eventually("the rejection", func() bool { return strings.Contains(status(), "to ask for another try") })
	equal(w, "turns", len(w.read("turns")), 3)
}
