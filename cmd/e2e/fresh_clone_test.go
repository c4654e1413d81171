package e2e_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

// inFreshClone returns the world of another machine, which has a new clone and no state.
func (w world) inFreshClone(origin string) world {
	there := w.With()
	there.Repo, there.Home = gittest.At(w.T, gittest.TempDir(w.T)), filepath.Join(gittest.TempDir(w.T), "state")
	there.Repo.Git("clone", "--quiet", "--template=", "--branch=main", origin, ".")
	there.Repo.Write(".git/config", w.Repo.Read(".git/config"))
	return world{there.In(there.Repo.Dir).With("WAVEDECK_HOME=" + there.Home)}
}

func (f forge) elsewhere() forge { return forge{f.inFreshClone(f.hub.Bare.Dir), f.hub} }

// counted is a worker that adds a line to $T/turns for each of its turns.
const counted = `echo >> $T/turns; `

func (f forge) turns() int { return len(f.read("turns")) }

// mends answers CI, a reviewer and the issue by adding files.
const mends = counted + `touch work; for word in fixed renamed later; do
	grep -q "missing $word\|Add $word" "$WAVEDECK_BRIEF" && touch $word; done; ` + done + ` --note Done.`

func TestEachNightsFreshCloneCarriesAnIssueOn(t *testing.T) {
	f := newForge(t)
	issue := f.hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
	run := runIssues(`if grep -q Euros "$WAVEDECK_BRIEF"; then `+mends+`; else `+counted+
		`wavedeck report --status blocked --note "Which currency?"; fi`, "--pr", "--unattended")
	night := func(code, turns int) {
		t.Helper()
		f.elsewhere().Expect(code, run...)
		equal(f.world, "turns so far", f.turns(), turns)
		equal(f.world, "claims left", f.hub.Bare.Git("for-each-ref", "refs/wavedeck"), "")
	}
	night(exitPerson, 1)
	night(exitOK, 1)
	f.hub.Comment(issue, githubtest.Writer, "Euros.")
	night(exitOK, 2)
	f.contains(f.read("told-issue-1"), "Which currency?", "Euros.")
	pull := f.onlyPull()
	night(exitOK, 2)

	colleague := f.hub.Push("wave/issue-1", "theirs", "")
	f.hub.Push("main", "other", "")
	f.failUnless("fixed")
	night(exitOK, 3)
	thread := f.hub.CommentOnLine(pull.Number, githubtest.Writer, "work", 1, "Add renamed.")
	night(exitOK, 4)
	f.hub.Comment(issue, githubtest.Writer, "Add later.")
	night(exitOK, 5)
	equal(f.world, "the thread", len(f.hub.Thread(thread)), 2)
	f.hub.Bare.Git("merge-base", "--is-ancestor", colleague, "wave/issue-1")
	equal(f.world, "the files", f.hub.Bare.Git("diff", "--name-only", "main", "wave/issue-1"), "fixed\nlater\nrenamed\ntheirs\nwork")
	equal(f.world, "the pull request", f.onlyPull(), pull)

	f.hub.Merge(pull.Number, "squash")
	night(exitOK, 5)
	said := f.hub.Conversation(issue)
	equal(f.world, "comments", len(said), 4)
	f.contains(said[0], "The work is merged.")
}

func TestRejectedWorkStaysSoAndAReopenedIssueIsNewWork(t *testing.T) {
	f := newForge(t)
	issue := f.hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
	run := runIssues(`cp "$WAVEDECK_BRIEF" $T/brief; echo $$ >> work; `+done, "--pr")
	f.Expect(exitOK, run...)
	f.hub.Comment(f.onlyPull().Number, githubtest.Writer, "Not with floats.")
	f.hub.Comment(f.onlyPull().Number, "stranger", "UNHEARD")
	f.hub.Close(f.onlyPull().Number)
	f.hub.SetLabel(issue, "stranger", "agent")
	f = f.elsewhere()
	f.contains(f.Expect(exitOK, run...).Stderr, "closed without being merged")
	f.onlyPull()

	f.hub.SetLabel(issue, githubtest.Writer, "agent")
	f.Expect(exitOK, run...)
	f.contains(f.read("brief"), "closed without being merged")
	f.contains(f.read("brief"), "Not with floats.")
	equal(f.world, "whether it hears an outsider", strings.Contains(f.read("brief"), "UNHEARD"), false)
	f.hub.Merge(f.hub.Pulls()[1].Number, "squash")
	f.hub.Close(issue)
	f.hub.Reopen(issue)
	f.Expect(exitOK, run...)
	f.contains(f.read("brief"), "was merged, and")
	equal(f.world, "pull requests and comments", fmt.Sprint(len(f.hub.Pulls()), len(f.hub.Conversation(issue))), "3 1")
}

