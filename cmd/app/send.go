package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes"
)

// A Message is a text for a worker, with any change to its scope and checks.
type Message struct {
	Text  string
	Scope briefs.ScopeChange
	ID    string // a message with this id is delivered only once; it may be empty
	Yes   bool   // a person has agreed to a scope with a critical path

	approves bool // the worker's plan; see App.Approve
}

// ChangesScope reports whether the message gives the worker a new scope or new checks.
func (m Message) ChangesScope() bool { return len(m.Scope.Owns)+len(m.Scope.Check) > 0 }

func (m Message) isEmpty() bool {
	return strings.TrimSpace(m.Text) == "" && !m.ChangesScope() && !m.approves
}

// Send gives a message to a running agent. A busy agent gets it after its turn, unless interrupt ends that turn.
func (a *App) Send(ctx context.Context, w *ledger.Worker, m Message, interrupt bool) (*ledger.Worker, error) {
	op := Operation("send")
	switch {
	case interrupt:
		op = "send --interrupt"
	case len(m.Scope.Owns) > 0:
		op = "send --owns"
	case len(m.Scope.Check) > 0:
		op = "send --check"
	}
	ctx, err := a.Begin(ctx, op, w)
	if err != nil {
		return w, err
	}
	if m.isEmpty() {
		return w, errors.New("the message is empty")
	}
	if len(m.ID) > maxMessageID || strings.Contains(m.ID, "\n") {
		return w, fmt.Errorf("an id is one line of at most %d bytes", maxMessageID)
	}
	isOwner := a.speaksAsOwnerOf(w)
	if !isOwner && m.ID != "" {
		m.ID = a.Caller.Name + ":" + m.ID // or it could use up an id that the owner is yet to send
	}
	isNew := func(w *ledger.Worker) bool { return m.ID == "" || !w.HasMessage(m.ID) }
	if err := m.checkSameAsEarlier(w); err != nil {
		return w, err
	}
	if !isNew(w) {
		a.Notify.Progressf("%s already has the message with the id %s, so it is not sent again", w.Name, text.Quote(m.ID))
		return w, nil
	}
	if !isOwner && w.Closed() {
		return w, refusal("worker %q is %s, and only its owner may give it more to do", w.Name, w.State())
	}
	if err := a.checkNotEndlessRework(w); err != nil {
		return w, err
	}
	delivery, err := a.deliveryOf(ctx, w, m)
	if err != nil {
		return w, err
	}
	if m.ID != "" {
		delivery.ID, delivery.Digest, delivery.StillNeeded = m.ID, m.digest(), isNew
	}
	delivery.Interrupt = interrupt
	delivery.Restart = w.Accepted() && w.StoppedAt.IsZero() && w.Spec.Can().KeepConversation // a run may have ended its agent
	w, err = a.lifecycle().Deliver(ctx, w.WorkerDir, delivery)
	return w, cmp.Or(err, m.checkSameAsEarlier(w)) // another sender may have taken the id meanwhile
}

func (m Message) digest() string {
	return worker.DigestOf(fmt.Sprintf("%q %q %q", strings.TrimSpace(m.Text), m.Scope.Owns, m.Scope.Check))
}

func (m Message) checkSameAsEarlier(w *ledger.Worker) error {
	if m.ID == "" || !w.HasOtherMessage(m.ID, m.digest()) {
		return nil
	}
	return apperr.Errorf("%s already has another message with the id %s, so this one is not sent", w.Name, text.Quote(m.ID)).
		WithHint("give each message an id of its own")
}

const maxMessageID = 200

// speaksAsOwnerOf reports whether the caller's words to a worker are its owner's. A person's always are.
func (a *App) speaksAsOwnerOf(w *ledger.Worker) bool {
	return a.Caller == nil || relationOf(a.Caller.Load(), w) == ownWorker
}

// checkNotEndlessRework warns of a message to a worker that keeps being rejected, and under strict refuses it. A message
// spends no attempt, so nothing else would end that loop.
func (a *App) checkNotEndlessRework(w *ledger.Worker) error {
	rejections := w.Rejections()
	if rejections == 0 || rejections < w.AttemptLimit() {
		return nil
	}
	err := apperr.Errorf("worker %q has been rejected %s, and its brief allows %s",
		w.Name, text.Count(rejections, "time"), text.Count(w.AttemptLimit(), "attempt")).
		WithHint(`escalate: ask a person, or give it a stronger model with "wavedeck resume %s --model MODEL"`, w.Name)
	if s, settingsErr := a.Settings(); settingsErr != nil || s.Strict {
		return cmp.Or(settingsErr, err)
	}
	a.Notify.WarnOf(err)
	return nil
}

