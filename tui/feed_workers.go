package tui

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// relistEvery is how often, at most, the state home is searched for new repositories.
const relistEvery = 2 * time.Second

// A listing is the workers in view, as last read.
type listing struct {
	scope *ledger.Ledger // nil for all repositories
	repos []listedRepo
}

type listedRepo struct {
	name    string // "" if the view has only this one
	workers []*ledger.Worker
}

// feedWorkers sends the model the list of workers each time that it changes.
func (b *backend) feedWorkers() {
	followed := map[string]bool{}
	for waitFor(b.ctx, b.scopeChanged) {
		ctx, cancel := context.WithCancel(b.ctx)
		b.spawn(func() {
			if waitFor(ctx, b.scopeChanged) {
				wake(b.scopeChanged) // for the next turn of the loop
			}
			cancel()
		})
		b.watchWorkers(ctx, b.scope.Load(), followed)
	}
}

// watchWorkers serves one scope until ctx ends. All its repositories share one Watch, since a user gets few watchers.
func (b *backend) watchWorkers(ctx context.Context, scope *ledger.Ledger, followed map[string]bool) {
	watch := ledger.NewWatch()
	defer watch.Close()
	ledgers, listedAt := []*ledger.Ledger{scope}, time.Now()
	if scope != nil {
		b.spawn(func() { b.showBranch(scope) })
	} else {
		var err error
		if ledgers, err = allLedgers(); err != nil {
			b.send(func(m *model) tea.Cmd { return m.showError(err) })
		}
	}
	read := func(list func(*ledger.Ledger) ([]*ledger.Worker, error)) (found listing, err error) {
		found.scope = scope
		for _, l := range ledgers {
			workers, listErr := list(l)
			if err = errors.Join(err, listErr); len(workers) == 0 {
				continue
			}
			repo := listedRepo{workers: workers}
			if scope == nil {
				repo.name = repoName(l, ledgers)
			}
			found.repos = append(found.repos, repo)
		}
		return found, err
	}

	// The first frame waits only for the open workers. If there are none it waits for the full list, so that
	// "No workers yet" does not flash. The full list also reports any error.
	if b.rows.Load() == nil {
		if open, _ := read(watch.ListOpen); len(open.repos) > 0 {
			b.publishWorkers(open)
		}
	}
	for ctx.Err() == nil {
		if scope == nil && time.Since(listedAt) > relistEvery {
			ledgers, _ = allLedgers() // What does not open was reported above.
			listedAt = time.Now()
		}
		found, err := read(watch.ListUnpruned)
		if err != nil {
			b.send(func(m *model) tea.Cmd { return m.showError(err) })
		}
		b.publishWorkers(found)
		for _, r := range b.currentRows() {
			if l := r.Ledger; !followed[l.Key] && r.ChangesElsewhere() {
				followed[l.Key] = true
				b.spawn(func() { b.keepFresh(l) })
			}
		}
		_ = watch.Wait(ctx) // The loop's condition handles cancellation.
	}
}

func (b *backend) publishWorkers(found listing) {
	b.mu.Lock()
	if found.scope != b.listing.scope {
		b.rows.Store(nil) // The model must hear of a new scope, even if it has the same rows.
	}
	b.listing = found
	changed := b.publishRowsLocked()
	b.mu.Unlock()
	if changed {
		sleep(b.ctx, 20*time.Millisecond, nil) // A worker's step is several writes. Draw the rest of them together.
	}
}

// publishRowsLocked sends the model the rows, if they have changed.
func (b *backend) publishRowsLocked() (changed bool) {
	rows, before := []row{}, b.currentRows()
	for _, repo := range b.listing.repos {
		workers := b.bases.withUndoneLandings(repo.workers)
		for _, r := range newRows(workers, ledger.WaveOf(workers...)) {
			r.repo, r.baseMoved = repo.name, b.bases.hasMoved(r.Worker)
			rows = append(rows, r)
		}
	}
	if before != nil && slices.EqualFunc(rows, before, sameRow) {
		return false
	}
	b.announceLostHosts(before, rows)
	b.rows.Store(&rows)
	wake(b.tellPanes)
	sorted := sortRows(rows)
	b.send(func(m *model) tea.Cmd {
		if before == nil && m.workers.loaded {
			m.workers.set(sorted) // A change of scope is no news of any worker.
		}
		return m.setRows(sorted)
	})
	return true
}

// sameRow compares values, because a rescan reads every worker into a new struct.
func sameRow(a, b row) bool {
	sameTime := a.LoadErr != nil || a.since.Equal(b.since) // A damaged worker's time is when it was read.
	return a.ID() == b.ID() &&
		a.state == b.state && a.group == b.group && a.repo == b.repo && sameTime &&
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
		if i := indexOf(before, r.ID()); i >= 0 && before[i].Live {
			b.spawn(func() {
				if a, err := b.open(r.Ledger); err == nil {
					a.Announce(b.ctx, r.Worker)
				}
			})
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
		m.workers.selectWorker(fresh[0].ID())
		return nil
	}
	return tea.Batch(m.alert(fresh), m.refreshOpenDiff(fresh))
}

// keepFresh opens a repository, which keeps its links to other machines running, and follows its pull requests. What
// both find reaches the rows through the ledger.
func (b *backend) keepFresh(l *ledger.Ledger) {
	show := func(err error) {
		b.send(func(m *model) tea.Cmd { return m.showResult(filepath.Base(l.Checkout) + ": " + err.Error()) })
	}
	a, err := b.open(l)
	if err != nil {
		show(err)
		return
	}
	a.Follow(b.ctx, func(err error) { show(fmt.Errorf("pull requests: %w", err)) })
}
