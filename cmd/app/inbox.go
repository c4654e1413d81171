package app

import (
	"context"
	"slices"

	"github.com/wavedeck/wavedeck/internal/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// Box returns an owner's inbox in this repository. With no owner it returns the caller's own, which for a worker is in
// that worker's repository.
func (a *App) Box(owner, holder string) inbox.Box {
	switch {
	case owner != "":
		return inbox.Box{Ledger: a.Ledger, Owner: owner, Holder: holder}
	case a.Caller != nil:
		return inbox.Box{Ledger: a.Caller.Ledger, Owner: a.Caller.Name, Holder: holder}
	}
	return inbox.Box{Ledger: a.Ledger, Owner: ledger.Coordinator, Holder: holder}
}

// ReadInbox passes the pending events to deliver, and claims them once it has returned.
func (a *App) ReadInbox(
	ctx context.Context, b inbox.Box, o inbox.ReadOptions, deliver func([]inbox.Event) error,
) error {
	op := Operation("inbox")
	if o.Peek {
		op = "inbox --peek"
	}
	ctx, err := a.beginOnInbox(ctx, op, b)
	if err != nil {
		return err
	}
	return b.Read(ctx, o, deliver)
}

// BindInbox makes the box's holder the only one who may claim its events. If it has another, replaces must name that.
func (a *App) BindInbox(ctx context.Context, b inbox.Box, replaces string) error {
	ctx, err := a.beginOnInbox(ctx, "inbox bind", b)
	if err != nil {
		return err
	}
	return b.Bind(ctx, replaces)
}

// Inboxes returns the caller's own inbox, and then each other one of its repository that has a holder or an event.
// It claims nothing.
func (a *App) Inboxes() ([]inbox.Pending, error) {
	own := a.Box("", "")
	watch := ledger.NewWatch()
	defer watch.Close()
	names, err := ownerNames(watch, own.Ledger)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(names, func(name string) bool { return name == own.Owner })
	var inboxes []inbox.Pending
	for _, name := range slices.Insert(others, 0, own.Owner) {
		owner, err := own.Ledger.Owner(name)
		if err != nil {
			return nil, err
		}
		events, err := inbox.Box{Ledger: own.Ledger, Owner: name}.Peek(watch)
		if err != nil {
			return nil, err
		}
		if name == own.Owner || owner.Holder != "" || len(events) > 0 {
			inboxes = append(inboxes, inbox.Pending{Owner: name, Holder: owner.Holder, Events: events})
		}
	}
	return inboxes, nil
}

// ownerNames lists the owners that have a record, or a worker that reports to them.
func ownerNames(watch *ledger.Watch, l *ledger.Ledger) ([]string, error) {
	names, err := l.Owners()
	if err != nil {
		return nil, err
	}
	workers, err := watch.List(l)
	for _, w := range workers {
		if w.Spec.Notify.Repo == l.Key && !w.Pruned() {
			names = append(names, w.Spec.Notify.Owner)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}
