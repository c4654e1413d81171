package panes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/host"
)

// A Post is a message on its way to a worker.
type Post struct {
	Kind ledger.Kind
	Text string // rendered
	// Revive starts the worker again if it has ended; Fresh does so on a new conversation.
	Revive, Fresh bool
	// Await waits for a busy agent too. An idle one, or one that was revived, is always waited for.
	Await bool
	Wait  time.Duration
	// Redundant leaves the text out if a message is queued already.
	Redundant bool
	// Wanted, if set, is asked before each step and last under the worker's lock. False ends the delivery with no error.
	Wanted func(*ledger.Worker) bool
	// Amend, if set, changes the brief in the same write that queues the message.
	Amend func(*ledger.Spec)
	// Prepare, if set, runs under the worker's lock and gives the text in place of Text.
	Prepare func(ledger.Edit) (string, error)
}

var (
	errUnwanted = errors.New("no longer wanted")
	errRevived  = errors.New("someone else has started it again")
	errNotLive  = errors.New("not live")
)

// Send queues the user's text for a live agent, with any change of scope, which is pre-flighted first.
func (d *Deck) Send(ctx context.Context, w *ledger.Worker, body string, change briefs.Change, yes bool) (*ledger.Worker, error) {
	if strings.TrimSpace(body) == "" && len(change.Owns)+len(change.Check) == 0 {
		return w, errors.New("the message is empty")
	}
	post, err := d.compose(w, body, change, yes)
	if err != nil {
		return w, err
	}
	return d.Deliver(ctx, w.Ref, post)
}

// Resuming says how a worker is resumed.
type Resuming struct {
	Body   string // may be empty
	Change briefs.Change
	Fresh  bool
	Yes    bool
	Wait   time.Duration
}

// Resume is Send to a worker that may have ended: that one is started again, on its own conversation.
func (d *Deck) Resume(ctx context.Context, w *ledger.Worker, r Resuming) (*ledger.Worker, error) {
	post, err := d.compose(w, r.Body, r.Change, r.Yes)
	if err != nil {
		return w, err
	}
	post.Revive, post.Fresh, post.Wait = true, r.Fresh, r.Wait
	post.Redundant = strings.TrimSpace(r.Body) == "" && post.Amend == nil
	return d.Deliver(ctx, w.Ref, post)
}

func (d *Deck) compose(w *ledger.Worker, body string, change briefs.Change, yes bool) (post Post, err error) {
	if err := usable(w); err != nil {
		return post, err
	}
	if len(change.Owns)+len(change.Check) > 0 {
		if post.Amend, change, err = d.rescope(w, change, yes); err != nil {
			return post, err
		}
	}
	if post.Amend == nil && !w.HoldsScope() && len(w.Spec.Owns) > 0 {
		// Its scope was free for others meanwhile. That is no reason to withhold an answer.
		if result, _ := d.preflightChange(w, briefs.Change{Owns: w.Spec.Owns}); result.Err() != nil {
			d.Warnf("warning: %v", result.Problems[0])
		}
	}
	post.Kind = ledger.KindSend
	post.Text, err = briefs.Message(body, change, d.Ledger.BinPath())
	return post, err
}

// usable refuses a worker that can take no message, now or later.
func usable(w *ledger.Worker) error {
	if w.Pruned() {
		return fmt.Errorf("worker %q has been pruned\nhint: dispatch a new one", w.Name)
	}
	return w.Damage
}

// Deliver is the one path of every message after the first brief. It returns the worker as it then is.
func (d *Deck) Deliver(ctx context.Context, ref ledger.Ref, post Post) (*ledger.Worker, error) {
	err := d.deliver(ctx, ref, post)
	for errors.Is(err, errRevived) {
		err = d.deliver(ctx, ref, post)
	}
	if errors.Is(err, errUnwanted) {
		err = nil
	}
	return ref.Load(), err
}

