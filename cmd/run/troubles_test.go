package run

import (
	"context"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestAnHourOfTroubleIsToldOnceAndCostsFewCalls(t *testing.T) {
	for name, c := range map[string]struct {
		status    int
		isAtStart bool
		over      string
	}{
		"down":              {http.StatusBadGateway, false, awayTrouble},
		"down at the start": {http.StatusServiceUnavailable, true, awayTrouble},
		"expired login":     {http.StatusUnauthorized, false, loginTrouble},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := verifytest.New(t)
			hub, client := githubtest.NewClient(t, x.User)
			issue, err := client.Issue(t.Context(), strconv.Itoa(hub.Issue(githubtest.Writer, "Add refunds", "", "agent")))
			x.Must(err)
			x.Done("issue-1", worker.Spec{}).Edit(func(e ledger.Edit) { e.Spec.Source, e.Spec.IssueURL = issue.URL, issue.URL })
			synctest.Test(t, func(t *testing.T) {
				var said []string
				a := &app.App{Repo: x.Repo, Ledger: x.Ledger, Session: app.Session{Notify: func(n notice.Notice) { said = append(said, n.String()) }}}
				r := &run{App: a, news: make(chan news, 1000), options: Options{
					Label: "agent", Policy: decide.Policy{Watch: true, Poll: app.DefaultPoll},
					project: &forge.Project{Forge: client, Tracker: client}, plan: new(atomic.Pointer[decide.Plan]),
				}}
				r.options.claims = newClaims(r.options)
				ctx, stop := context.WithCancel(t.Context())
				if c.isAtStart {
					hub.FailAll(c.status)
				}
				go func() {
					sources := sourcesOf(r.options)
					if err := r.takeUp(ctx, sources); err != nil {
						t.Error(err)
					}
					r.watchSource(ctx, sources[0])
				}()
				synctest.Wait()
				hub.FailAll(c.status)
				before := hub.Requests("")
				time.Sleep(time.Hour)
				calls := hub.Requests("") - before
				hub.FailAll(0)
				time.Sleep(11 * app.DefaultPoll)
				stop()
				synctest.Wait()
				if calls > 20 || len(said) != 2 || said[1] != c.over {
					t.Errorf("%d calls, and it said %q", calls, said)
				}
				if comments := hub.Conversation(1); len(comments) != 1 || len(r.workers) != 1 {
					t.Errorf("%d workers, and the comments %q", len(r.workers), comments)
				}
			})
		})
	}
}
