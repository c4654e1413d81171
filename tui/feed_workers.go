package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// feedWorkers sends the model the list of workers each time that it changes.
func (b *backend) feedWorkers() {
	watch := ledger.NewWatch()
	defer watch.Close()
	// The first frame waits only for the open workers. If there are none it waits for the full list, so that
	// "No workers yet" does not flash. The full list also reports any error.
	open, err := watch.ListOpen(b.ledger)
	if err == nil && len(open) > 0 {
		b.publishWorkers(open)
	}
	for b.ctx.Err() == nil {
		workers, err := watch.ListUnpruned(b.ledger)
		if err != nil {
			b.send(func(m *model) tea.Cmd { return m.showError(err) })
		} else {
			b.publishWorkers(workers)
		}
		_ = watch.Wait(b.ctx) // The loop's condition handles cancellation.
	}
}

func (b *backend) publishWorkers(workers []*ledger.Worker) {
	b.mu.Lock()
	b.workers = workers
	changed := b.publishRowsLocked()
	b.mu.Unlock()
	if changed {
		sleep(b.ctx, 20*time.Millisecond, nil) // A worker's step is several writes. Draw the rest of them together.
	}
}

// publishRowsLocked sends the model the rows, if they have changed.
func (b *backend) publishRowsLocked() (changed bool) {
	workers := b.bases.withUndoneLandings(b.workers)
	rows, before := newRows(workers, ledger.WaveOf(workers...)), b.currentRows()
	for i := range rows {
		rows[i].baseMoved = b.bases.hasMoved(rows[i].Worker)
	}
	if before != nil && slices.EqualFunc(rows, before, sameRow) {
		return false
	}
	b.announceLostHosts(before, rows)
	b.rows.Store(&rows)
	wake(b.tellPanes)
	sorted := sortRows(rows)
	b.send(func(m *model) tea.Cmd { return m.setRows(sorted) })
	return true
}

// sameRow compares values, because a rescan reads every worker into a new struct.
func sameRow(a, b row) bool {
	sameTime := a.LoadErr != nil || a.since.Equal(b.since) // A damaged worker's time is when it was read.
	return a.Number == b.Number &&
		a.state == b.state && sameTime &&
		a.Live == b.Live &&
		a.UpdatedAt.Equal(b.UpdatedAt) &&
		len(a.Reports) == len(b.Reports) &&
		a.summary == b.summary &&
		a.ready == b.ready &&
		a.baseMoved == b.baseMoved
}

// announceLostHosts runs the on-event command for each host that has just been killed. Hosts run it for every other
// event themselves.
func (b *backend) announceLostHosts(before, now []row) {
	for _, r := range now {
		if r.state != worker.Gone || r.Launch.Exit != nil {
			continue
		}
		if i := indexOf(before, r.Number); i >= 0 && before[i].Live {
			b.spawn(func() { b.app.Announce(b.ctx, r.Worker) })
		}
	}
}

// setRows gives the model a new list of workers, and alerts the person to those that have just come to need them.
func (m *model) setRows(rows []row) tea.Cmd {
	fresh := newlyNeedingAttention(m.workers.all, rows)
	// The person knows about a worker that they are verifying or landing.
	fresh = slices.DeleteFunc(fresh, func(r row) bool { return !r.hasProblem() && m.hasJobOn(r) })
	isFirstList := !m.workers.loaded
	m.workers.set(rows)
	if m.typing != nil {
		m.followTypedWorker()
	}
	switch {
	case len(fresh) == 0:
		return nil
	case isFirstList:
		m.workers.selectNumber(fresh[0].Number)
		return nil
	}
	return tea.Batch(m.alert(fresh), m.refreshOpenDiff(fresh))
}

// followPulls keeps the facts about pull requests fresh. They reach the rows through the ledger.
func (b *backend) followPulls() {
	b.app.Follow(b.ctx, func(err error) {
		b.send(func(m *model) tea.Cmd { return m.showResult("pull requests: " + err.Error()) })
	})
}
