package panes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// ErrLost means that a worker can be started again only on a new conversation.
var ErrLost = errors.New("lost")

// restart starts a worker again in the same worktree, with the delivery's message queued.
func (l Lifecycle) restart(ctx context.Context, dir ledger.WorkerDir, d Delivery) error {
	w := dir.Load()
	if err := d.checkNeeded(w); err != nil {
		return err
	}
	if w.Launch == nil {
		return l.requeue(ctx, w, d)
	}
	if d.NewAgent != nil {
		// Find out that the conversation is lost before a running agent is ended for nothing.
		if _, err := nextConversation(ctx, w, d); err != nil {
			return err
		}
	}
	w, err := l.replaceLaunch(ctx, w, d)
	if err != nil {
		return err
	}
	// Wait only for the first message. Each later one is typed after a turn, which may be long.
	return l.await(ctx, dir, messageWait{id: w.Queue[0].ID, began: time.Now(), timeout: d.Timeout})
}

// replaceLaunch ends what is left of the worker's launch, and starts a host for a new one.
func (l Lifecycle) replaceLaunch(ctx context.Context, w *ledger.Worker, d Delivery) (*ledger.Worker, error) {
	dir := w.WorkerDir
	if w.Live && d.replacesAgent() {
		// The mark keeps those who watch from taking the worker for gone. Another restart may have set it already.
		if mark, err := dir.TryRestart(); err == nil {
			defer mark.Unlock()
		}
	}
	lock, endedOld, err := takeHostLock(ctx, dir, w.Launch, d)
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	w, err = l.recordNewLaunch(ctx, dir, d, endedOld)
	if err != nil {
		return nil, err
	}
	return w, machine.Of(w).Spawn(ctx, lock)
}

// recordNewLaunch prepares the worktree and the record for a new host. The caller has the host's lock.
func (l Lifecycle) recordNewLaunch(
	ctx context.Context, dir ledger.WorkerDir, d Delivery, endedOld bool,
) (*ledger.Worker, error) {
	w := dir.Load()
	if err := d.checkRestart(w); err != nil {
		return nil, err
	}
	// A free lock does not prove that the old agent's descendants are dead.
	if err := machine.Of(w).EndAgent(ctx, time.Second); err != nil {
		return nil, err
	}
	conversation, err := nextConversation(ctx, w, d)
	if err != nil {
		return nil, err
	}
	wasDeleted, err := machine.Of(w).RestoreWorktree(ctx, l.Repo)
	if errors.Is(err, link.ErrUnreachable) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("worker %q %w: %w", w.Name, ErrStart, err)
	}
	if wasDeleted {
		l.Notify.Warnf("the worktree of %q was deleted; it is made again from branch %s, "+
			"without what was not committed", w.Name, w.Branch)
		ref, err := machine.TreeOf(l.Repo, w).KeepLastState(ctx)
		if err != nil {
			return nil, err
		} else if ref != "" {
			l.Notify.Warnf("its files, as last read, are kept at %s", ref)
		}
	}
	needsHandover := !w.Spec.Can().KeepConversation || d.opensConversation(w)
	history := ""
	if needsHandover {
		history = transcriptOrScreen(ctx, w)
	}
	return dir.Update(ctx, func(e ledger.Edit) error {
		if err := d.checkNeeded(e.Worker); err != nil {
			return err
		}
		if !endedOld {
			recordGone(e)
		}
		e.ReplaceLaunch(host.NewLaunch())
		e.SetConversation(conversation)
		e.UndoStop()
		e.Prepared = e.Prepared && !wasDeleted
		if d.NewAgent != nil {
			e.Spec.FixedKeys = *d.NewAgent
		}
		if needsHandover {
			return enqueueHandover(e, d, history)
		}
		return d.enqueue(e)
	})
}

// requeue makes a worker that was stopped before it started wait again.
func (l Lifecycle) requeue(ctx context.Context, w *ledger.Worker, d Delivery) error {
	if w.AwaitsLaunch() {
		return notReadyYet(w, cmp.Or(w.LinkStatus.Pending, "it has not started"))
	}
	if w.StoppedAt.IsZero() || !d.SkipIfQueued || d.NewAgent != nil {
		return apperr.Errorf("worker %q has not started", w.Name).
			WithHint(`"wavedeck dispatch --ready" starts it once it can start`)
	}
	w, err := w.Update(ctx, func(e ledger.Edit) error {
		e.UndoStop()
		return nil
	})
	if err != nil {
		return err
	}
	if w.AwaitsLaunch() || w.Launch != nil {
		machine.StartLinks(w.Ledger)
		return nil // its link starts it
	}
	l.Notify.Progressf("%s had not started, and is waiting again; "+
		`"wavedeck dispatch --ready" starts it once it can start`, w.Name)
	return nil
}

// recordGone stores that the worker was gone, so that its owner's inbox still has the event after the state changes.
func recordGone(e ledger.Edit) {
	ended := *e.Worker
	ended.Live = false // the caller may have the host's lock
	now, round := ended.StateSince(), e.Current()
	if now.State == worker.Gone && round != nil && round.GoneAt.IsZero() {
		round.GoneAt, round.GoneReason = now.At, e.EndReason()
	}
}

