package inbox

import (
	"context"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// maxHolder is the most bytes in a holder's name.
const maxHolder = 200

// A Box is one owner's inbox, as one holder uses it.
type Box struct {
	Ledger *ledger.Ledger
	Owner  string
	Holder string // may be empty while the owner is not bound
}

// Peek returns the pending events, oldest first, and claims none. It needs no holder.
func (b Box) Peek(watch *ledger.Watch) ([]Event, error) {
	owner, err := b.Ledger.Owner(b.Owner)
	if err != nil {
		return nil, err
	}
	workers, err := Sources(watch, b.Ledger, owner)
	return pending(workers, b.Ledger, b.Owner, owner), err
}

// Claim passes the pending events to deliver, and then marks those that deliver returns. It keeps the owner's lock
// throughout, so only one of several racing callers gets each event. If the caller is killed before the mark, the
// events stay pending.
func (b Box) Claim(ctx context.Context, watch *ledger.Watch, deliver func([]Event) ([]Event, error)) error {
	return b.Ledger.UpdateOwner(ctx, b.Owner, func(owner *ledger.Owner) error {
		if err := b.checkHolder(*owner); err != nil {
			return err
		}
		workers, err := Sources(watch, b.Ledger, *owner)
		if err != nil {
			return err
		}
		delivered, err := deliver(pending(workers, b.Ledger, b.Owner, *owner))
		if err != nil {
			return err
		}
		for _, event := range delivered {
			owner.Claimed = append(owner.Claimed, event.ID)
		}
		over := slices.DeleteFunc(workers, func(w *ledger.Worker) bool { return !w.IsOver() })
		if settled := settle(owner, over, pending(over, b.Ledger, b.Owner, *owner)); !settled && len(delivered) == 0 {
			return ledger.ErrUnchanged
		}
		return nil
	})
}

func (b Box) checkHolder(owner ledger.Owner) error {
	if owner.Holder == "" || owner.Holder == b.Holder {
		return nil
	}
	return apperr.Errorf("owner %q is held by %q", b.Owner, owner.Holder).
		WithHint(`its holder passes --holder; a successor first runs "wavedeck inbox bind --holder NEW --replaces OLD"`)
}

// ReadOptions adjust Read.
type ReadOptions struct {
	Peek bool // leave the events pending
	Wait bool // first wait until there is an event
}

// Read passes the pending events to deliver, once, and then claims them.
func (b Box) Read(ctx context.Context, o ReadOptions, deliver func([]Event) error) error {
	watch := ledger.NewWatch()
	defer watch.Close()
	delivered := false
	deliverIfDue := func(events []Event) ([]Event, error) {
		if o.Wait && len(events) == 0 {
			return nil, nil
		}
		delivered = true
		return events, deliver(events)
	}
	readOnce := func() error {
		if !o.Peek {
			return b.Claim(ctx, watch, deliverIfDue)
		}
		events, err := b.Peek(watch)
		if err == nil {
			_, err = deliverIfDue(events)
		}
		return err
	}
	for {
		if err := readOnce(); err != nil || delivered {
			return err
		}
		if err := watch.Wait(ctx); err != nil {
			return err
		}
	}
}

// Bind makes b.Holder the only one who may claim events. If the owner has another holder, replaces must name it.
func (b Box) Bind(ctx context.Context, replaces string) error {
	if strings.TrimSpace(b.Holder) == "" || len(b.Holder) > maxHolder {
		return apperr.Errorf("a holder needs a name of 1 to %d bytes", maxHolder).
			WithHint("pass --holder, with a session id for example")
	}
	return b.Ledger.UpdateOwner(ctx, b.Owner, func(owner *ledger.Owner) error {
		switch {
		case owner.Holder == b.Holder:
			return ledger.ErrUnchanged
		case owner.Holder == "" && replaces != "":
			return apperr.Errorf("owner %q has no holder to replace", b.Owner).WithHint("leave out --replaces")
		case owner.Holder != replaces:
			return apperr.Errorf("owner %q is held by %q", b.Owner, owner.Holder).
				WithHint("to take over, name that holder with --replaces")
		}
		owner.Holder = b.Holder
		return nil
	})
}

// AddSource records that workers in another ledger report to this owner. Call it before creating such a worker, so
// that none of its events is missed.
func (b Box) AddSource(ctx context.Context, source *ledger.Ledger) error {
	if b.Ledger.Key == source.Key {
		return nil
	}
	return b.Ledger.UpdateOwner(ctx, b.Owner, func(owner *ledger.Owner) error {
		if slices.Contains(owner.Peers, source.Key) {
			return ledger.ErrUnchanged
		}
		owner.Peers = append(owner.Peers, source.Key)
		return nil
	})
}
