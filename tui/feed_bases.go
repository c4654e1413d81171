package tui

import (
	"maps"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// baseFacts is what only git can say about the workers' bases. Both maps are keyed by worker number.
type baseFacts struct {
	undone     map[int]*ledger.Worker // the workers whose landing the user has undone, as the repository shows them
	movedSince map[int]time.Time      // the time of each verdict whose base has moved since
}

// withUndoneLandings ignores a fact about a record that has changed since.
func (f baseFacts) withUndoneLandings(workers []*ledger.Worker) []*ledger.Worker {
	workers = slices.Clone(workers)
	for i, w := range workers {
		observed := f.undone[w.Number]
		if observed != nil && observed.UpdatedAt.Equal(w.UpdatedAt) {
			undone := *w
			undone.Rounds, undone.UndoneLanding = observed.Rounds, observed.UndoneLanding
			workers[i] = &undone
		}
	}
	return workers
}

func (f baseFacts) hasMoved(w *ledger.Worker) bool {
	at, moved := f.movedSince[w.Number]
	return moved && w.Verdict() != nil && w.Verdict().At.Equal(at)
}

// feedBases finds undone landings and moved bases. Like feedDiffStats, it waits a multiple of the time that git took.
// The wait is short if a worker has landed or has a new verdict. Nothing tells it of the user's own commits, so it
// also asks after a long wait.
func (b *backend) feedBases() {
	var lastRecords map[int]time.Time
	var began time.Time
	var took time.Duration
	for pause := 200 * time.Millisecond; sleep(b.ctx, pause, nil); pause = sampleEvery {
		workers, records := b.workersWithBaseFacts()
		wait := idleBackoff * took
		if !maps.EqualFunc(records, lastRecords, time.Time.Equal) {
			wait = activeBackoff * took
		}
		if time.Since(began) < wait {
			continue
		}
		began = time.Now()
		facts := b.readBases(workers)
		lastRecords, took = records, time.Since(began)

		b.mu.Lock()
		b.bases = facts
		if b.workers != nil {
			b.publishRowsLocked()
		}
		b.mu.Unlock()
	}
}

// workersWithBaseFacts returns the workers that have landed or may land, and when each one's record last changed.
func (b *backend) workersWithBaseFacts() ([]*ledger.Worker, map[int]time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var workers []*ledger.Worker
	records := map[int]time.Time{}
	for _, w := range b.workers {
		mayLand := w.ReservesScope() && w.Verdict() != nil
		if !w.Pruned() && (mayLand || w.State() == worker.Landed) {
			workers = append(workers, w)
			records[w.Number] = w.UpdatedAt
		}
	}
	return workers, records
}

func (b *backend) readBases(workers []*ledger.Worker) baseFacts {
	facts := baseFacts{map[int]*ledger.Worker{}, map[int]time.Time{}}
	for _, w := range b.app.ObserveLandings(b.ctx, workers) {
		if w.UndoneLanding != nil {
			facts.undone[w.Number] = w
		} else if b.app.BaseMoved(b.ctx, w) {
			facts.movedSince[w.Number] = w.Verdict().At
		}
	}
	return facts
}