// Cancel withdraws the worker's messages that have not been typed, and undoes what a brief among them changed.
func (a *App) Cancel(ctx context.Context, w *ledger.Worker) (*ledger.Worker, error) {
	ctx, err := a.Begin(ctx, "send --cancel", w)
	if err != nil {
		return w, err
	}
	return panes.Cancel(ctx, w)
}

// deliveryOf pre-flights a message's change of scope, and renders its text.
func (a *App) deliveryOf(ctx context.Context, w *ledger.Worker, m Message) (panes.Delivery, error) {
	delivery := panes.Delivery{Kind: worker.MessageSend, Said: strings.TrimSpace(m.Text)}
	err := cmp.Or(a.checkRestricted(workerChange{checks: m.Scope.Check, hasText: delivery.Said != ""}, w), panes.CheckReachable(w))
	if err != nil {
		return delivery, err
	}
	if !a.speaksAsOwnerOf(w) {
		delivery.Said = "" // a review judges the work by what the owner said
		delivery.Text, err = briefs.SiblingMessage(a.Caller.Name, m.Text, w.OwesPlan(), a.Ledger.BinPath())
		return delivery, err
	}
	if m.ChangesScope() {
		task, err := a.rescope(ctx, w, m)
		if err != nil {
			return delivery, err
		}
		if len(m.Scope.Owns) > 0 {
			m.Scope.Owns = task.Owns // as pre-flight has normalised them
		}
		delivery.UpdateTask = func(t *worker.Task) { t.Owns, t.Check, t.Weight = task.Owns, task.Check, task.Weight }
	} else {
		a.warnIfScopeTaken(ctx, w)
	}
	render := briefs.Message
	if m.approves {
		render, delivery.Kind = briefs.Approval, worker.MessageApproval
	} else if w.OwesPlan() || w.Plan() != nil {
		render = briefs.BeforeApproval
	}
	delivery.Text, err = render(m.Text, m.Scope, a.Ledger.BinPath())
	return delivery, err
}

// warnIfScopeTaken warns if a landed or stopped worker's scope has since been given to another.
func (a *App) warnIfScopeTaken(ctx context.Context, w *ledger.Worker) {
	if w.ReservesScope() || len(w.Spec.Owns) == 0 {
		return
	}
	result, _ := a.preflightScope(ctx, w, briefs.ScopeChange{Owns: w.Spec.Owns}) // it is only advice
	if result.Err() != nil {
		a.Notify.Warnf("%v", result.Problems[0])
	}
}

// rescope returns the worker's keys as they will be after the message.
func (a *App) rescope(ctx context.Context, w *ledger.Worker, m Message) (worker.TaskKeys, error) {
	result, err := a.preflightScope(ctx, w, m.Scope)
	if err != nil {
		return worker.TaskKeys{}, err
	}
	a.warnOfProblems(result.Warnings)
	if err := result.Err(); err != nil {
		return worker.TaskKeys{}, err
	}
	task := result.Briefs[0].TaskKeys
	if task.NeedsHuman() && !w.Spec.NeedsHuman() && !m.Yes {
		return task, a.Confirm(fmt.Sprintf("this gives %q a critical path", w.Name), "")
	}
	return task, nil
}

func (a *App) preflightScope(ctx context.Context, w *ledger.Worker, change briefs.ScopeChange) (briefs.Result, error) {
	p, err := a.newPreflight(ctx)
	if err != nil {
		return briefs.Result{}, err
	}
	// The paths that were critical at dispatch stay so, whichever branch the main checkout is on now.
	for _, glob := range w.Spec.Critical {
		if !slices.Contains(p.settings.Critical, glob) {
			p.settings.Critical = append(p.settings.Critical, glob)
		}
	}
	state, err := p.unprunedState(ctx)
	if err != nil {
		return briefs.Result{}, err
	}
	old := briefs.Brief{Name: w.Name, File: w.Spec.Source, FixedKeys: w.Spec.FixedKeys, TaskKeys: w.Spec.TaskKeys}
	for _, existing := range state.Workers {
		if existing.Number == w.Number {
			old.After = existing.After
		}
	}
	return briefs.Rescope(old, change, state), nil
}
