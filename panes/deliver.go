package panes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// A Delivery is a message on its way to a worker, with what to do if the worker cannot take it at once.
type Delivery struct {
	Kind worker.MessageKind
	Text string // exactly what will be typed
	Said string // the owner's own words in it
	ID   string // the sender's own id for it, or ""
	// Digest, if set, tells a repeat of the message from another with the same ID.
	Digest string
	// Told has the keys of what the message tells of. They are recorded with it; see worker.Record.Told.
	Told []string
	// BuildText, if set, gives the text in place of Text. It runs under the worker's lock.
	BuildText func(ledger.Edit) (string, error)
	// SkipIfQueued leaves the text out if a message is queued already.
	SkipIfQueued bool
	// StillNeeded, if set, is asked before each step, and last under the worker's lock. If it returns false, the
	// delivery ends with no error.
	StillNeeded func(*ledger.Worker) bool

	// UpdateTask, if set, changes the worker's task in the same write that queues the message. Cancel undoes
	// the change only for a brief: the scope and checks of "send" stay.
	UpdateTask func(*worker.Task)
	// AddedReview is the number of a review that was created for this message. Cancel removes it.
	AddedReview int

	// Restart starts the worker again if it has ended.
	Restart bool
	// Fresh restarts the worker on a new conversation, which spends an attempt. It needs Restart.
	Fresh bool
	// NewAgent, if set, restarts the worker with these keys, even if it is at work. It needs Restart.
	NewAgent *worker.FixedKeys

	// Interrupt ends a busy agent's turn, and waits for it to take the message.
	Interrupt bool
	// AwaitBusy waits for a busy agent to take the message. An idle or restarted agent is always waited for.
	AwaitBusy bool
	// Timeout is how long the agent may take to reach its prompt. It is DefaultWait if 0.
	Timeout time.Duration
}

var (
	errNotNeeded        = errors.New("the message is not needed")
	errRestartedByOther = errors.New("another process has restarted the worker")
	errNeedsRestart     = errors.New("the worker has no agent that can take the message")
)

// CheckReachable returns an error for a worker that can never take a message.
func CheckReachable(w *ledger.Worker) error {
	if w.Pruned() {
		return apperr.Errorf("worker %q has been pruned", w.Name).WithHint("dispatch a new one")
	}
	return w.LoadErr
}

// Deliver gives a message to a worker. Every message after the first brief goes through it. It returns the worker as
// it is afterwards, with an error too.
//
// If a link is lost meanwhile, the sender cannot know whether the message was queued. So the same words, sent again,
// then count as the same message.
func (l Lifecycle) Deliver(ctx context.Context, dir ledger.WorkerDir, d Delivery) (*ledger.Worker, error) {
	w := dir.Load()
	if err := CheckReachable(w); err != nil {
		return w, err
	}
	m := machine.Of(w)
	if err := m.Prepare(ctx, l.Repo); err != nil { // the message may say to merge the base
		return w, err
	}
	if d.ID != "" || d.StillNeeded != nil || d.SkipIfQueued {
		return l.deliver(ctx, dir, d)
	}
	id, settle, err := m.RetryID(d.Text)
	if err == nil {
		w, err = m.Sync(ctx)
	}
	if err != nil {
		return w, err
	}
	d.ID = id
	if id != "" && w.HasMessage(id) {
		l.Notify.Progressf("%s got that message before the link was lost, so it is not sent again", w.Name)
		d = Delivery{Restart: d.Restart, SkipIfQueued: true, Timeout: d.Timeout}
		d.StillNeeded = func(w *ledger.Worker) bool { return w.State() == worker.Gone && len(w.Queue) > 0 }
	}
	w, err = l.deliver(ctx, w.WorkerDir, d)
	if errors.Is(err, link.ErrUnreachable) {
		return w, apperr.Errorf("%w", err).WithHint("the message may have arrived; it is safe to repeat this command")
	}
	settle()
	return w, err
}

func (l Lifecycle) deliver(ctx context.Context, dir ledger.WorkerDir, d Delivery) (*ledger.Worker, error) {
	err := l.deliverOnce(ctx, dir, d)
	for errors.Is(err, errRestartedByOther) {
		err = l.deliverOnce(ctx, dir, d)
	}
	if errors.Is(err, errNotNeeded) {
		err = nil
	}
	return dir.Load(), err
}

