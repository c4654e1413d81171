package land

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/testkit/slow"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// A proposal is a worker with an open pull request on a fake GitHub.
type proposal struct {
	*member
	Syncer
	t       *testing.T
	hub     *githubtest.Server
	project *forge.Project
}

func propose(t *testing.T, report string, files ...string) proposal {
	t.Helper()
	t.Parallel()
	x := verifytest.New(t, files...)
	hub, client := githubtest.NewClient(t, x.User)
	spec := checked("true")
	spec.Attempts = 3
	p := proposal{
		x.Done("w", spec, "new", "1"), Syncer{Repo: x.Repo, Forge: client, Poll: time.Hour, PostsComments: true},
		t, hub, &forge.Project{Forge: client, Tracker: client},
	}
	p.Report(worker.StatusDone, report)
	p.push("")
	return p
}

func (p proposal) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p proposal) push(message string) {
	p.t.Helper()
	_, err := Land(p.t.Context(), p.WorkerDir, Options{Message: message, PushOptions: PushOptions{Push: true, Project: p.project, OnlyIfChanged: true}})
	p.must(err)
}

// round has the worker write some files and report, and pushes that.
func (p proposal) round(report string, files ...string) {
	p.t.Helper()
	p.NextRound()
	p.Tree.Write(files...)
	p.Report(worker.StatusDone, report)
	p.push("")
}

func (p proposal) head() string { return p.Load().Pushed.Head }

func (p proposal) stands(want string) {
	p.t.Helper()
	p.must(p.sync(p.t.Context(), p.WorkerDir, findPull))
	equal(p.t, strings.TrimSpace(string(p.Load().PullStanding())+" "+p.Load().RedReason()), want)
}

// hear returns the feedback that is due, and records it as told.
func (p proposal) hear() (text string, spendsAttempt bool) {
	p.t.Helper()
	p.must(p.sync(p.t.Context(), p.WorkerDir, findPull))
	f, err := p.Feedback(p.t.Context(), p.Load())
	p.must(err)
	if len(f.Keys) == 0 {
		return "", false
	}
	p.Edit(func(e ledger.Edit) { e.Told = append(e.Told, f.Keys...) })
	return f.Text(0, 0, "wavedeck"), f.SpendsAttempt
}

// has checks that a text has each part, and none of those that follow a "!".
func has(t *testing.T, s string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, isUnwanted := strings.CutPrefix(part, "!"); strings.Contains(s, part) == isUnwanted {
			t.Errorf("%q is wanted: %v, in:\n%s", part, !isUnwanted, s)
		}
	}
}

func TestAPullRequestIsGreenOnlyWithEveryResult(t *testing.T) {
	p := propose(t, "")
	p.hub.Require("test", "deploy")
	p.hub.CheckRun(p.head(), "label", "success", "")
	p.stands("waiting")
	p.Poll = 0
	p.hub.Workflow(p.head(), "test", "queued", "")
	p.stands("waiting")
	p.hub.CheckRun(p.head(), "test", "success", "")
	p.stands(`red has not passed CI: "deploy" has no result`)
	p.hub.Status(p.head(), "deploy", "success", "")
	p.stands("green")
	p.hub.Workflow(p.head(), "fork", "completed", "action_required")
	p.stands(`red has not passed CI: "workflow fork" waits for approval`)

	p.hub.Require()
	p.round("", "new", "2")
	p.stands(`red has not passed CI: "CI" has no result`)
	p.hub.Status(p.head(), "lint", "failure", "")
	p.stands(`red has not passed CI: "lint" failed`)
	p.round("", "new", "3")
	p.hub.CheckRun(p.head(), "label", "success", "")
	p.stands(`red has not passed CI: "lint" has no result`)
	p.hub.Status(p.head(), "lint", "success", "")
	p.stands("green")

	p.hub.MergeQueue(1, "added_to_merge_queue", "removed_from_merge_queue")
	p.stands("red was thrown out of the merge queue")
	p.hub.MergeQueue(1, "added_to_merge_queue")
	p.stands("green")
}

func TestAFailedJobIsRunAgainOnceAndThenSentOnce(t *testing.T) {
	p := propose(t, "")
	hearAfterRerun := func() string {
		text, _ := p.hear()
		equal(t, text, "")
		p.must(p.RerunCI(t.Context(), p.Load()))
		text, spendsAttempt := p.hear()
		equal(t, spendsAttempt, true)
		return text
	}
	p.hub.CheckRun(p.head(), "lint", "failure", "LINT")
	p.hub.CheckRun(p.head(), "test", "", "")
	has(t, hearAfterRerun(), "LINT")
	equal(t, p.Load().PullRequest().AwaitsCI(), true)
	equal(t, p.hub.Requests("rerun"), 1)

	p.hub.Forbid("rerun")
	p.hub.CheckRun(p.head(), "test", "failure", "TEST")
	has(t, hearAfterRerun(), "TEST", "!LINT")
	text, _ := p.hear()
	equal(t, text, "")
	equal(t, len(p.Load().PullRequest().Reruns()), 0)
}

