//go:build agents

package rig

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/renameio/v2"
	"github.com/kballard/go-shellquote"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

// A team has a repository on a fake GitHub, in which someone has run init.
type team struct {
	*user
	hub *githubtest.Server
}

const (
	writer     = githubtest.Writer
	reportDone = "wavedeck report --status done --note 'Done as asked'"
	// carryOn answers any message that has no script.
	carryOn = "RUN: touch $WAVEDECK_WORKER-more && " + reportDone
	finish  = "RUN: touch $WAVEDECK_WORKER && " + reportDone
)

func newTeam(t *testing.T) team {
	u := newUser(t)
	// The fake's own git runs with this process's home.
	if err := renameio.WriteFile(os.Getenv("HOME")+"/.gitconfig", []byte(dotfiles[".gitconfig"]), 0o644); err != nil {
		t.Fatal(err)
	}
	u.write("shop/Makefile", "test:\n\ttest ! -e broken\n")
	u.wavedeck(0, "init")
	u.git("add", ".")
	u.git("commit", "-qm", "Set up wavedeck")
	hub := githubtest.New(t, gittest.At(t, u.repo))
	u.env = append(u.env, hub.Env...)
	u.model.Improvise = func(string) string { return carryOn }
	hub.SetCI(func(commit string) (conclusion, log string) {
		files, _ := hub.Bare.Try("ls-tree", "--name-only", commit)
		if strings.Contains(files, "needs-more") && !strings.Contains(files, "issue-3-more") {
			return "failure", "##[error]More is needed.\n"
		}
		return "success", ""
	})
	return team{u, hub}
}

func TestTheRecipeForANightOfIssues(t *testing.T) {
	team := newTeam(t)
	team.hub.Issue(writer, "Paint the fence", finish, "agent")
	team.wavedeck(0, "run", "--issues", "agent", "--pr", "--unattended")
	pulls := team.hub.Pulls()
	if len(pulls) != 1 || !strings.Contains(pulls[0].Body, "make test") || !team.says(1, "/pull/2")() || len(team.model.Requests()) == 0 {
		t.Errorf("the pull requests are %+v, and the issue has %q", pulls, team.hub.Conversation(1))
	}
}

// says is true once a comment on the issue has the words.
func (t team) says(issue int, words string) func() bool {
	return func() bool { return strings.Contains(strings.Join(t.hub.Conversation(issue), "\n"), words) }
}

// pullFor returns the number of the pull request that wavedeck has opened for an issue, or 0.
func (t team) pullFor(issue int) int {
	for _, pull := range t.hub.Pulls() {
		if pull.Head == fmt.Sprint("o:wave/issue-", issue) {
			return pull.Number
		}
	}
	return 0
}

// offers is true once an issue's pull request has the file.
func (t team) offers(issue int, file string) func() bool {
	return func() bool {
		if t.pullFor(issue) == 0 {
			return false
		}
		_, err := t.hub.Bare.Try("cat-file", "-e", fmt.Sprintf("wave/issue-%d:%s", issue, file))
		return err == nil
	}
}

// A move is what a person does on the forge once they see something there.
type move struct {
	once func() bool
	do   func()
}

// watch starts a run, and returns the function that kills it and starts another.
func (t team) watch(flags ...string) (restart func()) {
	log, err := os.CreateTemp(t.home, "run")
	if err != nil {
		t.Fatal(err)
	}
	var run *exec.Cmd
	start := func() {
		run = t.command(append([]string{"run", "--pr", "--unattended", "--watch", "--poll=2s"}, flags...)...)
		run.Stdout, run.Stderr = log, log
		if err := run.Start(); err != nil {
			t.Fatal(err)
		}
	}
	kill := func() { _, _ = run.Process.Kill(), run.Wait() }
	t.Cleanup(func() {
		kill()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the run %q said:\n%s", flags, text)
		}
	})
	start()
	return func() { kill(); start() }
}

