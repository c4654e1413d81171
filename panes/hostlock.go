package panes

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
)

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
