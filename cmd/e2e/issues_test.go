package e2e_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// runIssues is a run whose workers keep what they are told in $T/told-NAME, and then run the script.
func runIssues(script string, flags ...string) []string {
	args := append([]string{"run", "--issues=agent", "--sandbox=false", "--poll=200ms", "--check=true"}, flags...)
	return append(args, "--", "sh", "-c", `cp "$WAVEDECK_BRIEF" $T/told-$WAVEDECK_WORKER; `+script)
}

// asksUntilAnswered is a worker that needs to be told of euros.
const asksUntilAnswered = `if grep -q Euros "$WAVEDECK_BRIEF"; then touch $WAVEDECK_WORKER; ` + done +
	`; else wavedeck report --status blocked --note "Which currency, @ann, for $API_TOKEN?"; fi`

func TestAQuestionIsAskedOnceOnItsIssueAndAnsweredThere(t *testing.T) {
	const token = "zq81-Kd93-mmP0-xx71-aB44"
	f := newForge(t)
	f.World = f.With("API_TOKEN=" + token)
	issue := f.hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
	f.hub.FailNext("POST", 0)
	for range 3 {
		f.Expect(exitPerson, runIssues(asksUntilAnswered)...)
	}
	said := f.hub.Conversation(issue)
	equal(f.world, "comments", len(said), 2)
	f.contains(said[1], "`` Which currency, @ ann, for ***? ``")

	f.hub.Comment(issue, githubtest.Reader, "Euros, says a passer-by.")
	f.Expect(exitPerson, runIssues(asksUntilAnswered)...)
	f.hub.Comment(issue, githubtest.Writer, "> "+strings.ReplaceAll(said[1], "\n", "\n> ")+"\n\nEuros.")
	f.Expect(exitOK, runIssues(asksUntilAnswered, "--pr")...)
	said = f.hub.Conversation(issue)
	equal(f.world, "comments and rounds", fmt.Sprint(len(said), f.Worker("issue-1").RoundNumber()), "4 2")
	f.contains(said[0], f.Worker("issue-1").PullRequest().URL)
}

func TestARunPostsOnlyWhereItMay(t *testing.T) {
	for name, settings := range map[string]string{"turned off": "post-comments = false\n", "no right to write": ""} {
		t.Run(name, func(t *testing.T) {
			f := newForge(t, ".wavedeck.toml", settings)
			f.hub.IsReadOnly = settings == ""
			f.hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
			f.Expect(exitPerson, runIssues(asksUntilAnswered)...)
			equal(f.world, "posts", f.hub.Requests("POST"), 0)
		})
	}
}

func TestOneOutsidersIssueIsApprovedByACommandAndAnotherByALabel(t *testing.T) {
	f := newForge(t)
	for range 3 {
		f.hub.Issue("stranger", "A typo", "The first text.", "agent")
	}
	run := runIssues("touch $WAVEDECK_WORKER; " + done)
	f.contains(f.Expect(exitPerson, run...).Stderr, "dispatch --ready issue-1")
	f.hub.SetBody(1, "The second text.")
	f.hub.SetBody(2, "The second text.")
	f.hub.SetLabel(2, githubtest.Writer, "agent")
	f.hub.SetLabel(3, githubtest.Writer, "agent")
	f.hub.SetBody(3, "The second text.")
	f.Expect(exitOK, "dispatch", "--ready", "issue-1", "--yes")
	f.Expect(exitPerson, run...)
	equal(f.world, "states", states(f.JSON(exitOK, "ls").Workers), "issue-1:accepted issue-2:accepted issue-3:waiting")
	f.contains(f.read("told-issue-1"), "The first text.")
	f.contains(f.hub.Conversation(1)[0], "The reporter has since")
	f.contains(f.read("told-issue-2"), "The second text.")
}

