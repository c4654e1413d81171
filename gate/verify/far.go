package verify

// The checks of a far worker run on its machine, in a verifier of their own. That goes on when the link is cut, and keeps
// its result for whoever asks again. All the other steps run here.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// runFarChecks is runChecks for a far worker.
func (e *verifier) runFarChecks(ctx context.Context, run checkRun) (*failure, error) {
	var hooks worktree.Hooks
	if run.hooks != (machine.HookCalls{}) {
		copied, files, err := e.hooks.CopyTo(filepath.Join(e.scratch(), "hooks"))
		if err != nil {
			return nil, err
		}
		maps.Copy(files, run.scratchFiles)
		hooks, run.scratchFiles = copied, files
	}
	commit, err := e.commitToCheck(ctx, run)
	if err != nil {
		return nil, err
	}
	e.ranChecks = true
	checked, err := e.sendCheck(ctx, commit, machine.Check{
		Title: run.title, Tree: run.tree, Onto: e.onto, ScratchFiles: run.scratchFiles, Hooks: hooks, HookCalls: run.hooks,
		Checks: e.checks, Setup: e.settings.Setup, Teardown: e.settings.Teardown, Timeout: e.timeout,
	})
	if err != nil {
		return nil, err
	}
	e.addLeaks(checked.Leaks)
	if run.hooks.Message != "" {
		e.editedMessage = checked.Message
	}
	f := checked.Failure
	if f == nil || checked.Error != nil {
		e.verdict.Output = checked.Output
		return nil, checked.Error.Err()
	}
	return &failure{
		command: f.Command, ending: text.Escape(f.Ending), output: checked.Output, isSetup: f.IsSetup, timedOut: f.TimedOut,
		hook: text.Escape(f.Hook), patch: f.Patch,
	}, nil
}

// sendCheck has the machine run a check, whose tree is in commit. After a lost link, the same check joins the same run.
func (e *verifier) sendCheck(ctx context.Context, commit string, check machine.Check) (checked machine.Checked, err error) {
	id, settle, err := e.w.RetryID(fmt.Sprint(check, e.includedDigest, e.sandboxRules()))
	if err != nil {
		return checked, err
	}
	if err := machine.Prepare(ctx, e.repo, e.w, commit); err != nil {
		return checked, err
	}
	file, err := os.OpenFile(e.w.CheckLog(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return checked, err
	}
	defer file.Close()
	check.ID = id
	checked, err = machine.CheckCall.Transfer(ctx, e.w.Target(), check, nil, &cappedLog{file: file})
	if !errors.Is(err, link.ErrUnreachable) {
		settle()
	}
	return checked, err
}

// tearDownFar is TearDown for a far worker.
func tearDownFar(ctx context.Context, w *ledger.Worker) error {
	e, err := newVerifier(ctx, w, Options{})
	if err != nil {
		return err
	}
	checked, err := e.sendCheck(ctx, w.Fork, machine.Check{Title: "teardown"})
	return errors.Join(err, checked.Error.Err())
}

// sentAction, in place of a round, tells Serve to run a check that another machine has sent. Its ID follows.
const sentAction = "sent"

// RunSent runs a check for another machine, or joins its run, or returns its kept result. It copies the log to out.
func RunSent(ctx context.Context, dir ledger.WorkerDir, check machine.Check, out io.Writer) (checked machine.Checked, err error) {
	sent := ledger.SentCheck[machine.Check, machine.Checked]{Dir: dir, ID: check.ID}
	if !sent.IsLatest() {
		// Any check that still runs has been given up.
		if err := errors.Join(Stop(dir), sent.Begin(check)); err != nil {
			return checked, err
		}
	}
	if sent.Result() == nil {
		if _, err := startVerifier(dir, sentAction, check.ID); err != nil {
			return checked, err
		}
	}
	ended := make(chan error, 1)
	go func() { ended <- dir.AwaitVerification(ctx) }()
	if err := followLog(dir.CheckLog(), out, ended); err != nil {
		return checked, err
	}
	if result := sent.Result(); result != nil {
		return *result, nil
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
	sent := ledger.SentCheck[machine.Check, machine.Checked]{Dir: dir, ID: id}
	check, err := sent.Request()
	if err != nil || sent.Result() != nil {
		return err
	}
	checked, err := runSentCheck(ctx, dir.Load(), check)
	if ctx.Err() != nil {
		err = errStopped
	}
	checked.Error = link.FailureOf(err)
	return sent.End(checked)
}

func runSentCheck(ctx context.Context, w *ledger.Worker, check machine.Check) (checked machine.Checked, err error) {
	if check.Tree == "" {
		return checked, TearDown(ctx, w)
	}
	e := &verifier{w: w, checks: check.Checks, timeout: check.Timeout, onto: check.Onto}
	e.hooks = check.Hooks
	e.settings.Setup, e.settings.Teardown = check.Setup, check.Teardown
	if e.repo, err = worktree.Open(ctx, w.Ledger.Checkout); err != nil {
		return checked, err
	}
	if e.included, err = e.repo.Included(ctx, w.Worktree()); err != nil {
		return checked, err
	}
	f, err := e.runChecks(ctx, checkRun{tree: check.Tree, title: check.Title, scratchFiles: check.ScratchFiles, hooks: check.HookCalls})
	checked.Leaks, checked.Output, checked.Message = e.leaks, e.verdict.Output, e.editedMessage
	if f != nil {
		checked.Output = f.output
		checked.Failure = &machine.FailedCommand{
			Command: f.command, Ending: f.ending, IsSetup: f.isSetup, TimedOut: f.timedOut, Hook: f.hook, Patch: f.patch,
		}
	}
	return checked, err
}
