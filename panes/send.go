package panes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/host"
)

// Delivery is a message on its way to a worker.
type Delivery struct {
	Kind ledger.MessageKind
	Text string // rendered
	// Restart starts the worker again if it has ended; Fresh does so on a new conversation.
	Restart, Fresh bool
	// Await waits for a busy agent too. An idle one, or one that was revived, is always waited for.
	Await bool
	Wait  time.Duration
	// SkipIfQueued leaves the text out if a message is queued already.
	SkipIfQueued bool
	// StillNeeded, if set, is asked before each step and last under the worker's lock. False ends the delivery with no error.
	StillNeeded func(*ledger.Worker) bool
	// UpdateSpec, if set, changes the brief in the same write that queues the message.
	UpdateSpec func(*ledger.Spec)
	// BuildText, if set, runs under the worker's lock and gives the text in place of Text.
	BuildText func(ledger.Edit) (string, error)
}

var (
	errUnwanted  = errors.New("no longer wanted")
	errRestarted = errors.New("someone else has started it again")
	errNotLive   = errors.New("not live")
)

// Send queues the user's text for a live agent, with any change of scope, which is pre-flighted first.
func (d *Deck) Send(ctx context.Context, w *ledger.Worker, body string, change briefs.ScopeChange, yes bool) (*ledger.Worker, error) {
	if strings.TrimSpace(body) == "" && len(change.Owns)+len(change.Check) == 0 {
		return w, errors.New("the message is empty")
	}
	post, err := d.compose(ctx, w, body, change, yes)
	if err != nil {
		return w, err
	}
	return d.Deliver(ctx, w.WorkerDir, post)
}

// ResumeOptions says how a worker is resumed.
type ResumeOptions struct {
	Body   string // may be empty
	Change briefs.ScopeChange
	Fresh  bool
	Yes    bool
	Wait   time.Duration
}

// Resume is Send to a worker that may have ended: that one is started again, on its own conversation.
func (d *Deck) Resume(ctx context.Context, w *ledger.Worker, r ResumeOptions) (*ledger.Worker, error) {
	post, err := d.compose(ctx, w, r.Body, r.Change, r.Yes)
	if err != nil {
		return w, err
	}
	post.Restart, post.Fresh, post.Wait = true, r.Fresh, r.Wait
	post.SkipIfQueued = strings.TrimSpace(r.Body) == "" && post.UpdateSpec == nil
	return d.Deliver(ctx, w.WorkerDir, post)
}

func (d *Deck) compose(ctx context.Context, w *ledger.Worker, body string, change briefs.ScopeChange, yes bool) (post Delivery, err error) {
	if err := usable(w); err != nil {
		return post, err
	}
	if len(change.Owns)+len(change.Check) > 0 {
		if post.UpdateSpec, change, err = d.rescope(ctx, w, change, yes); err != nil {
			return post, err
		}
	}
	if post.UpdateSpec == nil && !w.ReservesScope() && len(w.Spec.Owns) > 0 {
		// Its scope was free for others meanwhile. That is no reason to withhold an answer.
		if result, _ := d.preflightChange(ctx, w, briefs.ScopeChange{Owns: w.Spec.Owns}); result.Err() != nil {
			d.Warnf("warning: %v", result.Problems[0])
		}
	}
	post.Kind = ledger.MessageSend
	post.Text, err = briefs.Message(body, change, d.Ledger.BinPath())
	return post, err
}

// usable refuses a worker that can take no message, now or later.
func usable(w *ledger.Worker) error {
	if w.Pruned() {
		return apperr.Errorf("worker %q has been pruned", w.Name).WithHint("dispatch a new one")
	}
	return w.LoadErr
}

// Deliver is the one path of every message after the first brief. It returns the worker as it then is.
func (d *Deck) Deliver(ctx context.Context, ref ledger.WorkerDir, post Delivery) (*ledger.Worker, error) {
	err := d.deliver(ctx, ref, post)
	for errors.Is(err, errRestarted) {
		err = d.deliver(ctx, ref, post)
	}
	if errors.Is(err, errUnwanted) {
		err = nil
	}
	return ref.Load(), err
}

