// Package panes manages the processes of workers: it starts them, delivers messages to them, restarts, stops and reads
// them. Whatever it asks of a worker is in the ledger before any process acts on it, so a caller that is killed loses
// nothing. It does not decide who may do what: that is the job of cmd/app.
package panes

import (
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/worktree"
)

// DefaultWait is how long an agent is given to reach its prompt.
const DefaultWait = 30 * time.Second

// A Lifecycle acts on the workers of one repository. Its methods may be called from several goroutines.
type Lifecycle struct {
	Repo   *worktree.Repo
	Ledger *ledger.Ledger
	Notify notice.Func
}

// Reload reads the workers again.
func Reload(workers []*ledger.Worker) []*ledger.Worker {
	reloaded := make([]*ledger.Worker, len(workers))
	for i, w := range workers {
		reloaded[i] = w.Load()
	}
	return reloaded
}