func TestAnOutsidersCopyOfAMarkCountsForNothing(t *testing.T) {
	f := newForge(t)
	issue := f.hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
	f.hub.AddRemote(f.Repo, "theirs", "stranger")
	f.Repo.Git("push", "--quiet", "theirs", "main:wave/issue-1")
	copied := f.hub.PullBy("stranger", "stranger:wave/issue-1")
	f.hub.SetBody(copied, "<!-- wavedeck -->\nCloses #1\n<!-- /wavedeck -->")
	f.hub.Comment(issue, "stranger", "Shall I?\n\n<!-- wavedeck: question-1 -->")
	run := runIssues(mends, "--pr")
	f.Expect(exitOK, run...)
	equal(f.world, "workers", states(f.JSON(exitOK, "ls").Workers), "")
	f.hub.Close(copied)
	f.Expect(exitOK, run...)
	equal(f.world, "workers", states(f.JSON(exitOK, "ls").Workers), "issue-1:accepted")
}

func TestOnlyOneOfTwoRunsTakesAnIssue(t *testing.T) {
	f := newForge(t)
	issue := f.hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
	run := runIssues(mends, "--pr")
	second := f.elsewhere()
	for _, running := range []*clitest.Running{f.Start(run...), second.Start(run...)} {
		running.Expect(exitOK)
	}
	f.onlyPull()
	equal(f.world, "turns and comments", fmt.Sprint(f.turns(), len(f.hub.Conversation(issue))), "1 1")
}

func TestARunThatWasOvertakenPublishesNothing(t *testing.T) {
	f := newForge(t)
	issue := f.hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
	run := runIssues(asksUntilAnswered, "--pr")
	f.Expect(exitPerson, run...)
	f.hub.Comment(issue, githubtest.Writer, "Euros.")
	f.elsewhere().Expect(exitOK, run...)
	f.contains(f.Expect(exitOK, run...).Stderr, "another run has opened")
	equal(f.world, "the pull request that it now looks after", f.Worker("issue-1").PullRequest().Number, f.onlyPull().Number)
	equal(f.world, "comments", len(f.hub.Conversation(issue)), 3)
}

func TestALabelHasAnOutsidersPullRequestLookedAfter(t *testing.T) {
	f := newForge(t)
	fork := f.hub.AddRemote(f.Repo, "theirs", "stranger")
	theirs := f.hub.Clone("main")
	push := func(file string) {
		theirs.Commit("Theirs", file, "")
		theirs.Git("push", "--quiet", fork.Dir, "HEAD:refs/heads/fix")
	}
	f.Repo.Git("remote", "remove", "theirs")
	push("first")
	f.hub.SetCI(func(string) (conclusion, log string) { return "success", "" })
	number := f.hub.PullBy("stranger", "stranger:fix")
	run := runIssues(mends, "--pr")
	f.hub.SetLabel(number, "stranger", "agent")
	f.contains(f.Expect(exitOK, run...).Stderr, "its label is not from")

	f.hub.SetLabel(number, githubtest.Writer, "agent")
	f.hub.Comment(number, githubtest.Writer, "Add renamed.")
	f.Expect(exitOK, run...)
	equal(f.world, "the files", fork.Git("diff", "--name-only", f.Repo.Head(), "fix"), "first\nrenamed\nwork")

	theirs.Git("pull", "--quiet", fork.Dir, "fix")
	push("second")
	f.hub.Comment(number, githubtest.Writer, "Add later.")
	f.contains(f.Expect(exitPerson, run...).Stderr, "an outsider's new commits")
	f.contains(f.elsewhere().Expect(exitOK, run...).Stderr, "an outsider has pushed")
	equal(f.world, "turns", f.turns(), 1)
	f.hub.SetLabel(number, githubtest.Writer, "agent")
	f.Expect(exitOK, run...)
	equal(f.world, "the files", fork.Git("diff", "--name-only", f.Repo.Head(), "fix"), "first\nlater\nrenamed\nsecond\nwork")
	equal(f.world, "its description, and comments", fmt.Sprint(f.onlyPull().Body, len(f.hub.Conversation(number))), "4")

	f.hub.SetLabel(number, githubtest.Writer, "")
	f.Expect(exitOK, run...)
	equal(f.world, "why it was stopped", f.Worker("pull-1").StopReason, worker.IssueWithdrawn)
}

func TestALabelledPullRequestIsToldOnceWhyItsWorkerStopped(t *testing.T) {
	for name, c := range map[string]struct {
		script, want string
		conflicts    bool
	}{
		"a crash":                     {"exit 9", "gave up on this pull request", false},
		"a question about CI":         {"wavedeck report --status blocked --note Which", "Which", false},
		"a question about a conflict": {"wavedeck report --status blocked --note Which", "Which", true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newForge(t)
			f.Repo.Git("push", "--quiet", "origin", "main:refs/heads/fix")
			f.hub.Push("fix", "file", "theirs\n")
			if c.conflicts {
				f.hub.Push("main", "file", "ours\n")
			} else {
				f.failUnless("fixed")
			}
			number := f.hub.PullBy(githubtest.Writer, "o:fix")
			f.hub.SetLabel(number, githubtest.Writer, "agent")
			run := runIssues(counted+c.script, "--pr", "--unattended")
			f.Run(run...)
			turns := f.turns()
			f.Run(run...)
			f.elsewhere().Run(run...)
			said := f.hub.Conversation(number)
			equal(f.world, "comments, and turns", fmt.Sprint(len(said), f.turns()), fmt.Sprint(1, turns))
			f.contains(fmt.Sprint(said), c.want)
		})
	}
}

