package panes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"

	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/host"
)

var (
	// ErrStart means that a worker's agent ended, or never began, before it took its message.
	ErrStart = apperr.New(apperr.Machine, "failed to start")
	// ErrNotReady means that a worker's agent is not at its prompt. The message stays, and is typed once it is.
	ErrNotReady = apperr.New(apperr.NeedsPerson, "is not ready")
)

const (
	dialogPatience = 2 * time.Second  // some dialogs pass by themselves
	typingPatience = 30 * time.Second // more than a host spends on repeating Enter
	lastLines      = 12
)

// poll calls done, ever less often, until it returns true. These waits are mostly over in milliseconds, and a file
// watcher would add more than that to the command's exit.
func poll(ctx context.Context, done func() bool) error {
	for pause := time.Millisecond; !done(); pause = min(pause*9/8, 50*time.Millisecond) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
	return nil
}

// AwaitBriefs waits until each worker, just started, has taken its brief or has shown why it cannot.
func (d *Deck) AwaitBriefs(ctx context.Context, workers []*ledger.Worker, wait time.Duration) error {
	began := time.Now()
	errs := make([]error, len(workers))
	var waits sync.WaitGroup
	for i, w := range workers {
		w = w.Load()
		id := 0
		if len(w.Rounds) > 0 {
			id = w.Rounds[0].ID
		} else if len(w.Queue) > 0 {
			id = w.Queue[0].ID
		}
		waits.Go(func() { errs[i] = d.await(ctx, w.WorkerDir, id, began, wait, false) })
	}
	waits.Wait()
	for _, w := range Reload(workers) {
		if len(w.SetupLeft) > 0 {
			d.Warnf("warning: setup changed %s in the worktree of %q, which will count as its work; have git ignore what setup makes", text.QuoteList(w.SetupLeft), w.Name)
		}
	}
	return apperr.Join(errs)
}

// await waits for the delivery of one message. The time that setup takes does not count.
// With hurry it does not wait behind a turn or a person's line.
func (d *Deck) await(ctx context.Context, ref ledger.WorkerDir, id int, began time.Time, wait time.Duration, hurry bool) error {
	wait = cmp.Or(wait, DefaultWait)
	var result error
	preparing := false
	err := poll(ctx, func() bool {
		w := ref.Load()
		delivery, run := w.DeliveryOf(id), cmp.Or(w.Launch, &ledger.Launch{})
		i := slices.IndexFunc(w.Rounds, func(r ledger.Round) bool { return r.ID == id })
		switch {
		case w.LoadErr != nil:
			result = w.LoadErr
		case delivery == ledger.Started, delivery == "":
		case i >= 0 && w.Rounds[i].Unconfirmed && w.Rounds[i].OpenedAt.IsZero():
			result = fmt.Errorf("the message could not be typed to %q: %s", w.Name, host.HostLog(ref))
		case i >= 0 && w.Rounds[i].Unconfirmed:
			d.Warnf("warning: the message was typed to %q, but no turn was seen to begin; look with \"wavedeck read %[1]s\"", w.Name)
		case !w.Live:
			result = StartError(w)
		case hurry && delivery == ledger.Queued && (run.Draft || run.Activity == ledger.Busy):
		case run.Activity == ledger.Preparing:
			if began = time.Now(); !preparing {
				d.Warnf("%s: running setup; \"wavedeck attach %[1]s\" shows it", w.Name)
			}
			preparing = true
			return false
		case run.Activity == ledger.AtDialog && time.Since(run.Since) > dialogPatience:
			result = notReady(w, gate.StallReason(w))
		case time.Since(began) < wait:
			return false
		case delivery == ledger.Typed && time.Since(w.Rounds[i].TypedAt) < typingPatience:
			return false
		case run.Draft:
			result = notReady(w, "a person has a line half typed")
		default:
			result = notReady(w, fmt.Sprintf("it has not been seen at its prompt in %v", wait))
		}
		return true
	})
	return cmp.Or(err, result)
}

func notReady(w *ledger.Worker, why string) error {
	if w.Delivery() == ledger.Typed {
		why += "; that came up as the message was typed, so see that the agent has it"
	}
	return apperr.Errorf("worker %q %w: %s", w.Name, ErrNotReady, why).
		WithHint(`a person can answer with "wavedeck attach %s"; the message is typed after that`, w.Name)
}

// StartError says why a worker ended before it took its message, with its last words.
func StartError(w *ledger.Worker) error {
	reason := "its host was killed"
	if w.Launch != nil && w.Launch.Exit != nil {
		reason = w.Launch.Exit.Reason
	} else if said := host.HostLog(w.WorkerDir); said != "" {
		reason = said
	}
	screen, _ := host.Address(w.WorkerDir).Text(false) // a host that failed early has left none
	lines := slices.DeleteFunc(strings.Split(screen, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	for _, line := range lines[max(len(lines)-lastLines, 0):] {
		reason += "\n  | " + line
	}
	return apperr.Errorf("worker %q %w: %s", w.Name, ErrStart, reason).
		WithHint(`mend the cause, then "wavedeck resume %s"; its brief is kept`, w.Name)
}
