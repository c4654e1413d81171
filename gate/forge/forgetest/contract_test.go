// Package forgetest_test holds every forge to the same behaviour: a real Gitea, and the fakes of GitHub and GitLab.
package forgetest_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

// Each site has these users. Only the first can write.
const writer, reader, stranger = "wendy", "rita", "stranger"

// A site is a new repository on a forge: wavedeck's client, and what people do on the forge's side.
type site struct {
	client interface {
		forge.Forge
		forge.Tracker
	}
	issue          func(author, title string) int
	label          func(issue int) // a writer adds "agent"
	editBody       func(issue int, author, body string)
	setOpen        func(issue int, isOpen bool)
	block          func(issue, by int)
	commentOnIssue func(issue int, author, body string)
	commentOnPull  func(pull int, author, body string)
	commentOnLine  func(pull int, body string)               // a writer does, on line 2 of "file"
	requestChanges func(pull int)                            // a writer does
	report         func(commit string, state forge.JobState) // of the job "test"
	merge          func(pull int)
}

type contract struct {
	*testing.T
	site
	checkout *gittest.Repo
}

func keepsTheContract(t *testing.T, newSite func(*testing.T, *gittest.Repo) site) {
	for name, test := range map[string]func(contract){
		"issues": contract.issues, "names": contract.names, "conversation": contract.conversation,
		"approval": contract.approval, "pulls": contract.pulls, "remarks": contract.remarks,
	} {
		t.Run(name, func(t *testing.T) {
			checkout := gittest.New(t)
			test(contract{t, newSite(t, checkout), checkout})
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (c contract) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// shows checks what the values print as, with spaces between them.
func (c contract) shows(what, want string, got ...any) {
	c.Helper()
	if printed := strings.TrimSpace(fmt.Sprintln(got...)); printed != want {
		c.Errorf("%s: got %s, want %s", what, printed, want)
	}
}

// nextSecond separates two events, as a forge's times may be whole seconds.
func nextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

func (c contract) listed(label string) (titles []string) {
	for _, issue := range must(c.client.OpenIssues(c.Context(), label)) {
		titles = append(titles, fmt.Sprint(issue.Title, ":", issue.OpenBlockers))
	}
	return titles
}

func (c contract) issues() {
	old, blocker, blocked, closed := c.issue(writer, "old"), c.issue(writer, "blocker"), c.issue(reader, "blocked"), c.issue(writer, "closed")
	for _, number := range []int{blocked, old, closed} {
		c.label(number)
	}
	c.setOpen(closed, false)
	c.shows("the labelled", "[old:0 blocked:0]", c.listed("agent"))
	c.shows("with a mistyped label", "[] []", c.listed("agnet"), c.listed("agent,agnet"))
	c.block(blocked, blocker)
	c.shows("with a blocker", "[old:0 blocked:1]", c.listed("agent"))
	issue := must(c.client.Issue(c.Context(), strconv.Itoa(blocked)))
	c.shows("one issue", "rita true [agent] 1", issue.Author, issue.Open, issue.Labels, issue.OpenBlockers)
	latest := must(c.client.LatestClosedIssues(c.Context()))
	c.shows("the closed", "1 closed false", len(latest), latest[0].Title, latest[0].Open)
	c.setOpen(blocker, false)
	c.setOpen(closed, true)
	c.shows("with its blocker closed", "[old:0 blocked:0 closed:0]", c.listed("agent"))
	events := must(c.client.IssueEvents(c.Context(), strconv.Itoa(closed)))
	c.shows("it was reopened", "true", slices.ContainsFunc(events, func(e forge.IssueEvent) bool { return e.Reopens && e.By == writer }))
	_, err := c.client.Issue(c.Context(), "99")
	c.shows("a missing issue", "true false", errors.Is(err, forge.ErrNotFound), forge.MayPass(err))
}

func (c contract) names() {
	c.issue(writer, "one")
	url := must(c.client.Issue(c.Context(), "1")).URL
	for name, want := range map[string]string{
		"1": "1", "#1": "1", url: "1", url + "#note-2": "1", "0": "", "one": "", strings.Replace(url, "://", "://other.", 1): "",
		strings.Replace(url, "/r", "/other", 1): "", strings.Replace(url, "/issues/", "/pull/", 1): "",
	} {
		if got, err := c.client.IssueID(name); got != want || (err == nil) != (want != "") {
			c.Errorf("%s: got %q, %v, want %q", name, got, err, want)
		}
	}
	for description, want := range map[string]bool{
		c.client.Closes("12"): true, "Fix #3, fix #12": true, "See #12": false, "Fixes #123": false, "Fixes o/other#12": false,
		"Prefixes #12": false, "<!-- Write\nFixes #12 here -->": false, "Write `Fixes #12`": false,
	} {
		c.shows(description, fmt.Sprint(want), c.client.IsClosedBy("12", description))
	}
	c.shows("its remote, and a fork", "true false",
		c.client.IsAt(c.checkout.Git("remote", "get-url", "origin")), c.client.IsAt("https://other.test/fork/r.git"))
}

func (c contract) thread(number int) forge.Thread {
	return must(forge.ReadThread(c.Context(), c.client, must(c.client.Issue(c.Context(), strconv.Itoa(number))), "agent"))
}

func (c contract) conversation() {
	number := c.issue(writer, "one")
	id, post := strconv.Itoa(number), forge.NewPost("question", nil, forge.Own("Which?"))
	send := func(body secret.Masked) error { return c.client.AddComment(c.Context(), id, body) }
	for range 2 {
		c.must(post.Once(c.Context(), c.client, c.thread(number).Comments, send))
	}
	for _, author := range []string{stranger, reader, writer} {
		c.commentOnIssue(number, author, "Euros, says "+author)
	}
	thread := c.thread(number)
	c.shows("the thread", "4 1 Euros, says wendy", len(thread.Comments), len(thread.Replies), thread.Replies[0].Body)
	own := thread.Comments[0]
	c.shows("its own login", "true false true",
		must(c.client.IsSelf(c.Context(), own.Author)), must(c.client.IsSelf(c.Context(), reader)), must(c.client.MayComment(c.Context())))
	c.must(c.client.EditComment(c.Context(), id, own, "Edited"))
	c.shows("the edited comment", "Edited", c.thread(number).Comments[0].Body)
}

func (c contract) approval() {
	number := c.issue(stranger, "theirs")
	c.shows("with no label", "true false", c.thread(number).ByOutsider, c.thread(number).IsApproved)
	c.editBody(number, stranger, "Harmless")
	nextSecond()
	c.label(number)
	c.shows("approved by the label", "true", c.thread(number).IsApproved)
	c.editBody(number, stranger, "Harmful")
	c.commentOnIssue(number, stranger, "Thanks")
	thread := c.thread(number)
	c.shows("after an edit", "false true true", thread.IsApproved, thread.TextWaits, thread.Replies[0].Waits)
}

func (c contract) propose(branch string, p forge.Proposal) forge.Pull {
	p.Title, p.Head, p.Base = "Add it", c.branch(branch), "main"
	return must(p.Send(c.Context(), c.client))
}

func (c contract) branch(name string) forge.Branch {
	return forge.Branch{RemoteURL: c.checkout.Git("remote", "get-url", "origin"), Name: name}
}

func (c contract) push(branches ...string) (commit string) {
	commit = c.checkout.Commit("Add it", "file", "one\ntwo\n")
	for _, branch := range branches {
		c.checkout.Git("push", "--quiet", "origin", "HEAD:refs/heads/"+branch)
	}
	return commit
}

func (c contract) pulls() {
	ctx, id, commit := c.Context(), strconv.Itoa(c.issue(writer, "one")), c.push("wave/a", "wave/b")
	proposal := forge.Proposal{Body: secret.Masked(c.client.Closes(id))}
	pull, draft := c.propose("wave/a", proposal), c.propose("wave/b", forge.Proposal{Body: "Kept", Draft: true})
	c.shows("a second from the branch", fmt.Sprint(pull.Number), c.propose("wave/a", proposal).Number)
	c.shows("the new one", "true false wave/a true main true", pull.Open, pull.Draft, pull.From.Name, c.client.IsAt(pull.From.RemoteURL), pull.Base, pull.Head == commit)
	c.must(c.client.Rewrite(ctx, draft.Number, "Renamed", ""))
	draft = must(c.client.Pull(ctx, draft.Number))
	c.shows("the draft", "Renamed Kept true false", draft.Title, draft.Body, draft.Draft, draft.Conflicts)
	c.shows("the lists", "2 2", len(must(c.client.OpenPulls(ctx))), len(must(c.client.LatestPulls(ctx))))
	c.shows("it is linked", "true", slices.Contains(must(c.client.LinkedPulls(ctx, id)), pull.Number))

	c.shows("with no CI", "[] []", must(c.client.Jobs(ctx, commit)), must(c.client.RequiredJobs(ctx, "main")))
	for _, state := range []forge.JobState{forge.Pending, forge.Failed, forge.Passed} {
		c.report(commit, state)
		jobs := slices.DeleteFunc(must(c.client.Jobs(ctx, commit)), func(job forge.Job) bool { return job.Name != "test" && job.State == state })
		c.shows("the job", "1 test "+string(state), len(jobs), jobs[0].Name, jobs[0].State)
	}

	c.merge(pull.Number)
	c.checkout.Git("fetch", "--quiet")
	from := must(c.client.PullsFrom(ctx, c.branch("wave/a"), time.Now()))
	c.shows("the merged one", "1 false true true false",
		len(from), from[0].Open, from[0].Merged, from[0].MergeCommit == c.checkout.Git("rev-parse", "origin/main"), from[0].ClosedAt.IsZero())
	c.shows("those of another branch, and the open ones", "0 1", len(must(c.client.PullsFrom(ctx, c.branch("wave/c"), time.Time{}))), len(must(c.client.OpenPulls(ctx))))
}

func (c contract) remarks() {
	c.push("topic")
	number := c.propose("topic", forge.Proposal{}).Number
	c.commentOnPull(number, stranger, "outside")
	c.commentOnPull(number, writer, "inside")
	c.commentOnLine(number, "why")
	c.requestChanges(number)
	find := func(body string) forge.Remark {
		remarks := must(c.client.Remarks(c.Context(), number))
		return remarks[slices.IndexFunc(remarks, func(r forge.Remark) bool { return r.Body == body || body == "" && r.RequestsChanges })]
	}
	c.shows("who wrote them", "false true wendy", find("outside").ByWriter, find("inside").ByWriter, find("").Author)
	line := find("why")
	c.must(c.client.Reply(c.Context(), number, line.Thread, "because"))
	c.must(c.client.Reply(c.Context(), number, "", "in general"))
	c.shows("the thread", "file 2 true true", line.Path, line.Line, line.Thread != "" && find("because").Thread == line.Thread, find("in general").Thread != line.Thread)
	c.shows("the resolved", "[]", must(c.client.ResolvedThreads(c.Context(), number)))
}
