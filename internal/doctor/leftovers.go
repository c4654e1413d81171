package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/panes/host"
)

// longAgo is when a worker that is still closed and unpruned has been forgotten.
const longAgo = 24 * time.Hour

func (e *exam) leftovers(home string) {
	before := len(e.findings)
	ledgers, err := ledger.All(home)
	if err != nil {
		e.fault("state", problem, err, "move that folder away")
	}
	for _, l := range ledgers {
		workers, err := l.List()
		if err != nil {
			e.fault("state", problem, err, "make that folder readable")
			continue
		}
		if _, err := os.Stat(l.Checkout); err != nil {
			e.note("leftovers", warning, "if it was moved, move it back; else take what you need from trees/ in that folder, and delete it",
				"%s is the state of %s, which is gone", l.Dir(), l.Checkout)
			continue
		}
		e.leftoversOf(l, workers)
	}
	if len(e.findings) == before {
		e.note("leftovers", fine, "", "none")
	}
}

func (e *exam) leftoversOf(l *ledger.Ledger, workers []*ledger.Worker) {
	run := func(args string) string { return "wavedeck " + shellquote.Join("-C", l.Checkout) + " " + args }
	trees, forgotten := map[string]bool{}, 0
	for _, w := range workers {
		if w.Pruned() {
			continue
		}
		trees[w.Name] = true
		if w.LoadErr != nil {
			e.fault("leftovers", warning, w.LoadErr, "")
			continue
		}
		if _, err := os.Stat(w.Worktree()); err != nil && w.Launch != nil {
			e.note("leftovers", warning, fmt.Sprintf("%s makes it again; %s forgets it", run("resume "+w.Name), run("prune "+w.Name+" --discard --apply")),
				"the worktree of %s was deleted", w.Name)
		}
		if left := strays(w); len(left) > 0 {
			e.note("leftovers", warning, run("stop "+w.Name), "%s has ended, but %d of its processes run on, such as pid %d", w.Name, len(left), left[0].PID)
		}
		if w.Closed() && time.Since(w.UpdatedAt) > longAgo {
			forgotten++
		}
	}
	if forgotten > 0 {
		e.note("leftovers", warning, run("prune"), "%d workers closed over a day ago still have worktrees", forgotten)
	}
	found, _ := os.ReadDir(l.TreesDir()) // if it cannot be read, each worker's worktree was named above
	for _, tree := range found {
		if !trees[tree.Name()] {
			e.note("leftovers", warning, `take what you need from it, delete it, and run "git worktree prune"`,
				"no worker accounts for %s", filepath.Join(l.TreesDir(), tree.Name()))
		}
	}
}

// strays lists the processes that have outlived a worker's host. A stop has ended those of a stopped one.
func strays(w *ledger.Worker) []proc.Process {
	if w.Live || w.Launch == nil || !w.StoppedAt.IsZero() {
		return nil
	}
	left, _ := host.ProcessTree(w.Launch).Find() // none can be named if the table cannot be read
	return left
}
