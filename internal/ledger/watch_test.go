package ledger

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"
)

// watchOfHistory returns a Watch, set up as on macOS, that has read ten stopped workers and one open worker.
func watchOfHistory(t *testing.T) (watch *Watch, stopped, open WorkerDir) {
	l := newLedger(t)
	for number := 1; number <= 10; number++ {
		stopped = file(t, l, number, fmt.Sprint("old", number))
		_, err := stopped.Update(t.Context(), func(e Edit) error {
			e.StoppedAt = time.Now()
			return nil
		})
		must(t, err)
	}
	open = file(t, l, 11, "open")
	watch = NewWatch()
	t.Cleanup(watch.Close)
	watch.opensEntries = true
	_, err := watch.List(l)
	must(t, err)
	must(t, watch.Wait(t.Context()))
	watch.scanned = time.Now().Add(time.Hour) // the rescan would hide a missed change
	return watch, stopped, open
}

func TestWithKqueueOnlyOpenWorkersAreWatched(t *testing.T) {
	watch, _, open := watchOfHistory(t)
	got := watch.events.WatchList()
	slices.Sort(got)
	if want := []string{open.Path(), open.ReportsDir()}; !slices.Equal(got, want) {
		t.Fatalf("watching %q, want %q", got, want)
	}
}

func TestWithKqueueAChangeToHistoryIsStillSeen(t *testing.T) {
	watch, stopped, _ := watchOfHistory(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	awaitOpen := func(want int) {
		for {
			workers, err := watch.ListOpen(stopped.Ledger)
			must(t, err)
			if len(workers) == want {
				return
			}
			must(t, watch.Wait(ctx))
		}
	}
	awaitOpen(1)
	send(t, stopped)
	awaitOpen(2)
	file(t, stopped.Ledger, 12, "new")
	awaitOpen(3)
}

func TestAWorkerThatIsReadWhileItIsReopenedIsReadAgain(t *testing.T) {
	watch, stopped, _ := watchOfHistory(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	must(t, stopped.removeClosedMarker()) // as an Update does, just before it writes the record
	for old := watch.Load(stopped); watch.Load(stopped) == old; {
		must(t, watch.Wait(ctx))
	}
	send(t, stopped)
	for watch.Load(stopped).Closed() {
		must(t, watch.Wait(ctx))
	}
}
