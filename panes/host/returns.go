package host

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// maxReturns keeps one paste short. The rest follow after the turn.
const maxReturns = 50

func (h *host) box() inbox.Box { return inbox.Box{Ledger: h.ref.Ledger, Owner: h.ref.Name} }

// worthWaking leaves out what the owner knows already, having accepted that round itself. It stays in its inbox.
func (h *host) worthWaking(messages []inbox.Event) []inbox.Event {
	messages = slices.DeleteFunc(messages, func(m inbox.Event) bool {
		return slices.ContainsFunc(m.Worker.Rounds[max(m.Round-1, 0):], func(r ledger.Round) bool {
			return r.Accepted != nil && r.Accepted.By == h.ref.Name
		})
	})
	return messages[:min(len(messages), maxReturns)]
}

// charge returns the messages that should be typed to the worker, and whether any of its own workers is open.
func (h *host) charge(watch *ledger.Watch) (due []inbox.Event, open bool, err error) {
	owner, err := h.ref.Ledger.Owner(h.ref.Name)
	if err != nil {
		return nil, false, err
	}
	workers, err := inbox.Sources(watch, h.ref.Ledger, owner)
	if err != nil {
		return nil, false, err
	}
	open = slices.ContainsFunc(workers, func(w *ledger.Worker) bool {
		return !w.Closed() && (w.ChildOf(&h.ref) || w.Spec.Notify == h.ref.OwnerID())
	})
	if owner.Holder != "" {
		return nil, open, nil // only its holder claims
	}
	due, err = h.box().Peek(watch)
	return h.worthWaking(due), open, err
}

// typeReturns types the pending outcomes of the worker's own workers, and reports whether it has more to wait for.
func (d *driver) typeReturns(ctx context.Context) (waiting bool, err error) {
	watch := ledger.NewWatch()
	due, open, err := d.charge(watch)
	if err != nil || len(due) == 0 {
		return open, err
	}
	return true, d.box().Claim(ctx, watch, func(messages []inbox.Event) (typed []inbox.Event, err error) {
		err = d.deliver(ctx, false, func() (string, error) {
			if typed = d.worthWaking(messages); len(typed) == 0 {
				return "", nil
			}
			return briefs.Returns(returns(typed), d.ref.Ledger.BinPath()), nil
		})
		return typed, err
	})
}

func returns(messages []inbox.Event) []briefs.Return {
	all := make([]briefs.Return, len(messages))
	for i, m := range messages {
		all[i] = briefs.Return{ID: m.ID, Kind: m.Kind, Worker: m.Worker.Name, Subject: m.Subject()}
		if r := m.Report; r != nil {
			all[i].Status, all[i].Note = string(r.Status), r.Note
			if r.PR != nil {
				all[i].PR = *r.PR
			}
		}
	}
	return all
}

// listen watches the ledger for a worker that needs it: to run on-event for its outcomes, and to give news when its
// own workers have any. Watchers are scarce, so other hosts take none.
func (h *host) listen(ctx context.Context, spec ledger.Spec, news chan struct{}) {
	supervises := spec.MayDispatch() && news != nil
	if !supervises && h.settings.OnEvent == "" {
		return
	}
	watch, last := ledger.NewWatch(), ""
	defer watch.Close()
	for ctx.Err() == nil {
		if err := inbox.Announce(ctx, watch.Load(h.ref), h.settings.OnEvent); err != nil {
			log.Print(err)
		}
		if supervises {
			due, open, _ := h.charge(watch) // the driver reads the same, and logs what fails
			var now strings.Builder
			for _, m := range due {
				now.WriteString(m.ID)
			}
			if fmt.Fprint(&now, open); now.String() != last {
				last = now.String()
				notify(news)
			}
		}
		_ = watch.Wait(ctx)
	}
}