func (l Lifecycle) deliverOnce(ctx context.Context, dir ledger.WorkerDir, d Delivery) error {
	began, wasIdle := time.Now(), false
	w, err := dir.Update(ctx, func(e ledger.Edit) error {
		if err := d.checkNeeded(e.Worker); err != nil {
			return err
		}
		if !d.canQueueFor(e.Worker) {
			return errNeedsRestart
		}
		if err := d.checkInterrupt(e.Worker); err != nil {
			return err
		}
		wasIdle = isIdle(e.Worker)
		// Wake the host before the write. It then waits for this lock, and finds the message even if this process is
		// killed. A host that is not listening yet reads the queue when it starts.
		_ = host.Address(dir).Poke()
		return d.enqueue(e)
	})
	switch {
	case errors.Is(err, errNeedsRestart) && d.Restart:
		return l.restart(ctx, dir, d)
	case errors.Is(err, errNeedsRestart):
		return notRunning(w)
	case err != nil:
		return err
	}
	return l.awaitQueued(ctx, w, d, began, wasIdle)
}

// canQueueFor reports whether the message can be queued for the worker without starting a process.
func (d Delivery) canQueueFor(w *ledger.Worker) bool {
	if !w.Spec.Can().TakeMessages || d.replacesAgent() || !w.StoppedAt.IsZero() {
		return false
	}
	startsLater := w.Launch == nil && !d.Restart
	return w.Live || startsLater
}

// checkInterrupt returns an error if the delivery must end a turn, and the worker's agent has no key for that.
func (d Delivery) checkInterrupt(w *ledger.Worker) error {
	isInTurn := w.Launch != nil && w.Launch.Activity == worker.Busy
	if !d.Interrupt || !isInTurn || w.Launch.CanInterrupt {
		return nil
	}
	return apperr.Errorf("worker %q cannot be interrupted: wavedeck knows no key for that in its agent", w.Name).
		WithHint(`leave out --interrupt, or run "wavedeck stop %s --force" and "wavedeck resume %[1]s TEXT"`, w.Name)
}

func (d Delivery) replacesAgent() bool { return d.Fresh || d.NewAgent != nil }

// isIdle reports whether the host would type a new message at once.
func isIdle(w *ledger.Worker) bool {
	if w.Launch == nil || w.Launch.Draft || len(w.Queue) > 0 {
		return false
	}
	return w.Launch.Activity == worker.Idle || w.Launch.Activity == worker.InError
}

func notRunning(w *ledger.Worker) error {
	if !w.Spec.Can().TakeMessages {
		return apperr.Errorf("worker %q is a plain command, which is not typed to", w.Name).
			WithHint(`"wavedeck resume %s TEXT" runs it again with the text`, w.Name)
	}
	return apperr.Errorf("worker %q is not running", w.Name).
		WithHint(`"wavedeck resume %s TEXT" starts it again on its conversation`, w.Name)
}

// awaitQueued waits, if the delivery calls for it, until the agent has taken the message that was just queued.
func (l Lifecycle) awaitQueued(ctx context.Context, w *ledger.Worker, d Delivery, began time.Time, wasIdle bool) error {
	id := w.Messages
	agent := machine.Of(w).Processes().Root
	awaitBusy := d.AwaitBusy || (d.Interrupt && w.Launch != nil)
	var err error
	switch {
	case wasIdle || awaitBusy:
		err = l.await(ctx, w.WorkerDir, messageWait{id: id, began: began, timeout: d.Timeout, onlyIfIdle: !awaitBusy})
	case d.Restart && agent.PID != 0 && !agent.Alive():
		err = l.await(ctx, w.WorkerDir, messageWait{id: id, began: began, timeout: exitGrace})
	}
	if errors.Is(err, ErrNotReady) && !awaitBusy {
		return nil // the message stays queued, as for any busy agent
	}
	if !errors.Is(err, ErrStart) || !d.Restart {
		return err
	}
	// The agent had died before the message was queued, and its host had not yet recorded that.
	isStranded := func(w *ledger.Worker) bool { return w.StoppedAt.IsZero() && w.DeliveryOf(id) == worker.Queued }
	restartErr := l.restart(ctx, w.WorkerDir, Delivery{SkipIfQueued: true, Timeout: d.Timeout, StillNeeded: isStranded})
	switch {
	case errors.Is(restartErr, errRestartedByOther):
		return nil // the new host types the message
	case errors.Is(restartErr, errNotNeeded):
		return err
	}
	return restartErr
}