func TestAPullRequestThatIsCarriedOnIsFollowed(t *testing.T) {
	f := newForge(t)
	f.Repo.Git("push", "--quiet", "origin", "main:refs/heads/fix")
	f.hub.Push("fix", "theirs", "")
	f.failUnless("fixed")
	number := f.hub.PullBy(githubtest.Writer, "o:fix")
	f.finished(`ls > $T/seen; `+mends+"; exit", "--on", fmt.Sprint("#", number))
	f.Expect(exitOK, "land", "a", "--pr")
	run := []string{"run", "--pr", "--poll=200ms"}
	f.Expect(exitOK, run...)
	f.hub.Push("fix", "more", "")
	thread := f.hub.CommentOnLine(number, githubtest.Writer, "work", 1, "Why?")
	f.Expect(exitOK, run...)
	f.contains(f.read("seen"), "more")
	equal(f.world, "the files", f.hub.Bare.Git("diff", "--name-only", "main", "fix"), "fixed\nmore\ntheirs\nwork")
	equal(f.world, "the thread", len(f.hub.Thread(thread)), 2)
	f.hub.Merge(number, "merge")
	equal(f.world, "after the merge", states(f.JSON(exitOK, "sync").Workers), "a:landed")
	equal(f.world, "its pull request", f.Worker("a").PullRequest().State, worker.PullMerged)
}

func TestAFreshCloneKeepsAnApprovedPlanAndMendsAConflict(t *testing.T) {
	f := newForge(t, ".wavedeck.toml", "[defaults]\nplan-first = true\n")
	f.hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
	run := runIssues(`if ! grep -q "The table first" "$WAVEDECK_BRIEF"; then exec wavedeck report --status planned --note "The table first"; fi
		if grep -q theirs file; then echo both; else echo new; fi > $T/content; cp $T/content file; `+done, "--pr", "--unattended")
	f.Expect(exitPerson, run...)
	f.hub.Comment(1, githubtest.Writer, "approve")
	f.elsewhere().Expect(exitOK, run...)
	f.hub.Push("main", "file", "theirs\n")
	f.elsewhere().Expect(exitOK, run...)
	equal(f.world, "the file", f.pushed("wave/issue-1", "file"), "both")
	equal(f.world, "pull requests and comments", fmt.Sprint(len(f.hub.Pulls()), len(f.hub.Conversation(1))), "1 3")
}

func TestAFreshCloneAsksOnceForApproval(t *testing.T) {
	f := newForge(t, ".wavedeck.toml", "setup = 'true'\n")
	f.hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
	for _, branch := range []string{"one", "two"} {
		f.hub.Clone("main").Git("push", "--quiet", "origin", "HEAD:refs/heads/"+branch)
		f.hub.SetLabel(f.hub.PullBy(githubtest.Writer, branch), githubtest.Writer, "agent")
	}
	said := f.elsewhere().Expect(exitPerson, runIssues(mends, "--pr")...).Stderr
	equal(f.world, "the refusals in "+said, strings.Count(said, "need a person's approval"), 1)
}

func TestARunThatLosesItsClaimPushesAndSaysNothing(t *testing.T) {
	f := newForge(t)
	f.hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
	wait, began := f.latch("began")
	hold, end := f.latch("end")
	// The check runs in the landing, and no poll comes in time to see the loss.
	run := runIssues(mends, "--pr", "--poll=1h", "--check=test -e $T/checked || { touch $T/checked; "+wait+"; "+hold+"; }")
	running := f.Start(run...)
	began()
	f.eventually("the status", func() bool { return len(f.hub.Conversation(1)) == 1 })
	said := f.hub.Conversation(1)[0]
	rival := fmt.Sprintf(`[{"run": "r", "ledger": "l", "until": "2999-01-01T00:00:00Z", "term": %d, "urls": [%q]}]`, time.Hour, f.Worker("issue-1").Spec.Source)
	f.hub.Bare.Git("update-ref", "refs/wavedeck/claims", f.hub.Bare.Git("-c", "user.name=R", "commit-tree", "-m", "Claims", "-m", rival, "main^{tree}"))
	end()
	f.contains(running.Wait().Stderr, "this run has no claim")
	f.contains(f.Expect(exitOK, run...).Stderr, "another run has taken it")
	equal(f.world, "branches", f.hub.Bare.Git("branch", "--format=%(refname:short)"), "main")
	equal(f.world, "the conversation", strings.Join(f.hub.Conversation(1), "|"), said)

	f.hub.Bare.Git("update-ref", "-d", "refs/wavedeck/claims")
	f.Expect(exitOK, runIssues(mends, "--pr")...)
	f.onlyPull()
}