func TestAJobThatIsRedOnTheBaseIsNotTheWorkersFault(t *testing.T) {
	p := propose(t, "")
	base := p.hub.Bare.Git("rev-parse", "main")
	p.hub.CheckRun(p.head(), "test", "failure", "")
	p.hub.CheckRun(base, "test", "", "")
	p.stands("waiting")
	p.hub.CheckRun(base, "test", "failure", "")
	p.stands(`red has not passed CI: "test" failed, as it does on the base`)
	equal(t, len(p.Load().FailuresToHear())+len(p.Load().PullRequest().Reruns()), 0)

	mended := p.hub.Push("main", "fix", "1")
	p.hub.CheckRun(mended, "test", "success", "")
	text, _ := p.hear()
	equal(t, text, "")
	p.push("")
	p.hub.Bare.Git("merge-base", "--is-ancestor", mended, "wave/w")
}

func TestARemarkComesWithItsThreadAndIsAnsweredThere(t *testing.T) {
	p := propose(t, "")
	thread := p.hub.CommentOnLines(1, "stranger", "new", 17, 23, "PARENT")
	p.hub.Reply(thread, githubtest.Writer, "Yes, do.")
	p.hub.Reply(thread, "stranger", "LATER")
	changed := p.hub.CommentOnLine(1, "stranger", "new", 1, "harmless")
	p.hub.Reply(changed, githubtest.Writer, "Agreed.")
	p.hub.EditRemark(changed, "SWAPPED")
	p.hub.Resolve(p.hub.CommentOnLine(1, githubtest.Writer, "new", 2, "RESOLVED"))
	text, spendsAttempt := p.hear()
	has(t, text, "PARENT", "Yes, do.", "new:17-23", "Agreed.", "!LATER", "!SWAPPED", "!RESOLVED")
	equal(t, spendsAttempt, false)

	p.round(fmt.Sprintf("Reply to %d:\nDone, @all.\n", thread), "new", "2")
	p.hub.FailNext("/replies", http.StatusBadGateway)
	equal(t, apperr.KindOf(p.PostAnswers(t.Context(), p.Load(), nil)), apperr.Retry)
	owed := p.Load().PullRequest().Owed
	for range 2 { // as after a kill that came before the answers were recorded
		_, err := p.UpdatePushed(t.Context(), func(r *worker.Pushed) { r.Pull.Owed = owed })
		p.must(err)
		p.must(p.PostAnswers(t.Context(), p.Load(), nil))
	}
	equal(t, len(p.hub.Thread(thread)), 4)
	has(t, p.hub.Thread(thread)[3], "Done,", "!@all")
	equal(t, len(p.Load().AnswersDue()), 0)
	text, _ = p.hear()
	equal(t, text, "")
}

func TestNoAnswerIsPostedIfCommentsAreOff(t *testing.T) {
	p := propose(t, "")
	p.PostsComments = false
	thread := p.hub.CommentOnLine(1, githubtest.Writer, "new", 1, "Why?")
	p.hear()
	p.round(fmt.Sprintf("Reply to %d:\nBecause.\n", thread), "new", "2")
	equal(t, len(p.Load().AnswersDue()), 1)
	p.must(p.PostAnswers(t.Context(), p.Load(), nil))
	equal(t, len(p.hub.Thread(thread))+len(p.hub.Conversation(1)), 1)
	equal(t, len(p.Load().AnswersDue()), 0)
}

func TestAListedBotSpendsAttemptsAndItsEditsAreRead(t *testing.T) {
	p := propose(t, "")
	p.Reviewers = []string{"copilot-pull-request-reviewer[bot]", "nit[bot]"}
	p.hub.CommentOnLine(1, "nit", "new", 1, "IMPOSTOR")
	remark := p.hub.CommentOnLine(1, "Copilot", "new", 1, "In progress")
	text, spendsAttempt := p.hear()
	has(t, text, "In progress", "!IMPOSTOR")
	equal(t, spendsAttempt, true)
	p.hub.EditRemark(remark, "It leaks.")
	text, _ = p.hear()
	has(t, text, "It leaks.")

	p.Edit(func(e ledger.Edit) { e.Spec.Attempts = 1 })
	p.hub.Review(1, "nit[bot]", "CHANGES_REQUESTED", "More.")
	text, _ = p.hear()
	equal(t, text, "")
	p.stands(`red lacks the changes that "nit[bot]" asked for`)
}

