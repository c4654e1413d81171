package app

import (
	"context"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// Verify checks a snapshot of a worker's work. The error is only for a verification that gave no verdict.
func (a *App) Verify(ctx context.Context, w *ledger.Worker, o verify.Options) (*worker.Verdict, error) {
	op := Operation("verify")
	if len(o.Check) > 0 {
		op = "verify --check"
	}
	ctx, err := a.Begin(ctx, op, w)
	if err != nil {
		return nil, err
	}
	if err := a.vetChecks(o.Check, w); err != nil {
		return nil, err
	}
	return verify.Run(ctx, w, o)
}

// vetChecks holds the commands given with --check to the same rules as a brief's.
func (a *App) vetChecks(checks []string, workers ...*ledger.Worker) error {
	if err := a.checkRestricted(workerChange{checks: checks}, workers...); err != nil {
		return err
	}
	warnings, err := briefs.VetChecks("--check", checks)
	a.warnOfProblems(warnings)
	return err
}

// ServeVerify is the detached process of a verification. Its first argument is the worker's folder.
func ServeVerify(ctx context.Context, args []string) error {
	if err := verify.Serve(ctx, args, land.DraftMessage); err != nil {
		return err
	}
	dir, err := ledger.WorkerDirAt(args[0])
	if err != nil {
		return err
	}
	return announce(ctx, dir.Load())
}

// Announce runs on-event for the worker's events that have not been announced. A host does that for its own worker.
// This is for the events that no host sees, such as a landing or the host's own death.
func (a *App) Announce(ctx context.Context, w *ledger.Worker) { a.Notify.WarnOf(announce(ctx, w)) }

func announce(ctx context.Context, w *ledger.Worker) error {
	s, err := workspace.Settings(ctx, w)
	if err != nil {
		return err
	}
	return inbox.Announce(ctx, w, s.OnEvent)
}
