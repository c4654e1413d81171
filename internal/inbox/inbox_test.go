package inbox

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	is "github.com/wavedeck/wavedeck/internal/testkit/workertest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

type steps = []is.Step

func TestEventsAreDerivedFromTheRecord(t *testing.T) {
	answer := is.Queued(worker.MessageSend)
	for name, test := range map[string]struct {
		steps steps
		want  string
	}{
		"working":             {steps{is.Working}, ""},
		"planned":             {steps{is.Reported(worker.StatusPlanned, "")}, ""},
		"verified":            {steps{is.Verified}, "done"},
		"the same twice":      {steps{is.Done, is.Done}, "done done"},
		"two rounds":          {steps{is.Blocked, answer, is.Rejected}, "blocked done rejected"},
		"landed":              {steps{is.Landed}, "done landed"},
		"silent":              {steps{is.Working, is.Silent}, "silent"},
		"gone":                {steps{is.Working, is.Exited}, "gone"},
		"ended after a done":  {steps{is.Done, is.Exited}, "done"},
		"stalled":             {steps{is.Working, is.Shows(worker.AtDialog, "")}, "stalled"},
		"a stall that's over": {steps{is.Working, is.Shows(worker.AtDialog, ""), is.Shows(worker.Busy, "")}, ""},
	} {
		var kinds []string
		ids := map[string]bool{}
		for _, event := range eventsOf(is.Stored(is.New(1, "a", test.steps...))) {
			kinds = append(kinds, event.Kind)
			ids[event.ID] = true
		}
		if got := strings.Join(kinds, " "); got != test.want || len(ids) != len(kinds) {
			t.Errorf("%s: events %q with %d ids, want %q", name, got, len(ids), test.want)
		}
	}
}

func TestAnEventKeepsItsIDWhenTheNextRoundOpens(t *testing.T) {
	w := is.Stored(is.New(1, "a", is.Blocked))
	before := eventsOf(w)[0].ID
	if after := eventsOf(is.Stored(is.After(&w.Facts, is.Queued(worker.MessageSend), is.Working)))[0].ID; after != before {
		t.Errorf("the id changed from %s to %s", before, after)
	}
}

// boxWithOneEvent returns the coordinator's inbox, with a letter pending.
func boxWithOneEvent(t *testing.T) Box {
	l, err := ledger.Open(t.TempDir(), "/repo/.git", "/repo")
	if err == nil {
		err = l.Init()
	}
	if err == nil {
		_, err = l.CreateWorker(1, "a", "", worker.Spec{From: "elsewhere"}, "brief")
	}
	if err != nil {
		t.Fatal(err)
	}
	return Box{Ledger: l, Owner: ledger.Coordinator}
}

func TestAnEventIsClaimedOnlyOnceItIsDelivered(t *testing.T) {
	box := boxWithOneEvent(t)
	var seen []int
	read := func(o ReadOptions, result error) {
		err := box.Read(t.Context(), o, func(events []Event) error {
			seen = append(seen, len(events))
			return result
		})
		if !errors.Is(err, result) {
			t.Fatalf("got %v, want %v", err, result)
		}
	}
	read(ReadOptions{Peek: true}, nil)
	read(ReadOptions{}, io.ErrClosedPipe)
	read(ReadOptions{}, nil)
	read(ReadOptions{}, nil)
	if want := []int{1, 1, 1, 0}; !slices.Equal(seen, want) {
		t.Errorf("the reads saw %v events, want %v", seen, want)
	}
}

func TestASuccessorMustNameTheHolderThatItReplaces(t *testing.T) {
	box := boxWithOneEvent(t)
	for _, step := range []struct {
		holder, replaces string
		ok               bool
	}{
		{" ", "", false},
		{"monday", "sunday", false},
		{"monday", "", true},
		{"monday", "", true},
		{"tuesday", "", false},
		{"tuesday", "sunday", false},
		{"tuesday", "monday", true},
	} {
		box.Holder = step.holder
		if err := box.Bind(t.Context(), step.replaces); (err == nil) != step.ok {
			t.Fatalf("%+v: %v", step, err)
		}
	}
}

func TestWhatAHookStartedEndsWithItsTime(t *testing.T) {
	// The hook's child holds a FIFO open, so the end of that file proves that the child has ended.
	w := is.Stored(is.New(1, "a", is.Done))
	w.Ledger.Checkout = t.TempDir()
	fifo := filepath.Join(w.Ledger.Checkout, "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, timeIsUp := context.WithCancel(t.Context())
	defer timeIsUp()
	ended := make(chan error)
	go func() { ended <- runHook(ctx, "sh -c 'sleep 600 > fifo'; true", eventsOf(w)[0], time.Hour) }()
	child, err := os.Open(fifo)
	if err != nil {
		t.Fatal(err)
	}
	defer child.Close()
	timeIsUp()
	if err := <-ended; err == nil {
		t.Error("a hook that was ended gave no error")
	}
	if _, err := io.ReadAll(child); err != nil {
		t.Error(err)
	}
}

func TestAPrunedWorkerIsReadUntilItsEventsAreClaimed(t *testing.T) {
	box := boxWithOneEvent(t)
	dir := box.Ledger.GetOrNil(1).WorkerDir
	if _, err := dir.Update(t.Context(), func(e ledger.Edit) error { e.PrunedAt = time.Now(); return nil }); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct{ take, events, readAfter int }{{0, 1, 1}, {1, 1, 0}, {0, 0, 0}} {
		seen := -1
		err := box.Claim(t.Context(), ledger.NewWatch(), func(events []Event) ([]Event, error) {
			seen = len(events)
			return events[:step.take], nil
		})
		owner, ownerErr := box.Ledger.Owner(box.Owner)
		read, readErr := Sources(ledger.NewWatch(), box.Ledger, owner)
		if err = errors.Join(err, ownerErr, readErr); err != nil || seen != step.events || len(read) != step.readAfter {
			t.Fatalf("%+v: %d events, and then %d workers are read (%v)", step, seen, len(read), err)
		}
	}
}
