package gitea

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/apperr"
)

func serve(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	address, _ := forge.ParseAddress(server.URL + "/folder/o/r.git")
	c, err := Open(address, "LOGIN", "the-token\r\n")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTheTokenFollowsNoRedirectToAnotherServer(t *testing.T) {
	tell := func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"description": %q}`, r.Header.Get("Authorization"))
	}
	other := httptest.NewServer(http.HandlerFunc(tell))
	defer other.Close()
	for target, want := range map[string]string{"/moved": "token the-token", other.URL: ""} {
		c := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/folder/api/v1/repos/o/r") {
				http.Redirect(w, r, target, http.StatusFound)
			} else {
				tell(w, r)
			}
		})
		if repo, err := c.repository(t.Context()); err != nil || repo.Description != want {
			t.Errorf("%s got %+v, %v", target, repo, err)
		}
		if err := c.AddComment(t.Context(), "1", "Hello"); apperr.KindOf(err) != apperr.Machine {
			t.Errorf("a comment that was redirected to %s gave %v", target, err)
		}
	}
}

func TestEachFailureHasItsKind(t *testing.T) {
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[len(r.URL.Path)-3:])
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, map[bool]string{true: "<html>", false: `{"message": "no the-token"}`}[status == http.StatusOK])
	})
	for status, want := range map[int]apperr.Kind{
		200: apperr.Retry, 401: apperr.Machine, 403: apperr.Machine, 404: apperr.Usage, 422: apperr.Usage, 429: apperr.Retry, 502: apperr.Retry,
	} {
		_, err := c.Pull(t.Context(), status)
		if apperr.KindOf(err) != want || errors.Is(err, forge.ErrLogin) != (status == 401) || strings.Contains(apperr.Text(err), "the-token") {
			t.Errorf("%d: got %v of kind %d", status, err, apperr.KindOf(err))
		}
	}
}

func TestALaterRemarkOnALineIsNotResolvedWithAnEarlierOne(t *testing.T) {
	resolved := &sdk.PullReviewComment{ReviewID: 1, Resolver: &sdk.User{}}
	for want, later := range map[bool]string{true: forge.Marked("Done", "answer"), false: "Not yet"} {
		if got := (thread{resolved, {ReviewID: 1}, {ReviewID: 2, Body: later}}).isResolved(); got != want {
			t.Errorf("with %q: %t", later, got)
		}
	}
}

func TestAWorkersCommentThroughTeaIsMarked(t *testing.T) {
	for call, want := range map[string]string{
		"comment 7 Done": "Done", "c 7": "- piped", "pr reject 7 No": "No", "issues list": "",
		"api -X POST repos/o/r/issues/7/comments --Field=body=@-": "-f body=- piped",
		"api -X POST repos/o/r/pulls/7/reviews --field body=@me":  "-f body=@me",
	} {
		args, _ := MarkComments(strings.Fields(call), strings.NewReader("- piped"))
		if got := strings.Join(args, " "); forge.IsMarked(got) != (want != "") || !strings.Contains(got, want) {
			t.Errorf("%s became %q", call, got)
		}
	}
}

func TestClosedPullsAreReadBackToATimeAndNoFurther(t *testing.T) {
	now := time.Now()
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		docs := []sdk.PullRequest{}
		for day := (page - 1) * pageSize; r.FormValue("state") == "closed" && day < page*pageSize; day++ { // the list has no end
			head := &sdk.PRBranchInfo{Name: fmt.Sprint("day", day), Repository: &sdk.Repository{FullName: "o/r"}}
			docs = append(docs, sdk.PullRequest{Index: int64(9999 - day), Head: head, Updated: new(now.AddDate(0, 0, -day))})
		}
		_ = json.NewEncoder(w).Encode(docs)
	})
	for branch, want := range map[string]int{"day120": 1, "day140": 0} {
		if pulls, err := c.PullsFrom(t.Context(), forge.Branch{Name: branch}, now.AddDate(0, 0, -130)); err != nil || len(pulls) != want {
			t.Errorf("%s has %v, %v", branch, pulls, err)
		}
	}
}

func TestABotIsKnownByTheLastWordOfItsLogin(t *testing.T) {
	for login, want := range map[string]bool{"review-bot": true, "Lint_Bot": true, "bot": true, "gitea-actions": true, "talbot": false, "": false} {
		if isBot(login) != want {
			t.Errorf("%q is a bot: %v", login, !want)
		}
	}
}

func TestTheBlockersOfAnIssueThatIsNotTheNewestAreAskedForOnce(t *testing.T) {
	var asked []string
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, path.Base(path.Dir(r.URL.Path)))
		fmt.Fprint(w, "[]")
	})
	issues := []forge.Issue{{ID: "1", UpdatedAt: time.Unix(1, 0)}, {ID: "2", UpdatedAt: time.Unix(2, 0)}}
	if err := errors.Join(c.setBlockers(t.Context(), issues), c.setBlockers(t.Context(), issues)); err != nil || slices.Contains(asked[1:], "1") {
		t.Errorf("it asked about %q: %v", asked, err)
	}
}