func TestAReviewGetsItsIssueAsItIsAtTheStartAndItsApproval(t *testing.T) {
	f := newForge(t)
	f.hub.Issue("stranger", "A typo", "The first text.", "agent")
	run := runIssues(`case $WAVEDECK_WORKER in *-review) echo Fine | wavedeck report --status done --file - ;; *) touch new; `+done+`; esac`, "--review")
	f.Expect(exitPerson, run...)
	f.hub.SetBody(1, "The second text.")
	f.hub.SetLabel(1, githubtest.Writer, "agent")
	f.Expect(exitOK, run...)
	f.contains(f.read("told-issue-1-review"), "The second text.")
}

func TestAnIssuesImagesComeOnlyFromTheForge(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n\x00\x1b[1mpixels"
	f := newForge(t)
	f.hub.Issue(githubtest.Writer, "Wrong colour", `<img src="`+f.hub.Upload([]byte(png))+`"> ![](https://`+githubtest.Host+`/api/v3/user)`, "")
	f.Expect(exitOK, "dispatch", "--issue=1", "--", "sh", "-c", `cp "$WAVEDECK_BRIEF" $T/told; cat .wavedeck-report/evidence/*.png > $T/seen`)
	f.ended("issue-1")
	equal(f.world, "the image", f.read("seen"), png)
	f.contains(f.read("told"), ".png to see it", "1 image that wavedeck could not give you")
	equal(f.world, "requests for the other", f.hub.Requests("/user"), 0)
}

func TestAWorkersGhMarksItsComments(t *testing.T) {
	f := newForge(t)
	f.hub.Issue(githubtest.Writer, "Make it new", "", "")
	const comment = "gh api repos/o/r/issues/1/comments "
	f.finished(comment + `-f body=One; echo '{"body":"Two"}' | ` + comment + "--input -")
	f.Expect(exitOK, "exec", "a", "--", "sh", "-c", comment+"-f body=Mine")
	const mark = "\n\n<!-- wavedeck: worker -->"
	equal(f.world, "the comments", strings.Join(f.hub.Conversation(1), "|"), "One"+mark+"|Two"+mark+"|Mine")
}

func TestAQuietIssueCostsAPollNoCall(t *testing.T) {
	f := newForge(t)
	for n := 1; n <= 6; n++ {
		f.hub.Issue([]string{githubtest.Writer, "stranger"}[n%2], "Add refunds", "", "agent")
		f.hub.Comment(n, githubtest.Writer, "Please.")
	}
	f.hub.Block(4, 2)
	running := f.Start(runIssues(asksUntilAnswered, "--watch")...)
	defer running.Wait()
	defer func() { f.must(running.Cmd.Process.Signal(os.Interrupt)) }()
	polls := func() int { return f.hub.Requests("/issues") - f.hub.Requests("/issues/") }
	for calls, since := -1, 0; polls() < since+10; {
		before := polls()
		f.eventually("another poll", func() bool { return polls() > before })
		if now := f.hub.Requests("/issues/"); now != calls {
			calls, since = now, polls()
		}
		if since > 30 {
			t.Fatalf("after %d polls, single issues are still read", polls())
		}
	}
	f.contains(f.hub.Conversation(4)[1], "blocked by 1 open issue")
}

func TestAPlanIsDiscussedAndApprovedOnItsIssue(t *testing.T) {
	f := newForge(t, ".wavedeck.toml", "[defaults]\nplan-first = true\n")
	f.hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
	run := runIssues(`if grep -q "Your plan is approved" "$WAVEDECK_BRIEF"; then touch new; ` + done +
		`; else echo "First the table." | wavedeck report --status planned --note Steps --file -; fi`)
	f.Expect(exitPerson, run...)
	f.contains(f.hub.Conversation(1)[1], "First the table.", "reply with `approve`")
	f.hub.Comment(1, githubtest.Writer, "No new table.")
	f.Expect(exitPerson, run...)
	f.contains(f.read("told-issue-1"), "No new table.", "do not begin the work")
	f.hub.Comment(1, githubtest.Writer, "Approve\nKeep it small.")
	f.Expect(exitOK, run...)
	f.contains(f.read("told-issue-1"), "Keep it small.")
	equal(f.world, "its state", f.Worker("issue-1").State(), worker.Accepted)
}

func TestAReviewerSetsAWorkerThatGaveUpGoingAgain(t *testing.T) {
	f := newForge(t)
	f.hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
	run := runIssues(`case $(sed -n '/^## Now/,$p' "$WAVEDECK_BRIEF") in
		*"Use blue"*) echo blue > file ;;
		*"Paint it"*) wavedeck report --status failed --note 'No paint'; exit ;;
		*) echo new > file ;;
	esac; `+done, "--pr")
	f.Expect(exitOK, run...)
	thread := f.hub.CommentOnLine(f.onlyPull().Number, githubtest.Writer, "file", 1, "Paint it.")
	f.Run(run...)
	equal(f.world, "its state", f.Worker("issue-1").State(), worker.Failed)
	f.hub.Reply(thread, githubtest.Writer, "Use blue.")
	f.Expect(exitOK, run...)
	equal(f.world, "the file", f.pushed("wave/issue-1", "file"), "blue")
}

func TestAnIssueThatIsBlockedWhileItWaitsIsNotStarted(t *testing.T) {
	f := newForge(t)
	f.hub.Issue(githubtest.Writer, "First", "", "agent")
	f.hub.Issue(githubtest.Writer, "Second", "", "agent")
	wait, began := f.latch("began")
	hold, end := f.latch("end")
	run := runIssues(`case $WAVEDECK_WORKER in *1) `+wait+"; "+hold+"; esac; touch $WAVEDECK_WORKER; "+done, "-j=1")
	running := f.Start(run...)
	began()
	f.hub.Block(2, 1)
	end()
	f.contains(running.Expect(exitOK).Stderr, "not starting issue-2: it is blocked")
	f.contains(f.hub.Conversation(2)[0], "blocked by 1 open issue")
	f.hub.Close(1)
	f.Expect(exitOK, run...)
	equal(f.world, "its state", f.Worker("issue-2").State(), worker.Accepted)
}

func TestTheSettingThatTurnsCommentsOffHoldsInThreads(t *testing.T) {
	f := newForge(t, ".wavedeck.toml", "post-comments = false\n")
	f.finished("echo new > file; " + done + " --note Because; exit")
	f.Expect(exitOK, "land", "a", "--pr")
	thread := f.hub.CommentOnLine(f.onlyPull().Number, githubtest.Writer, "file", 1, "Why?")
	f.Expect(exitOK, "run", "--pr", "--poll=200ms")
	equal(f.world, "rounds and comments", fmt.Sprint(f.Worker("a").RoundNumber(), len(f.hub.Thread(thread))), "2 1")
}

func TestTheFirstStatusDoesNotWaitForAPoll(t *testing.T) {
	f := newForge(t)
	f.hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
	running := f.Start(runIssues(asksUntilAnswered, "--watch", "--poll=1h")...)
	defer running.Wait()
	defer func() { f.must(running.Cmd.Process.Signal(os.Interrupt)) }()
	for end := time.Now().Add(time.Minute); len(f.hub.Conversation(1)) == 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("the issue has no comment")
		}
	}
	f.contains(f.hub.Conversation(1)[0], "has taken this issue")
}

func TestAStoppedIssueSaysWhetherItWasClosedOrLostItsLabel(t *testing.T) {
	f := newForge(t)
	for range 2 {
		f.hub.Issue(githubtest.Writer, "Add refunds", "", "agent")
	}
	f.Expect(exitPerson, runIssues(asksUntilAnswered)...)
	f.hub.Close(1)
	f.hub.SetLabel(2, githubtest.Writer, "")
	f.Run(runIssues(asksUntilAnswered)...)
	f.contains(f.hub.Conversation(1)[0], "stopped, as the issue is closed.")
	f.contains(f.hub.Conversation(2)[0], "stopped, as the issue has lost its label.")
}