func (d *Deck) deliver(ctx context.Context, ref ledger.Ref, post Post) error {
	began, idle := time.Now(), false
	w, err := ref.Update(func(e ledger.Edit) error {
		if err := post.check(e.Worker); err != nil {
			return err
		}
		waiting := e.Run == nil && e.StoppedAt.IsZero() && !post.Revive
		if e.Spec.Plain() || post.Fresh || !waiting && (!e.Live || !e.StoppedAt.IsZero()) {
			return errNotLive
		}
		idle = e.Run != nil && len(e.Queue) == 0 && !e.Run.Draft && (e.Run.Activity == ledger.Idle || e.Run.Activity == ledger.InError)
		// Before the write: the host then waits for the lock, and finds the message whatever becomes of this process.
		_ = host.Address(ref).Poke()
		return post.enqueue(e)
	})
	switch {
	case errors.Is(err, errNotLive) && post.Revive:
		return d.revive(ctx, ref, post)
	case errors.Is(err, errNotLive) && w.Spec.Plain():
		return fmt.Errorf("worker %q is a plain command, which is not typed to\nhint: \"wavedeck resume %[1]s TEXT\" runs it again with the text", w.Name)
	case errors.Is(err, errNotLive):
		return fmt.Errorf("worker %q is not running\nhint: \"wavedeck resume %[1]s TEXT\" starts it again on its conversation", w.Name)
	case err != nil:
		return err
	}
	id := w.Messages
	switch {
	case idle || post.Await:
		err = d.await(ctx, ref, id, began, post.Wait, !post.Await)
	case post.Revive && w.Run != nil && host.Family(w.Run).Root.PID != 0 && !host.Family(w.Run).Root.Alive():
		err = d.await(ctx, ref, id, began, endingPatience, false)
	}
	// The agent had died, and its host had not yet said so.
	if errors.Is(err, ErrStart) && post.Revive && ref.Load().DeliveryOf(id) == ledger.Queued {
		revived := d.revive(ctx, ref, Post{Redundant: true, Wait: post.Wait,
			Wanted: func(w *ledger.Worker) bool { return w.StoppedAt.IsZero() && w.DeliveryOf(id) == ledger.Queued }})
		switch {
		case errors.Is(revived, errRevived):
			return nil // whoever did that delivers the queue
		case !errors.Is(revived, errUnwanted):
			return revived
		}
	}
	if errors.Is(err, ErrNotReady) && !post.Await {
		return nil // as for any busy agent, the message is queued
	}
	return err
}

func (p Post) check(w *ledger.Worker) error {
	if err := usable(w); err != nil {
		return err
	}
	if p.Wanted != nil && !p.Wanted(w) {
		return errUnwanted
	}
	return nil
}

// text makes the post's changes to the record, and returns its text, or "" if it has none to add.
func (p Post) text(e ledger.Edit) (string, error) {
	if p.Amend != nil {
		p.Amend(&e.Spec)
	}
	switch {
	case p.Prepare != nil:
		return p.Prepare(e)
	case p.Redundant && len(e.Queue) > 0:
		return "", nil
	}
	return p.Text, nil
}

func (p Post) enqueue(e ledger.Edit) error {
	text, err := p.text(e)
	if err == nil && text != "" {
		_, err = e.Enqueue(p.Kind, text)
	}
	return err
}

// Cancel withdraws the messages that have not been typed. It leaves those that the record already rests on: a first
// brief, a handover, and a review's new snapshot.
func (d *Deck) Cancel(w *ledger.Worker) (*ledger.Worker, error) {
	return w.Update(func(e ledger.Edit) error {
		queued := len(e.Queue)
		e.Queue = slices.DeleteFunc(e.Queue, func(m ledger.Message) bool {
			return m.Kind == ledger.KindSend || m.Kind == ledger.KindRework || m.Kind == ledger.KindBrief && len(e.Rounds) > 0
		})
		if len(e.Queue) == queued {
			return fmt.Errorf("worker %q has no queued message that can be cancelled", e.Name)
		}
		// The round stands again, but the scope and the checks may have changed with the message.
		if round := e.Current(); round != nil && round.Accepted == nil && round.Verdict != nil && round.Verdict.Result != ledger.Fail {
			round.Verdict = nil
		}
		_ = host.Address(e.Ref).Poke()
		return nil
	})
}
