package gitlab_test

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/gitlab"
	"github.com/wavedeck/wavedeck/gate/forge/gitlab/gitlabtest"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

type (
	item = gitlabtest.Item
	note = gitlabtest.Note
	job  = gitlabtest.Job
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

type world struct {
	*testing.T
	*gitlab.Client
	lab  *gitlabtest.Server
	repo *gittest.Repo
}

func newWorld(t *testing.T) world {
	t.Parallel()
	repo := gittest.New(t)
	lab := gitlabtest.New(t, repo)
	return world{t, lab.Client(), lab, repo}
}

// must is for a call that only a fault of the test could make fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w world) equal(got any, want string) {
	w.Helper()
	if fmt.Sprint(got) != want {
		w.Errorf("got %v\nwant %s", got, want)
	}
}

func (w world) propose(remote string, p forge.Proposal) forge.Pull {
	w.repo.Commit("Work", "file", w.repo.Head())
	w.repo.Git("push", "--quiet", remote, "HEAD:refs/heads/topic")
	p.Head, p.Base = forge.Branch{RemoteURL: w.repo.Git("remote", "get-url", remote), Name: "topic"}, "main"
	return must(p.Send(w.Context(), w))
}

func TestEachFailureHasItsKind(t *testing.T) {
	w := newWorld(t)
	inAnHour := fmt.Sprint(time.Now().Add(time.Hour).Unix())
	for _, c := range []struct {
		status int
		header []string
		want   string
	}{
		{401, nil, `2 true .*glab auth login --hostname gitlab.test`},
		{403, nil, `2 false .*glab auth status`},
		{404, nil, `1 false shop/web/r has no issue 1`},
		{429, []string{"RateLimit-Remaining", "0", "RateLimit-Reset", inAnHour}, `4 true GitLab's rate limit`},
		{502, nil, `4 true GitLab answered 502`},
	} {
		w.lab.FailNext("/issues", c.status, c.header...)
		_, err := w.Issue(t.Context(), "1")
		if got := fmt.Sprintf("%d %v %q", apperr.KindOf(err), forge.MayPass(err), apperr.Text(err)); !regexp.MustCompile(c.want).MatchString(strings.ReplaceAll(got, `"`, "")) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestNamesOfAnIssue(t *testing.T) {
	w := newWorld(t)
	const project = "https://gitlab.test/shop/web/r"
	for name, want := range map[string]string{
		"7": "7", "#7": "7", project + "/-/issues/7#note_1": "7", project + "/-/work_items/7/": "7",
		"0": "", "!7": "", project + "/-/merge_requests/7": "", project + "2/-/issues/7": "", "https://other.test/shop/web/r/-/issues/7": "",
	} {
		if got, err := w.IssueID(name); got != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q, %v, want %q", name, got, err, want)
		}
	}
	for description, want := range map[string]bool{
		"Implements #7": true, "Closing: #1, #2 and issue #7": true, "fixes shop/web/r#7": true, "Fix r#7": true, "Resolves " + project + "/-/issues/7": true,
		"Fixes #70": false, "Fixes !7": false, "Fixes web/r2#7": false, "Fixes #1, unlike #7": false, "`Closes #7`": false,
		"Fixes https://other.test/shop/web/r/-/issues/7": false,
	} {
		if w.IsClosedBy("7", description) != want {
			t.Errorf("%q: want %v", description, want)
		}
	}
}

func TestNothingThatIsPostedIsAQuickAction(t *testing.T) {
	w := newWorld(t)
	const words = " /close\n~~~\n/merge\r\n/usr/bin/env\n~~~\n\r/APP\rROVE now\n// fine"
	w.lab.AddIssue(item{Author: gitlabtest.Writer})
	pull := w.propose("origin", forge.Proposal{Title: "T", Body: words})
	w.equal(pull.Body, " \\/close\n~~~\n /merge\n/usr/bin/env\n~~~\n /APPROVE now\n// fine")
	w.equal(errors.Join(
		w.Rewrite(t.Context(), 1, "", words), w.Reply(t.Context(), 1, "", words), w.Reply(t.Context(), 1, "abc", words), w.AddComment(t.Context(), "1", words),
		w.EditComment(t.Context(), "1", must(w.IssueComments(t.Context(), "1"))[0], words),
	), "<nil>")
	w.equal(w.lab.Actions(), "[]")
}

func TestWhatIsForFewerEyesStaysBehind(t *testing.T) {
	w := newWorld(t)
	w.lab.AddIssue(item{Author: gitlabtest.Writer, Labels: []string{"agent"}, Confidential: true, Title: "Hole", Body: "Here"})
	w.lab.AddIssue(item{Author: gitlabtest.Writer, Labels: []string{"agent"}, Parent: 1})
	w.propose("origin", forge.Proposal{Title: "T"})
	for _, n := range []note{{Body: "internal", Internal: true}, {Body: "assigned to @me", System: true}, {Body: "public"}} {
		n.Author = gitlabtest.Writer
		w.lab.NoteOnIssue(2, n)
		w.lab.NoteOnPull(1, n)
	}
	issues, remarks := must(w.OpenIssues(t.Context(), "agent")), must(w.Remarks(t.Context(), 1))
	thread := must(forge.ReadThread(t.Context(), w, issues[1], "agent"))
	w.equal([]any{issues[0].IsConfidential, issues[0].Title+issues[0].Body == "", thread.ParentID, thread.Parent, len(thread.Comments), thread.Comments[0].Body, len(remarks), remarks[0].Body}, "[true true 1 <nil> 1 public 1 public]")
	_, err := forge.ReadThread(t.Context(), w, must(w.Issue(t.Context(), "1")), "")
	w.equal(strings.Contains(fmt.Sprint(err), "is confidential"), "true")

	w.lab.Visibility = "private"
	issues = must(w.OpenIssues(t.Context(), "agent"))
	w.equal([]any{len(issues), issues[0].Title, issues[0].HasChildren, issues[0].URL}, "[2 Hole true https://gitlab.test/shop/web/r/-/issues/1]")
	w.equal(must(w.OpenIssues(t.Context(), "Any")), "[]")
}

func TestOnlyAnIssueWithABlockerIsReadAgain(t *testing.T) {
	w := newWorld(t)
	for _, blockers := range [][]int{nil, nil, {1}} {
		w.lab.AddIssue(item{Labels: []string{"agent"}, BlockedBy: blockers, Updated: time.Now().Add(-time.Hour)})
	}
	w.equal(must(w.OpenIssues(t.Context(), "agent"))[2].OpenBlockers, "1")
	w.lab.EditIssue(1, gitlabtest.Writer, func(it *item) { it.Closed = true })
	before := w.lab.Requests()
	w.equal(must(w.OpenIssues(t.Context(), "agent"))[1].OpenBlockers, "0")
	w.equal(w.lab.Requests()-before, "3")
}

func TestALabelApprovesOnlyFromAPersonAndAfterEveryEdit(t *testing.T) {
	w := newWorld(t)
	label := func(it *item) { it.Labels = []string{"agent"} }
	isApproved := func(id string) bool {
		return must(forge.ReadThread(t.Context(), w, must(w.Issue(t.Context(), id)), "agent")).IsApproved
	}
	for i, by := range []string{gitlabtest.Writer, gitlabtest.Writer, gitlabtest.Writer, gitlabtest.Bot, gitlabtest.Reader} {
		w.lab.AddIssue(item{Author: "stranger"})
		w.lab.EditIssue(i+1, by, label)
	}
	w.lab.EditIssue(2, "stranger", func(it *item) { it.Title = "New" })
	w.lab.EditIssue(3, "stranger", func(it *item) { it.Body = "New" })
	w.equal([]bool{isApproved("1"), isApproved("2"), isApproved("3"), isApproved("4"), isApproved("5")}, "[true false false false false]")
	w.lab.NoGraphQL = true
	w.equal(isApproved("1"), "false")
}

func TestOnlyTheProjectsUploadsAreFetched(t *testing.T) {
	w := newWorld(t)
	for address, want := range map[string]string{
		"/uploads/0a/a%20b.png": "the file a b.png", "https://gitlab.test/-/project/1/uploads/0a/a.png": "the file a.png",
		"https://gitlab.test/shop/web/r/uploads/0a/a.png": "the file a.png",
		"/uploads/0a/..%2f..%2fvariables":                 "", "/-/project/12/uploads/0a/a.png": "", "https://other.test/uploads/0a/a.png": "",
	} {
		w.equal(string(must(w.Upload(t.Context(), address))), want)
	}
}

func TestADraftFromAForkStaysOne(t *testing.T) {
	w := newWorld(t)
	w.lab.AddRemote(w.repo, "fork", "me/r")
	own, forked := w.propose("origin", forge.Proposal{Title: "Own"}), w.propose("fork", forge.Proposal{Title: "T", Draft: true})
	w.equal(w.Rewrite(t.Context(), forked.Number, "New", ""), "<nil>")
	for want, pull := range map[string]forge.Pull{"[1 !1 Own false true]": own, "[1 !2 New true false]": forked} {
		found := must(w.PullsFrom(t.Context(), pull.From, time.Time{}))
		w.equal([]any{len(found), found[0].Ref(), found[0].Title, found[0].Draft, w.IsAt(found[0].FromSSH)}, want)
	}
}

// GitLab does not change a merge request's time for a note that comes within a minute of its last change.
func TestANoteSoonAfterAChangeIsNoticed(t *testing.T) {
	w := newWorld(t)
	before := w.propose("origin", forge.Proposal{Title: "T"})
	w.lab.NoteOnPull(1, note{Author: gitlabtest.Writer, Body: "Hi"})
	w.equal(must(w.Pull(t.Context(), 1)).UpdatedAt.After(before.UpdatedAt), "true")
}

func TestReviewsAndMergeTrains(t *testing.T) {
	w := newWorld(t)
	w.propose("origin", forge.Proposal{Title: "T"})
	record := func(event string) { w.lab.NoteOnPull(1, note{Author: gitlabtest.Writer, Body: event, System: true}) }
	review := func(state string) (said []string) {
		w.lab.EditPull(1, gitlabtest.Writer, func(it *item) { it.Reviewers = map[string]string{gitlabtest.Writer: state} })
		for _, r := range must(w.Remarks(t.Context(), 1)) {
			said = append(said, fmt.Sprint(r.Key, " ", r.Thread, r.Path, " ", r.StartLine, r.Line, r.ByWriter, len(r.BotLogins), r.RequestsChanges))
		}
		return said
	}
	w.lab.NoteOnPull(1, note{Author: gitlabtest.Bot, Thread: "ab", Path: ":a.go", StartLine: 3, Line: 5})
	record("requested changes")
	w.equal(review("requested_changes"), "[note-1 ab:a.go 3 5 false 1 false review-1-wendy-2  0 0 true 0 true]")
	w.equal(len(review("approved")), "1")

	for _, c := range []struct{ event, isOut string }{
		{"removed this merge request from the merge train", "false"},
		{"removed this merge request from the merge train because the pipeline did not succeed.", "true"},
		{"added this merge request to the merge train at position 2", "false"},
	} {
		record(c.event)
		w.equal(!must(w.DequeuedAt(t.Context(), 1)).IsZero(), c.isOut)
	}
}

func TestAWorkersCommentsAreMarked(t *testing.T) {
	const mark = "\n\n<!-- wavedeck: worker -->"
	for call, want := range map[string]string{
		"mr note 7 -m hi":                                                "mr note 7 -m hi+",
		"-R g/r issue comment 7 --message=/close":                        `-R g/r issue comment 7 --message \/close+`,
		"api projects/:id/issues/7/notes -f body=hi":                     "api projects/:id/issues/7/notes --raw-field body=hi+",
		"api projects/1/merge_requests/7/draft_notes -F note=@-":         "api projects/1/merge_requests/7/draft_notes --raw-field note=typed+",
		"api projects/1/issues/7/discussions/a/notes --form body=hi":     "api projects/1/issues/7/discussions/a/notes --form body=hi+",
		"api -X POST projects/1/issues/7/notes?body=hi":                  "api -X POST projects/1/issues/7/notes?body=hi" + url.QueryEscape(mark),
		`api graphql -f query=mutation{createNote(input:$i)} -f body=hi`: `api graphql -f query=mutation{createNote(input:$i)} --raw-field body=hi+`,
		"mr merge 7 -m hi":                                               "mr merge 7 -m hi",
	} {
		args, _ := gitlab.MarkComments(strings.Fields(call), strings.NewReader("typed"))
		if got := strings.ReplaceAll(strings.Join(args, " "), mark, "+"); got != want {
			t.Errorf("glab %s became glab %s", call, got)
		}
	}
}
