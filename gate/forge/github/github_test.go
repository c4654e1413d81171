package github_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/github"
	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func open(t *testing.T) (*github.Client, *githubtest.Server, *gittest.Repo) {
	t.Helper()
	repo := gittest.New(t)
	hub := githubtest.New(t, repo)
	hub.Setenv()
	c, err := github.Open(t.Context(), repo.Dir)
	if err != nil {
		t.Fatal(err)
	}
	return c, hub, repo
}

func openPull(t *testing.T, c *github.Client, repo *gittest.Repo) forge.Pull {
	t.Helper()
	repo.Git("push", "--quiet", "origin", "main:topic")
	pull, err := c.Propose(t.Context(), forge.Proposal{Title: "T", Head: forge.Branch{Name: "topic"}, Base: "main"})
	if err != nil {
		t.Fatal(err)
	}
	return pull
}

func wantError(t *testing.T, err error, kind apperr.Kind, words string) {
	t.Helper()
	if apperr.KindOf(err) != kind || !strings.Contains(apperr.Text(err), words) {
		t.Errorf("got %v of kind %d, want %q of kind %d", err, apperr.KindOf(err), words, kind)
	}
}

func TestParseRemote(t *testing.T) {
	for address, want := range map[string]string{
		"https://github.com/o/r":          "github.com o/r",
		"https://me:pw@ghe.test/o/r.git/": "ghe.test o/r",
		"git@ghe.test:o/r.js.git":         "ghe.test o/r.js",
		"ssh://git@alias:22/o/r":          "alias:22 o/r",
		"/srv/o/r.git":                    " /",
		"https://ghe.test/o/r/issues/1":   " /",
	} {
		if r, _ := github.ParseRemote(address); r.Host+" "+r.FullName() != want {
			t.Errorf("%s: got %+v, want %s", address, r, want)
		}
	}
}

func TestAMissingGhIsAFaultOfTheMachine(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := github.Open(t.Context(), t.TempDir())
	wantError(t, err, apperr.Machine, "gh auth login")
}

func TestALoggedOutGhIsAFaultOfTheMachine(t *testing.T) {
	_, hub, repo := open(t)
	t.Setenv("GH_ENTERPRISE_TOKEN", "")
	hub.FailNext("", http.StatusUnauthorized) // some versions of gh ask without a token
	c, err := github.Open(t.Context(), repo.Dir)
	if err == nil {
		err = c.Ping(t.Context())
	}
	wantError(t, err, apperr.Machine, "gh auth login")
}

func TestEachFailureHasItsKind(t *testing.T) {
	c, hub, _ := open(t)
	inAnHour := strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10)
	for _, tc := range []struct {
		status int
		header []string
		kind   apperr.Kind
		words  string
	}{
		{0, nil, apperr.Retry, "cannot be reached"},
		{401, nil, apperr.Machine, "gh auth login --hostname forge.test"},
		{403, nil, apperr.Machine, "gh auth status"},
		{403, []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", inAnHour}, apperr.Retry, "rate limit"},
		{429, []string{"Retry-After", "3600"}, apperr.Retry, "rate limit"},
		{404, nil, apperr.Usage, "o/r has no issue 1"},
		{502, nil, apperr.Retry, "502"},
	} {
		hub.FailNext("/issues", tc.status, tc.header...)
		_, err := c.Issue(t.Context(), "1")
		wantError(t, err, tc.kind, tc.words)
	}
}

func TestAShortRateLimitIsWaitedOut(t *testing.T) {
	c, hub, _ := open(t)
	hub.Issue(githubtest.Writer, "Paint it", "", "ready")
	hub.FailNext("/issues", http.StatusForbidden, "Retry-After", "0")
	issues, err := c.OpenIssues(t.Context(), "ready")
	if err != nil || len(issues) != 1 || hub.Requests("/issues") != 2 {
		t.Errorf("got %+v, %v, in %d requests", issues, err, hub.Requests("/issues"))
	}
}

func TestAPullRequestIsNoIssue(t *testing.T) {
	c, _, repo := open(t)
	_, err := c.Issue(t.Context(), strconv.Itoa(openPull(t, c, repo).Number))
	wantError(t, err, apperr.Usage, "is a pull request")
}

func TestRemarksComeFromEveryPageAndSayWhoWroteThem(t *testing.T) {
	c, hub, repo := open(t)
	number := openPull(t, c, repo).Number
	hub.Comment(number, "stranger", "outside")
	hub.Comment(number, githubtest.Reader, "reads")
	hub.Review(number, githubtest.Writer, "APPROVED", "no")
	hub.Review(number, githubtest.Writer, "PENDING", "no")
	hub.Review(number, githubtest.Writer, "CHANGES_REQUESTED", "summary")
	want := []string{":0 outside false", ":0 reads false", ":0 summary true"}
	var thread int
	for line := 1; line <= 130; line++ {
		thread = hub.CommentOnLine(number, githubtest.Writer, "a.go", line, "fix")
		want = append(want, fmt.Sprintf("a.go:%d fix true", line))
	}
	for range 2 { // the second time, gh is told that nothing has changed
		counted := hub.Counted()
		remarks, err := c.Remarks(t.Context(), number)
		var got []string
		for _, r := range remarks {
			got = append(got, fmt.Sprintf("%s:%d %s %v", r.Path, r.Line, r.Body, r.ByWriter))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v", got, err)
		}
		if hub.Requests("/reviews") == 2 && hub.Counted() != counted {
			t.Errorf("reading again cost %d calls", hub.Counted()-counted)
		}
	}
	if n := hub.Requests("/permission"); n != 3 {
		t.Errorf("asked %d times about three people", n)
	}
	hub.Resolve(thread)
	if got, err := c.ResolvedThreads(t.Context(), number); err != nil || !slices.Equal(got, []string{strconv.Itoa(thread)}) {
		t.Errorf("the resolved threads are %q, %v", got, err)
	}
}

func TestAPageThatIsAddedAfterAFullOneIsRead(t *testing.T) {
	hub, c := githubtest.NewClient(t, gittest.New(t))
	number := hub.QuietPull("abc")
	for n := 1; n <= 101; n++ {
		if hub.CommentOnLine(number, githubtest.Writer, "a.go", n, "fix"); n < 100 {
			continue
		}
		if remarks, err := c.Remarks(t.Context(), number); err != nil || len(remarks) != n {
			t.Errorf("got %d of %d remarks, %v", len(remarks), n, err)
		}
	}
}

func TestAWorkflowsOwnTokenIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("GITHUB_TOKEN", "ghs_own")
	for token, isNamed := range map[string]bool{"": true, "ghs_own": true, "github_pat_a": false} {
		t.Setenv("GH_TOKEN", token)
		if _, err := github.Status(t.Context()); strings.Contains(fmt.Sprint(err), "start no CI") != isNamed {
			t.Errorf("with GH_TOKEN=%s, got %v", token, err)
		}
	}
}