func TestAMaintainersRequestOnAForkStandsUntilTheWorkChanges(t *testing.T) {
	p := propose(t, "")
	p.Poll = 0
	p.hub.Forbid("/collaborators")
	p.hub.Review(1, "stranger", "CHANGES_REQUESTED", "OUTSIDE")
	p.hub.Review(1, githubtest.Writer, "CHANGES_REQUESTED", "")
	text, _ := p.hear()
	has(t, text, "Request for changes", "!OUTSIDE")
	p.round("")
	p.stands(`red lacks the changes that "wendy" asked for`)
	p.round("", "new", "2")
	p.stands("green")

	p.hub.Review(1, githubtest.Writer, "CHANGES_REQUESTED", "Again.")
	p.hear()
	p.round("")
	p.hub.Review(1, githubtest.Writer, "APPROVED", "")
	p.stands("green")
}

func TestTheWorkerKeepsTheTitleAndDescriptionTrue(t *testing.T) {
	p := propose(t, "Title: Add retries\n\n## Why\nFIRST, which does not fix #7.\n", ".github/pull_request_template.md", "## Why\nBLANK\n")
	is := func(title string, parts ...string) {
		t.Helper()
		equal(t, p.hub.Pulls()[0].Title, title)
		has(t, p.hub.Pulls()[0].Body, parts...)
	}
	is("Add retries", "\n## Why\nFIRST", "(#7)", "    true", "!BLANK")
	p.round("Fixed a TYPO.", "new", "2")
	is("Add retries", "FIRST", "!TYPO")
	p.round("**Title:** Add backoff\r\n## Why\r\nSECOND\r\n\r\n## Reply to all\r\nANSWER", "new", "3")
	is("Add backoff", "SECOND", "!FIRST", "!ANSWER")
	p.push("feat: by a person")
	p.round("Title: Add more\n## Why\nTHIRD", "new", "4")
	is("feat: by a person", "THIRD")
}

func TestAConflictOfAQuietPullRequestIsFoundWithGit(t *testing.T) {
	p := propose(t, "")
	f := follower{syncer: p.Syncer}
	p.hub.Push("main", "other", "1")
	equal(t, f.mergesCleanly(t.Context(), p.Load(), map[string]string{}), true)
	p.hub.Push("main", "new", "theirs")
	equal(t, f.mergesCleanly(t.Context(), p.Load(), map[string]string{}), false)
}

func TestTwoHundredQuietPullRequestsCostFewCalls(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	x := verifytest.New(t)
	hub, client := githubtest.NewClient(t, x.User)
	synctest.Test(t, func(t *testing.T) {
		head := x.User.Head()
		hub.CheckRun(head, "test", "success", "")
		for n := range 200 {
			pull := &worker.PullRequest{Number: hub.QuietPull(head), State: worker.PullOpen}
			hub.CommentOnLine(pull.Number, githubtest.Reader, "file", 1, "Nice.")
			_, err := x.File(fmt.Sprint("w", n), worker.Spec{}).UpdatePushed(t.Context(), func(r *worker.Pushed) {
				r.BaseRemote, r.BaseBranch, r.Pull = "origin", "main", pull
			})
			x.Must(err)
		}
		const poll = 30 * time.Second
		time.Sleep(time.Minute) // in this bubble, no real time passes
		ctx, stop := context.WithCancel(t.Context())
		defer synctest.Wait()
		defer stop()
		open := func(context.Context) (Syncer, error) { return Syncer{Repo: x.Repo, Forge: client, Poll: poll}, nil }
		go Follow(ctx, x.Ledger, open, poll, func(err error) { t.Error(err) })
		cost := func(period time.Duration) (counted, reads int) {
			counted, reads = hub.Counted(), hub.Requests("check-runs")
			time.Sleep(period)
			synctest.Wait()
			return hub.Counted() - counted, hub.Requests("check-runs") - reads
		}
		first, _ := cost(time.Minute)
		hub.KeepBusy()
		counted, reads := cost(time.Hour)
		t.Logf("the first reading cost %d calls, and the next hour %d", first, counted)
		if counted >= 300 || reads < 3*200 {
			t.Errorf("an hour cost %d calls, and read CI %d times", counted, reads)
		}

		hub.SetLimit(250)
		for range 201 {
			_, err := client.RunAgain(t.Context(), "1") // few calls are then left, so nothing quiet is read
			x.Must(err)
		}
		_, reads = cost(20 * time.Minute)
		equal(t, reads, 0)
	})
}