// checkRestart returns an error if the worker must not be restarted for this delivery.
func (d Delivery) checkRestart(w *ledger.Worker) error {
	if err := d.checkNeeded(w); err != nil {
		return err
	}
	spendsAttempt := d.Fresh && len(w.Rounds) > 0 && !hasQueuedFresh(w)
	if spendsAttempt && w.AttemptsSpent() >= w.AttemptLimit() {
		return apperr.Errorf("worker %q has spent its %d attempts", w.Name, w.AttemptLimit()).
			WithHint(`escalate: ask a person, or give it a stronger model with "wavedeck resume %s --model MODEL"; its work is kept in %s`,
				w.Name, w.WorktreeOnMachine())
	}
	return nil
}

// opensConversation reports whether the delivery gives the worker a new conversation.
func (d Delivery) opensConversation(w *ledger.Worker) bool {
	changesAgent := d.NewAgent != nil && d.NewAgent.Agent != w.Spec.Agent
	return d.Fresh || changesAgent
}

// nextConversation returns the conversation that the next launch continues. It is empty for a new conversation.
func nextConversation(ctx context.Context, w *ledger.Worker, d Delivery) (worker.Conversation, error) {
	var none worker.Conversation
	keys := cmp.Or(d.NewAgent, &w.Spec.FixedKeys)
	if !keys.Can().KeepConversation {
		return none, nil
	}
	if err := machine.Of(w).RequireAgent(ctx, keys.Agent); err != nil {
		return none, err
	}
	if hasQueuedOpening(w) || d.opensConversation(w) {
		return none, nil
	}
	if w.Spec.Interactive && !w.Conversation.Begun {
		return none, nil // the person had not said anything yet
	}
	found, err := machine.Of(w).Conversation(ctx, keys.Agent)
	neverBegan := err == nil && !w.Conversation.Begun
	if neverBegan || found.IsLost {
		return none, apperr.Errorf("the conversation of worker %q is %w, so it cannot be resumed", w.Name, ErrLost).
			WithHint(`"wavedeck resume %s --fresh" opens a new one in the same worktree, with the brief and the reports`,
				w.Name)
	}
	next := w.Conversation
	next.ID, next.Transcript = found.ID, found.Path
	return next, err
}

const (
	// exitGrace is how long a process that has reported, or died, is given to release the host's lock.
	exitGrace = 5 * time.Second
	// lockTimeout is how long a restart tries to get the host's lock.
	lockTimeout = 3 * exitGrace
)

// A lockDecision says what a restart does about a process that still has the host's lock.
type lockDecision int

const (
	keepWaiting   lockDecision = iota
	useOtherAgent              // another process has restarted the worker, so queue the message for its agent
	endProcess
	giveUp
)

// takeHostLock takes the lock that the worker's next host needs. The old launch is the one that the caller means to
// replace. It reports whether it had to end that launch.
func takeHostLock(
	ctx context.Context, dir ledger.WorkerDir, old *worker.Launch, d Delivery,
) (*ledger.Lock, bool, error) {
	began := time.Now()
	var lock *ledger.Lock
	endedOld := false
	try := func() error {
		w := dir.Load()
		err := cmp.Or(w.LinkErr(), d.checkRestart(w))
		if err != nil {
			return err
		}
		lock, err = dir.TryHost()
		if !errors.Is(err, ledger.ErrLocked) {
			return err
		}
		switch decideOnLock(w, old, d, time.Since(began)) {
		case useOtherAgent:
			return errRestartedByOther
		case giveUp:
			return apperr.Errorf("worker %q is still running", w.Name).
				WithHint(`wait for it to end, or run "wavedeck stop %s --force" first`, w.Name)
		case endProcess:
			endedOld = true
			return machine.Of(w).EndAgent(ctx, time.Second)
		}
		return nil
	}
	var tryErr error
	err := poll(ctx, func() bool {
		tryErr = try()
		return tryErr != nil || lock != nil
	})
	return lock, endedOld, cmp.Or(err, tryErr)
}

// decideOnLock decides what a restart does when it has waited for the host's lock for the given time.
func decideOnLock(w *ledger.Worker, old *worker.Launch, d Delivery, waited time.Duration) lockDecision {
	isNewLaunch := w.Launch.Token != old.Token || w.Launch.Agent.PID == 0
	if isNewLaunch && w.Live && w.StoppedAt.IsZero() && w.Spec.Can().TakeMessages && !d.replacesAgent() {
		return useOtherAgent
	}
	if waited > lockTimeout {
		return giveUp
	}
	if d.NewAgent != nil && w.Live {
		return endProcess
	}
	isBusy := w.State() == worker.Working || w.State() == worker.Starting
	mayEndSoon := !w.Spec.Can().TakeMessages || isBusy || !w.Live
	if mayEndSoon && waited < exitGrace {
		return keepWaiting
	}
	// A worker that has reported is ended only for wavedeck's own answer to that report, or to replace its agent.
	if !isBusy && (d.Kind.SendsBack() || d.replacesAgent()) {
		return endProcess
	}
	return giveUp
}