func (d Delivery) checkNeeded(w *ledger.Worker) error {
	if err := CheckReachable(w); err != nil {
		return err
	}
	if d.StillNeeded != nil && !d.StillNeeded(w) {
		return errNotNeeded
	}
	return nil
}

// updateTask makes the delivery's change to the worker's task, and returns what Cancel needs to undo it.
func (d Delivery) updateTask(e ledger.Edit) worker.Effects {
	effects := worker.Effects{AddedReview: d.AddedReview, Said: briefs.ForReviewer(d.Said)}
	if d.ID != "" {
		effects.SenderIDs, effects.SentAs = []string{d.ID}, map[string]string{d.ID: d.Digest}
	}
	e.Told = append(e.Told, d.Told...)
	if d.UpdateTask != nil {
		task := e.Spec.Task()
		if d.Kind == worker.MessageBrief {
			effects.TaskBefore = new(task)
		}
		d.UpdateTask(&task)
		e.Spec.SetTask(task)
	}
	if d.Kind == worker.MessageBrief && e.Spec.HasLimits() {
		e.LimitsFrom = machine.Used(e.Worker)
	}
	return effects
}

// body returns the text to queue, or "" if there is none to add.
func (d Delivery) body(e ledger.Edit) (string, error) {
	switch {
	case d.BuildText != nil:
		return d.BuildText(e)
	case d.SkipIfQueued && len(e.Queue) > 0:
		return "", nil
	}
	return d.Text, nil
}

func (d Delivery) enqueue(e ledger.Edit) error {
	effects := d.updateTask(e)
	body, err := d.body(e)
	if err != nil || body == "" {
		return err
	}
	message, err := e.Enqueue(d.Kind, body, effects)
	if err == nil && d.Interrupt {
		e.InterruptFor(message)
	}
	return err
}

// Cancel withdraws the worker's messages that have not been typed, and undoes what came with a brief among them: its
// title, kind, scope, checks and limits, and an added review. A first brief, a handover and a review's new snapshot
// cannot be withdrawn, because the worker cannot continue without them.
func Cancel(ctx context.Context, w *ledger.Worker) (*ledger.Worker, error) {
	return w.Update(ctx, func(e ledger.Edit) error {
		var kept []worker.Message
		undo := map[int]worker.Effects{} // by message ID
		for i, message := range e.Queue {
			isFirstBrief := i == 0 && len(e.Rounds) == 0
			if isFirstBrief || message.Effects.Handover || !isCancellable(message.Kind) {
				kept = append(kept, message)
			} else {
				undo[message.ID] = message.Effects
			}
		}
		if len(undo) == 0 {
			return fmt.Errorf("worker %q has no queued message that can be cancelled", e.Name)
		}
		e.Queue = kept
		for _, id := range slices.Backward(slices.Sorted(maps.Keys(undo))) {
			if err := undoEffects(ctx, e, undo[id]); err != nil {
				return err
			}
		}
		dropDoubtfulVerdict(e.Current())
		_ = host.Address(e.WorkerDir).Poke() // the worker may have no host
		return nil
	})
}

func isCancellable(kind worker.MessageKind) bool {
	return kind == worker.MessageSend || kind == worker.MessageRework || kind == worker.MessageMerge || kind == worker.MessageNotice || kind == worker.MessageBrief
}

func undoEffects(ctx context.Context, e ledger.Edit, effects worker.Effects) error {
	if effects.TaskBefore != nil {
		e.Spec.SetTask(*effects.TaskBefore)
	}
	if effects.AddedReview == 0 {
		return nil
	}
	review, err := e.Ledger.Get(effects.AddedReview)
	if err != nil {
		return err
	}
	_, err = review.Update(ctx, func(r ledger.Edit) error {
		if r.Fork != "" {
			return ledger.ErrUnchanged // it has a worktree, which only prune removes
		}
		r.StoppedAt = time.Now()
		r.PrunedAt = r.StoppedAt // this frees its name
		return nil
	})
	return err
}

// dropDoubtfulVerdict forgets a verdict that may rest on the scope or checks of a cancelled message. A failure of the
// round's own report is kept, so that cancelling a rework leaves the worker rejected.
func dropDoubtfulVerdict(round *worker.Round) {
	if round == nil || round.Verdict == nil || round.Accepted != nil {
		return
	}
	rejectsReport := round.Verdict.Result == worker.Fail && round.Verdict.Report != ""
	if !rejectsReport {
		round.Verdict = nil
	}
}