func (d *Deck) deliver(ctx context.Context, ref ledger.WorkerDir, post Delivery) error {
	began, idle := time.Now(), false
	w, err := ref.Update(ctx, func(e ledger.Edit) error {
		if err := post.check(e.Worker); err != nil {
			return err
		}
		waiting := e.Launch == nil && e.StoppedAt.IsZero() && !post.Restart
		if e.Spec.Plain() || post.Fresh || !waiting && (!e.Live || !e.StoppedAt.IsZero()) {
			return errNotLive
		}
		idle = e.Launch != nil && len(e.Queue) == 0 && !e.Launch.Draft && (e.Launch.Activity == ledger.Idle || e.Launch.Activity == ledger.InError)
		// Before the write: the host then waits for the lock, and finds the message whatever becomes of this process.
		_ = host.Address(ref).Poke()
		return post.enqueue(e)
	})
	switch {
	case errors.Is(err, errNotLive) && post.Restart:
		return d.restart(ctx, ref, post)
	case errors.Is(err, errNotLive) && w.Spec.Plain():
		return apperr.Errorf("worker %q is a plain command, which is not typed to", w.Name).
			WithHint(`"wavedeck resume %s TEXT" runs it again with the text`, w.Name)
	case errors.Is(err, errNotLive):
		return apperr.Errorf("worker %q is not running", w.Name).
			WithHint(`"wavedeck resume %s TEXT" starts it again on its conversation`, w.Name)
	case err != nil:
		return err
	}
	id := w.Messages
	switch {
	case idle || post.Await:
		err = d.await(ctx, ref, id, began, post.Wait, !post.Await)
	case post.Restart && w.Launch != nil && host.ProcessTree(w.Launch).Root.PID != 0 && !host.ProcessTree(w.Launch).Root.Alive():
		err = d.await(ctx, ref, id, began, endingPatience, false)
	}
	// The agent had died, and its host had not yet said so.
	if errors.Is(err, ErrStart) && post.Restart && ref.Load().DeliveryOf(id) == ledger.Queued {
		revived := d.restart(ctx, ref, Delivery{SkipIfQueued: true, Wait: post.Wait,
			StillNeeded: func(w *ledger.Worker) bool { return w.StoppedAt.IsZero() && w.DeliveryOf(id) == ledger.Queued }})
		switch {
		case errors.Is(revived, errRestarted):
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

func (p Delivery) check(w *ledger.Worker) error {
	if err := usable(w); err != nil {
		return err
	}
	if p.StillNeeded != nil && !p.StillNeeded(w) {
		return errUnwanted
	}
	return nil
}

// text makes the post's changes to the record, and returns its text, or "" if it has none to add.
func (p Delivery) text(e ledger.Edit) (string, error) {
	if p.UpdateSpec != nil {
		p.UpdateSpec(&e.Spec)
	}
	switch {
	case p.BuildText != nil:
		return p.BuildText(e)
	case p.SkipIfQueued && len(e.Queue) > 0:
		return "", nil
	}
	return p.Text, nil
}

func (p Delivery) enqueue(e ledger.Edit) error {
	text, err := p.text(e)
	if err == nil && text != "" {
		_, err = e.Enqueue(p.Kind, text)
	}
	return err
}

// Cancel withdraws the messages that have not been typed. It leaves those that the record already rests on: a first
// brief, a handover, and a review's new snapshot.
func (d *Deck) Cancel(ctx context.Context, w *ledger.Worker) (*ledger.Worker, error) {
	return w.Update(ctx, func(e ledger.Edit) error {
		queued := len(e.Queue)
		e.Queue = slices.DeleteFunc(e.Queue, func(m ledger.Message) bool {
			return m.Kind == ledger.MessageSend || m.Kind == ledger.MessageRework || m.Kind == ledger.MessageBrief && len(e.Rounds) > 0
		})
		if len(e.Queue) == queued {
			return fmt.Errorf("worker %q has no queued message that can be cancelled", e.Name)
		}
		// The round stands again, but the scope and the checks may have changed with the message.
		if round := e.Current(); round != nil && round.Accepted == nil && round.Verdict != nil && round.Verdict.Result != ledger.Fail {
			round.Verdict = nil
		}
		_ = host.Address(e.WorkerDir).Poke()
		return nil
	})
}
