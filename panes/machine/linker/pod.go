package linker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/async"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/machine/kube"
)

// errNoPod means that the worker has no pod, and that nothing needs one.
var errNoPod = errors.New("there is no pod")

// A pendingError says why a pod does not run, when that may last.
type pendingError struct{ reason string }

func (e pendingError) Error() string { return e.reason }
func (e pendingError) Unwrap() error { return link.ErrUnreachable }

const (
	// podPatience is how long a call waits for a pod that is on its way.
	podPatience = 2 * time.Minute
	// stuckAfter gives the scheduler time to bind the claim, before its complaint is believed.
	stuckAfter = 5 * time.Second
)

func (p *process) pod(ctx context.Context, m settings.Machine) (kube.Pod, error) {
	id, err := p.Ledger.IDOnMachines(ctx)
	return kube.PodOf(m, p.Ledger.Home, id, p.PodOf), err
}

// enterPod returns the way into the worker's pod. It makes the pod if the worker has yet to start, or a call waits.
func (p *process) enterPod(ctx context.Context, m settings.Machine) (none machine.Transport, err error) {
	pod, err := p.pod(ctx, m)
	if err != nil {
		return none, err
	}
	for began, pause := time.Now(), 100*time.Millisecond; ; pause = min(2*pause, time.Second) {
		state, err := pod.State(ctx)
		if err != nil || state.Phase == kube.Running {
			return pod.Transport(), err
		}
		w, err := p.worker(p.PodOf)
		if err != nil {
			return none, err
		}
		if err := requireSameAddress(w, m.Address()); err != nil {
			return none, apperr.Errorf("%w", err).WithKind(apperr.Machine)
		}
		if w.Placement.Hosted {
			if err := w.MarkLost(state.Reason); err != nil {
				return none, err
			}
		}
		if !p.wantsPod(w) {
			return none, errNoPod
		}
		if state, err = pod.BringUp(ctx, state); err != nil {
			return none, err
		}
		isStuck := state.IsStuck && (state.Phase == kube.Absent || time.Since(began) > stuckAfter)
		if isStuck || time.Since(began) > podPatience {
			return none, fmt.Errorf("machine %q: %w", p.Machine, pendingError{state.Reason})
		}
		p.setStatus(func(status *worker.LinkStatus) {
			*status = worker.LinkStatus{HeardAt: time.Now(), Pending: state.Reason}
		})
		if err := async.Sleep(ctx, pause); err != nil {
			return none, err
		}
	}
}

func (p *process) wantsPod(w *ledger.Worker) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !w.Pruned() && (w.AwaitsLaunch() || p.waiting > 0 || (p.status.Pending != "" && !w.Closed()))
}

// releasePod deletes the pod of a worker that is closed, and whose host has ended.
func (p *process) releasePod(ctx context.Context) error {
	w, err := p.worker(p.PodOf)
	if err != nil || w.NeedsLink() {
		return err
	}
	return p.deletePod(ctx, false)
}

func (p *process) deletePod(ctx context.Context, withClaim bool) error {
	m, err := p.machine()
	if err != nil {
		return err
	}
	pod, err := p.pod(ctx, m)
	if err != nil {
		return err
	}
	if err := pod.Delete(ctx, withClaim); err != nil {
		return err
	}
	p.mu.Lock()
	copier := p.copier
	p.mu.Unlock()
	if copier != nil {
		copier.close() // or the next call would go to a pod that is ending
	}
	return nil
}

// leavePod is the last step of a pod's link.
func (p *process) leavePod(ctx context.Context) error {
	if p.PodOf == "" {
		return nil
	}
	w, err := p.worker(p.PodOf)
	switch {
	case err != nil || w.NeedsLink():
		return err
	case w.Placement.Removed:
		return os.RemoveAll(p.Path())
	}
	if err := p.deletePod(ctx, false); err != nil {
		return err
	}
	return p.SetStatus(worker.LinkStatus{HeardAt: time.Now(), NoPod: true})
}
