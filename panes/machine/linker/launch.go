package linker

import (
	"context"
	"errors"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// launchAll starts those of the workers that await it. The link does this, and not dispatch, so that a start which meets
// a cut link or a pending pod goes on by itself.
func (m *mirror) launchAll(ctx context.Context, workers []*ledger.Worker) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, w := range workers {
		name := w.FolderName()
		if !w.AwaitsLaunch() || m.launching[name] {
			continue
		}
		m.launching[name] = true
		go func() {
			if err := m.launch(ctx, w.WorkerDir); err != nil && ctx.Err() == nil && !errors.Is(err, link.ErrUnreachable) {
				logError(recordFailure(ctx, w.WorkerDir, err))
			}
			m.mu.Lock()
			defer m.mu.Unlock()
			delete(m.launching, name)
		}()
	}
}

func (m *mirror) launch(ctx context.Context, dir ledger.WorkerDir) error {
	if !dir.Load().IsFar() { // until then, the mirror writes nothing of it
		if err := dir.MarkSent(ctx); err != nil {
			return err
		}
	}
	w, err := dir.Load().Sync(ctx)
	if err != nil || !w.AwaitsLaunch() {
		return err
	}
	repo, err := worktree.Open(ctx, w.Ledger.Checkout)
	if err != nil {
		return err
	}
	m.preparing.Lock()
	err = machine.Prepare(ctx, repo, w)
	m.preparing.Unlock()
	if err == nil {
		_, err = machine.StartCall.Call(ctx, w.Target(), link.Nothing{})
	}
	if err == nil {
		_, err = w.Sync(ctx)
	}
	return err
}

// recordFailure makes the worker gone, with the reason. A resume then tries again.
func recordFailure(ctx context.Context, dir ledger.WorkerDir, cause error) error {
	_, err := dir.Update(ctx, func(e ledger.Edit) error {
		if e.Launch != nil || !e.IsFar() {
			return ledger.ErrUnchanged
		}
		e.Launch = host.NewLaunch()
		e.Launch.Exit = &worker.Exit{At: time.Now(), Reason: apperr.Text(cause)}
		return nil
	})
	if err != nil {
		return errors.Join(cause, err)
	}
	return nil
}
