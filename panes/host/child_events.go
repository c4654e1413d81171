package host

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/async"
	"github.com/wavedeck/wavedeck/internal/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/driver"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// maxEvents keeps one paste short. The rest follow after the turn.
const maxEvents = 50

func (h *host) box() inbox.Box { return inbox.Box{Ledger: h.dir.Ledger, Owner: h.dir.Name} }

// dropAccepted leaves out the events of rounds that this worker has itself accepted, and of its own stops.
// They stay in its inbox.
func (h *host) dropAccepted(events []inbox.Event) []inbox.Event {
	events = slices.DeleteFunc(events, func(m inbox.Event) bool {
		return m.Reason == inbox.StoppedBy(h.dir.Name) || slices.ContainsFunc(m.Worker.Rounds[max(m.Round-1, 0):], func(r worker.Round) bool {
			return r.Accepted != nil && r.Accepted.By == h.dir.Name
		})
	})
	return events[:min(len(events), maxEvents)]
}

// pendingEvents returns the events to type to the worker, and whether any of its own workers is open.
func (h *host) pendingEvents(watch *ledger.Watch) (due []inbox.Event, open bool, err error) {
	owner, err := h.dir.Ledger.Owner(h.dir.Name)
	if err != nil {
		return nil, false, err
	}
	workers, err := inbox.Sources(watch, h.dir.Ledger, owner)
	if err != nil {
		return nil, false, err
	}
	open = slices.ContainsFunc(workers, func(w *ledger.Worker) bool {
		return !w.Closed() && (w.ChildOf(&h.dir) || w.Spec.Notify == h.dir.OwnerID())
	})
	if owner.Holder != "" {
		return nil, open, nil // only the inbox's holder may claim events
	}
	due, err = h.box().Peek(watch)
	return h.dropAccepted(due), open, err
}

// typeEvents types the pending events of the worker's own workers, and reports whether it has more to wait for.
func (r *rounds) typeEvents(ctx context.Context) (waiting bool, err error) {
	watch := ledger.NewWatch()
	due, open, err := r.pendingEvents(watch)
	if err != nil || len(due) == 0 {
		return open, err
	}
	return true, r.box().Claim(ctx, watch, func(events []inbox.Event) (typed []inbox.Event, err error) {
		err = r.send(ctx, false, func(driver.Status) (string, error) {
			typed = r.dropAccepted(events)
			if len(typed) == 0 {
				return "", nil
			}
			return briefs.Returns(describeEvents(typed), r.dir.Ledger.BinPath()), nil
		})
		return typed, err
	})
}

func describeEvents(events []inbox.Event) []briefs.Return {
	all := make([]briefs.Return, len(events))
	for i, m := range events {
		all[i] = briefs.Return{ID: m.ID, Kind: m.Kind, Worker: m.Worker.Name, Subject: m.Subject(), Title: m.Title(), Reason: m.Reason}
		if r := m.Report; r != nil {
			all[i].Status, all[i].Note = string(r.Status), r.Note
			if r.PR != nil {
				all[i].PR = *r.PR
			}
		}
	}
	return all
}

// listen watches the ledger to run on-event for the worker's outcomes, and to wake the host when the worker's own
// workers have events. Watchers are scarce, so a host that needs neither takes none.
func (h *host) listen(ctx context.Context, spec worker.Spec, wake chan struct{}) {
	supervises := spec.MayDispatch() && wake != nil
	if !supervises && h.settings.OnEvent == "" {
		return
	}
	if supervises {
		machine.KeepLinks(ctx, h.dir.Ledger)
	}
	watch, last := ledger.NewWatch(), ""
	defer watch.Close()
	for ctx.Err() == nil {
		if err := inbox.Announce(ctx, watch.Load(h.dir), h.settings.OnEvent); err != nil {
			log.Print(err)
		}
		if supervises {
			due, open, _ := h.pendingEvents(watch) // typeEvents reads the same, and logs what fails
			var now strings.Builder
			for _, m := range due {
				now.WriteString(m.ID)
			}
			fmt.Fprint(&now, open)
			if now.String() != last {
				last = now.String()
				async.Notify(wake)
			}
		}
		_ = watch.Wait(ctx)
	}
}