// Claude Code takes the label "agent", and the scripted agent the label "chore". Both follow the lines in what they are told.
func TestFifteenAwkwardIssuesGoFromLabelToMerge(t *testing.T) {
	const token = "zq81-Kd93-mmP0-xx71-aB44"
	team := newTeam(t)
	team.env = append(team.env, "SHOP_TOKEN="+token)
	hub, says, offers := team.hub, team.says, team.offers
	report := func(status, note string) string {
		return "RUN: wavedeck report --status " + status + " --note '" + note + "'"
	}
	reply := func(issue int, text string) func() { return func() { hub.Comment(issue, writer, text) } }
	relabel := func(issue int, label string) func() { return func() { hub.SetLabel(issue, writer, label) } }
	const png = "\x89PNG\r\n\x1a\npixels"
	var restartAgent, restartChore func()
	var theirPull, thread int

	issues := []struct {
		title, author, label, body string
		moves                      []move
		file                       string // that it must have before it is merged; by default, the one that finish makes
	}{
		1: {title: "A question, and a kill", label: "agent", body: report("blocked", "Which currency?"), moves: []move{
			{says(1, "Which currency?"), func() { restartAgent(); hub.Comment(1, writer, finish) }},
		}},
		2: {title: "A screenshot", label: "agent", file: "shot",
			body: `<img src="` + hub.Upload([]byte(png)) + "\">\n\nRUN: cp .wavedeck-report/evidence/*.png shot && " + reportDone},
		3: {title: "Red CI", label: "agent", body: "RUN: touch needs-more && " + reportDone, file: "issue-3-more"},
		4: {title: "A review", label: "agent", body: finish, file: "issue-4-more", moves: []move{
			{offers(4, "issue-4"), func() { thread = hub.CommentOnLine(team.pullFor(4), writer, "issue-4", 1, "Add more.") }},
			{func() bool { return len(hub.Thread(thread)) > 1 }, func() {}},
		}},
		5: {title: "An outsider's, with the steps in a follow-up", author: "customer", body: "It crashes.", moves: []move{
			{says(5, "waits for approval"), func() { hub.Comment(5, "customer", finish); hub.SetLabel(5, writer, "chore") }},
		}},
		6: {title: "Blocked", body: finish, moves: []move{{says(6, "blocked by 1 open issue"), func() {}}}},
		7: {title: "Part of an epic, which has the steps", body: "See the parent."},
		8: {title: "Assigned", body: finish, moves: []move{{says(8, "assigned to"), func() { hub.Assign(8, "") }}}},
		9: {title: "Taken by a pull request", body: finish, moves: []move{{says(9, "is open for it"), func() { hub.Close(theirPull) }}}},
		10: {title: "Nothing to change", body: report("done", "It works here"), moves: []move{
			{says(10, "It works here"), reply(10, finish)},
		}},
		11: {title: "Given up, with a secret", body: report("failed", "No access with "+token+", ask @ops"), moves: []move{
			{says(11, "No access with ***, ask @ ops"), func() { restartChore(); hub.Comment(11, writer, finish) }},
		}},
		12: {title: "Corrected at work", body: "RUN: until rm go; do sleep 1; done\n" + finish, file: "corrected", moves: []move{
			{says(12, "A worker is on it"), reply(12, "RUN: touch corrected && "+reportDone)},
			{func() bool { // the work lasts until now
				worktree := team.wavedeck(0, "show", "issue-12").Worker.Worktree
				return worktree != "" && os.WriteFile(worktree+"/go", nil, 0o644) == nil
			}, func() {}},
		}},
		13: {title: "Unlabelled at work", body: "SLEEP: 600", file: "issue-13-more", moves: []move{
			{says(13, "A worker is on it"), relabel(13, "")},
			{says(13, "lost its label"), relabel(13, "chore")},
		}},
		14: {title: "An outsider's answer", author: "customer", body: report("blocked", "Which version?"), moves: []move{
			{says(14, "waits for approval"), relabel(14, "chore")},
			{says(14, "`` Which version? ``"), func() { hub.Comment(14, "customer", finish) }},
			{says(14, "The reporter has since"), reply(14, "Thank you.")},
		}},
		15: {title: "Never passes", body: "RUN: touch broken && " + reportDone, moves: []move{
			{says(15, "the work does not pass"), reply(15, "RUN: rm broken\n"+finish)},
		}},
	}
	moves := map[int][]move{}
	for n := 1; n < len(issues); n++ {
		issue := issues[n]
		hub.Issue(cmp.Or(issue.author, writer), issue.title, issue.body, cmp.Or(issue.label, "chore"))
		moves[n] = append(issue.moves, move{offers(n, cmp.Or(issue.file, fmt.Sprint("issue-", n))), func() {
			if n == 6 && moves[5] != nil {
				t.Error("an issue was worked on before its blocker was closed")
			}
			hub.Merge(team.pullFor(n), "squash")
			hub.Close(n)
		}})
	}
	epic := hub.Issue(writer, "The epic", finish, "chore")
	hub.SetParent(7, epic)
	hub.Block(6, 5)
	hub.Assign(8, githubtest.Reader)
	hub.Bare.Git("branch", "theirs", "main")
	theirPull = hub.PullBy(githubtest.Reader, "o:theirs")
	hub.SetBody(theirPull, "Fixes #9")

	restartAgent = team.watch("--issues=agent")
	restartChore = team.watch("--issues=chore", "--agent=scripted", "--args="+shellquote.Join("--otherwise="+carryOn))
	for movedAt := time.Now(); len(moves) > 0; time.Sleep(200 * time.Millisecond) {
		for n, left := range moves {
			if left[0].once() {
				left[0].do()
				if moves[n], movedAt = left[1:], time.Now(); len(left) == 1 {
					delete(moves, n)
				}
			}
		}
		if time.Since(movedAt) > 90*time.Second {
			for n, left := range moves {
				t.Errorf("issue %d has %d moves left, and these comments: %q", n, len(left), hub.Conversation(n))
			}
			t.FailNow()
		}
	}

	team.eventually("every merge to be seen", func() bool {
		workers := team.wavedeck(0, "summary", "--since=1h").Workers // the runs prune them
		return len(workers) == 15 && !slices.ContainsFunc(workers, func(w workerDoc) bool { return w.State != "landed" })
	})
	if len(hub.Pulls()) != 15+1 || !says(epic, "it is an epic")() || hub.Bare.Git("show", "main:shot") != png {
		t.Errorf("the pull requests are %+v, and the epic has %q", hub.Pulls(), hub.Conversation(epic))
	}
	for n := 1; n <= epic; n++ {
		var marks []string
		for _, body := range hub.Conversation(n) {
			mark := forge.MarkOf(body)
			if mark != "" && (slices.Contains(marks, mark) || strings.Contains(body, token)) {
				t.Errorf("issue %d has this twice, or with a secret: %s", n, body)
			}
			marks = append(marks, mark)
		}
	}
}
