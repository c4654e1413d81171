package verify

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// runChecks has the worker's machine run the setup and the checks. All the other steps run here.
func (e *verifier) runChecks(ctx context.Context, run machine.Check) (*failure, error) {
	e.ranChecks = true
	run.Onto, run.Hooks, run.Timeout = e.onto, e.hooks, e.timeout
	run.Checks, run.Deps, run.Setup, run.Teardown = e.checks, e.settings.Deps, e.settings.Setup, e.settings.Teardown
	run.Cold, run.OntoIsBase = e.again, !e.awaitsPredecessor && e.stackedOn == "" && e.w.Spec.Subject == 0
	checked, err := e.onMachine(ctx, run)
	e.addLeaks(checked.Leaks)
	if run.HookCalls.Message != "" {
		e.editedMessage = checked.Message
	}
	f := checked.Failure
	if f == nil || err != nil {
		e.verdict.Output = checked.Output
		return nil, err
	}
	return &failure{FailedCommand: *f, output: checked.Output}, nil
}

func (e *verifier) onMachine(ctx context.Context, check machine.Check) (machine.Checked, error) {
	file, err := os.OpenFile(e.w.CheckLog(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return machine.Checked{}, err
	}
	defer file.Close()
	runner := machine.Runner{Run: e.runHere, Log: &cappedLog{file: file}, Conditions: e.includedDigest + e.sandboxRules()}
	return machine.Of(e.w).Check(ctx, e.repo, check, runner)
}

// runHere runs a check in this process.
func (e *verifier) runHere(ctx context.Context, check machine.Check) (checked machine.Checked, err error) {
	if check.Tree == "" {
		return checked, tearDownWorktree(ctx, e.w)
	}
	f, err := e.runAndConfirm(ctx, check)
	checked.Leaks, checked.Output, checked.Message = e.leaks, e.verdict.Output, e.editedMessage
	if f != nil {
		checked.Failure, checked.Output = &f.FailedCommand, f.output
	}
	return checked, err
}

// sentAction, in place of a round, tells Serve to run a check that another machine has sent. Its ID follows.
const sentAction = "sent"

type sentCheck = ledger.SentCheck[machine.Check, machine.Checked]

// RunSent runs a check for another machine, or joins its run, or returns its kept result. It copies the log to out.
func RunSent(ctx context.Context, dir ledger.WorkerDir, check machine.Check, out io.Writer) (checked machine.Checked, err error) {
	sent := sentCheck{ID: check.ID, Request: check}
	if sent.Load(dir) != nil {
		// Any check that still runs has been given up.
		stopErr := Stop(dir)
		_ = os.Remove(dir.CheckLog())
		if err := errors.Join(stopErr, sent.Save(dir)); err != nil {
			return checked, err
		}
	}
	if sent.Result == nil {
		if _, err := startVerifier(dir, nil, sentAction, check.ID); err != nil {
			return checked, err
		}
	}
	ended := make(chan error, 1)
	go func() { ended <- dir.AwaitVerification(ctx) }()
	if err := followLog(dir.CheckLog(), out, ended); err != nil {
		return checked, err
	}
	if sent.Load(dir) == nil && sent.Result != nil {
		return *sent.Result, nil
	}
	return checked, errors.New("the check was killed on its machine")
}

// followLog copies a log as it grows, until ended has a value. It returns that value.
func followLog(path string, out io.Writer, ended <-chan error) error {
	var copied int64
	copyMore := func() {
		if log, err := os.Open(path); err == nil {
			defer log.Close()
			if size, _ := log.Seek(0, io.SeekEnd); size < copied {
				copied = 0 // it grew too long, and has started again
			}
			n, _ := io.Copy(out, io.NewSectionReader(log, copied, 1<<40))
			copied += n
		}
	}
	for tick := time.Tick(200 * time.Millisecond); ; copyMore() {
		select {
		case <-tick:
		case err := <-ended:
			copyMore()
			return err
		}
	}
}

// serveSent is the verifier of a check that RunSent has stored.
func serveSent(ctx context.Context, dir ledger.WorkerDir, id string) error {
	sent := sentCheck{ID: id}
	if err := sent.Load(dir); err != nil || sent.Result != nil {
		return err
	}
	checked, err := runSentCheck(ctx, dir.Load(), sent.Request)
	if ctx.Err() != nil {
		err = errStopped
	}
	checked.Error = link.FailureOf(err)
	if err := sent.Load(dir); err != nil {
		return err
	}
	sent.Result = &checked
	return sent.Save(dir)
}

func runSentCheck(ctx context.Context, w *ledger.Worker, check machine.Check) (checked machine.Checked, err error) {
	if check.Tree == "" {
		return checked, tearDownWorktree(ctx, w)
	}
	e := &verifier{w: w, checks: check.Checks, timeout: check.Timeout, onto: check.Onto}
	e.hooks = check.Hooks
	if e.settings, err = workspace.Settings(ctx, w); err != nil {
		return checked, err
	}
	e.settings.Deps, e.settings.Setup, e.settings.Teardown = check.Deps, check.Setup, check.Teardown
	if e.repo, err = worktree.Reopen(ctx, w.Ledger.Checkout); err != nil {
		return checked, err
	}
	if e.included, err = e.repo.Included(ctx, w.Worktree()); err != nil {
		return checked, err
	}
	return e.runHere(ctx, check)
}

// Stop ends the worker's verifier and its check, if they are running. Those who wait for it get an inconclusive
// verdict, or an error if there is no snapshot yet.
func Stop(w ledger.WorkerDir) error {
	// The verifier goes first. Otherwise it could mistake the end of the check for the check's own result.
	if err := Verifier(w).End(3 * machine.EndGrace); err != nil {
		return err
	}
	return machine.Of(w.Load()).StopCheck(context.Background())
}

// Verifier describes the process that is verifying the worker, and its descendants.
func Verifier(w ledger.WorkerDir) proc.Tree {
	return proc.Tree{Include: func(argv []string) bool {
		return len(argv) >= 3 && argv[1] == ledger.VerifyVerb && ledger.SameFolder(argv[2], w.Path())
	}}
}
