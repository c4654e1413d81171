package tui

import (
	"maps"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// baseFacts is what only git can say about the workers' bases.
type baseFacts struct {
	undone     map[worker.WorkerID]*ledger.Worker // the workers whose landing the user has undone, as the repository shows them
	movedSince map[worker.WorkerID]time.Time      // the time of each verdict whose base has moved since
}

// withUndoneLandings ignores a fact about a record that has changed since.
func (f baseFacts) withUndoneLandings(workers []*ledger.Worker) []*ledger.Worker {
	workers = slices.Clone(workers)
	for i, w := range workers {
		observed := f.undone[w.ID()]
		if observed != nil && observed.UpdatedAt.Equal(w.UpdatedAt) {
			undone := *w
			undone.Rounds, undone.UndoneLanding = observed.Rounds, observed.UndoneLanding
			workers[i] = &undone
		}
	}
	return workers
}

func (f baseFacts) hasMoved(w *ledger.Worker) bool {
	at, moved := f.movedSince[w.ID()]
	return moved && w.Verdict() != nil && w.Verdict().At.Equal(at)
}

// feedBases finds undone landings and moved bases. Like feedDiffStats, it waits a multiple of the time that git took.
// The wait is short if a worker has landed or has a new verdict. Nothing tells it of the user's own commits, so it
// also asks after a long wait.
func (b *backend) feedBases() {
	var lastRecords map[worker.WorkerID]time.Time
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
		if b.rows.Load() != nil {
			b.publishRowsLocked()
		}
		b.mu.Unlock()
	}
}

// workersWithBaseFacts returns the workers that have landed or may land, and when each one's record last changed.
func (b *backend) workersWithBaseFacts() ([]*ledger.Worker, map[worker.WorkerID]time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var workers []*ledger.Worker
	records := map[worker.WorkerID]time.Time{}
	for _, repo := range b.listing.repos {
		for _, w := range repo.workers {
			mayLand := w.ReservesScope() && w.Verdict() != nil
			if !w.Pruned() && (mayLand || w.State() == worker.Landed) {
				workers = append(workers, w)
				records[w.ID()] = w.UpdatedAt
			}
		}
	}
	return workers, records
}

func (b *backend) readBases(workers []*ledger.Worker) baseFacts {
	facts := baseFacts{map[worker.WorkerID]*ledger.Worker{}, map[worker.WorkerID]time.Time{}}
	byRepo := map[string][]*ledger.Worker{}
	for _, w := range workers {
		byRepo[w.Ledger.Key] = append(byRepo[w.Ledger.Key], w)
	}
	for _, workers := range byRepo {
		a, err := b.open(workers[0].Ledger)
		if err != nil {
			continue // Any key that needs the repository says why.
		}
		for _, w := range a.ObserveLandings(b.ctx, workers) {
			if w.UndoneLanding != nil {
				facts.undone[w.ID()] = w
			} else if a.BaseMoved(b.ctx, w) {
				facts.movedSince[w.ID()] = w.Verdict().At
			}
		}
	}
	return facts
}
