package inbox

import (
	"context"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// A Box is one owner's messages, as seen by one holder.
type Box struct {
	Ledger *ledger.Ledger
	Owner  string
	Holder string // may be empty while the owner is unbound
}

// Peek returns the pending messages, oldest first, and claims none. Anyone may look.
func (b Box) Peek(watch *ledger.Watch) ([]Event, error) {
	owner, err := b.Ledger.Owner(b.Owner)
	if err != nil {
		return nil, err
	}
	return pending(watch, b.Ledger, b.Owner, owner)
}

// Claim hands the pending messages to deliver, which returns those that it delivered, and then marks those. The
// owner's lock is held throughout, so of many who race one gets each message; a claimant that is killed before the
// mark leaves them pending.
func (b Box) Claim(ctx context.Context, watch *ledger.Watch, deliver func([]Event) ([]Event, error)) error {
	return b.Ledger.UpdateOwner(ctx, b.Owner, func(owner *ledger.Owner) error {
		if err := b.mayClaim(*owner); err != nil {
			return err
		}
		messages, err := pending(watch, b.Ledger, b.Owner, *owner)
		if err != nil {
			return err
		}
		if messages, err = deliver(messages); err != nil {
			return err
		}
		if len(messages) == 0 {
			return ledger.ErrUnchanged
		}
		for _, m := range messages {
			owner.Claimed = append(owner.Claimed, m.ID)
		}
		return nil
	})
}

func (b Box) mayClaim(owner ledger.Owner) error {
	if owner.Holder == "" || owner.Holder == b.Holder {
		return nil
	}
	return apperr.Errorf("owner %q is held by %q", b.Owner, owner.Holder).
		WithHint(`its holder passes --holder; a successor first runs "wavedeck inbox bind --holder NEW --replaces OLD"`)
}

// Read gives print the pending messages, once, and claims them unless peek is set. With wait it first waits for there
// to be any.
func (b Box) Read(ctx context.Context, peek, wait bool, print func([]Event) error) error {
	watch := ledger.NewWatch()
	defer watch.Close()
	for {
		printed := false
		deliver := func(messages []Event) ([]Event, error) {
			if wait && len(messages) == 0 {
				return nil, nil
			}
			printed = true
			return messages, print(messages)
		}
		var err error
		if peek {
			var messages []Event
			if messages, err = b.Peek(watch); err == nil {
				_, err = deliver(messages)
			}
		} else {
			err = b.Claim(ctx, watch, deliver)
		}
		if err != nil || printed {
			return err
		}
		if err := watch.Wait(ctx); err != nil {
			return err
		}
	}
}

// Bind makes b.Holder the only one who may claim. If the owner has another holder, replaces must name it.
func (b Box) Bind(ctx context.Context, replaces string) error {
	if strings.TrimSpace(b.Holder) == "" || len(b.Holder) > 200 {
		return apperr.Errorf("a holder needs a name of 1 to 200 bytes").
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

// Expect tells an owner in home that a worker in l will return to it. It comes before the worker is filed.
func Expect(ctx context.Context, home *ledger.Ledger, name string, l *ledger.Ledger) error {
	if home.Key == l.Key {
		return nil
	}
	return home.UpdateOwner(ctx, name, func(owner *ledger.Owner) error {
		if slices.Contains(owner.Peers, l.Key) {
			return ledger.ErrUnchanged
		}
		owner.Peers = append(owner.Peers, l.Key)
		return nil
	})
}
