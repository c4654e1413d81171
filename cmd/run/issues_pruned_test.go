package run

import (
	"testing"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/ledger"
	wt "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestALaterRunPrunesTheWorkerThatOnlyWatchedAMergedPullRequest(t *testing.T) {
	for state, want := range map[worker.PullState]int{worker.PullMerged: 1, worker.PullClosed: 1, worker.PullOpen: 0} {
		w := wt.New(1, "issue-1")
		w.Pushed = &worker.Pushed{Pull: &worker.PullRequest{State: state}}
		if left := new(issueList).leftToPrune(&app.App{}, map[string][]*ledger.Worker{"": {wt.Stored(w)}}); len(left) != want {
			t.Errorf("with a pull request that is %s, %d workers are left to prune", state, len(left))
		}
	}
}
