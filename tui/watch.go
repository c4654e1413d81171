package tui

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// watch tells the model of the wave whenever that has changed. The first frame
// waits only for the open workers.
func (s *source) watch() {
	watch := ledger.NewWatch()
	defer watch.Close()
	var last []row
	for first := true; s.ctx.Err() == nil; first = false {
		list := watch.List
		if first {
			list = watch.ListOpen
		}
		workers, err := list(s.deck.Ledger)
		if err != nil {
			s.tell(func(m *model) tea.Cmd { return m.fail(err) })
		}
		rows := rowsOf(workers, gate.NewLookup(s.deck.Ledger, workers))
		// With no open worker, wait for the closed ones rather than flash "no workers".
		if err == nil && (!first || len(rows) > 0) && (last == nil || !slices.EqualFunc(rows, last, sameRow)) {
			s.announceLost(last, rows)
			last = rows
			s.rows.Store(&rows)
			arranged := arrange(rows)
			s.tell(func(m *model) tea.Cmd { return m.setRows(arranged) })
			sleep(s.ctx, 20*time.Millisecond, nil) // One step of a worker is several writes.
		}
		if !first {
			_ = watch.Wait(s.ctx)
		}
	}
}

// announceLost gives on-event the one outcome that a host cannot: its own death.
func (s *source) announceLost(before, now []row) {
	for _, r := range now {
		if r.state == ledger.Gone && r.Launch.Exit == nil {
			if i := indexOf(before, r.Number); i >= 0 && before[i].Live {
				s.spawn(func() { s.deck.Announce(context.TODO(), r.Worker) })
			}
		}
	}
}

func rowsOf(workers []*ledger.Worker, get gate.Lookup) []row {
	rows := make([]row, 0, len(workers))
	for _, w := range workers {
		if w.Pruned() {
			continue
		}
		now := w.StateSince()
		r := row{Worker: w, state: now.State, since: now.At}
		if r.state == ledger.Waiting {
			for _, number := range gate.WaitsFor(w, get) {
				name := "a worker that is missing"
				if other := get(number); other != nil {
					name = other.Name
				}
				r.waitsFor = append(r.waitsFor, name)
			}
		}
		rows = append(rows, r)
	}
	return rows
}

// sameRow sees through a rescan, which reads every worker anew.
func sameRow(a, b row) bool {
	return a.Number == b.Number && a.state == b.state && a.Live == b.Live && a.UpdatedAt.Equal(b.UpdatedAt) &&
		len(a.Reports) == len(b.Reports) && (a.LoadErr != nil || a.since.Equal(b.since)) && slices.Equal(a.waitsFor, b.waitsFor)
}
