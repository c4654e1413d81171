// Package verify turns a worker's claim into a verdict on one snapshot.
//
// It never reads a report's note, and never changes a worker's files, index or
// branch. The steps run in a detached process: a caller that is killed neither
// stops nor repeats them, and a second caller joins the same run. Whatever
// could not be established is inconclusive, never a pass.
package verify

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree"
)

// Verb is the hidden command whose arguments go to Serve.
const Verb = "_verify"

// Options adjust one verification.
type Options struct {
	// Check stands in for the brief's checks.
	Check []string
	// Again runs the checks even if a verdict on the same work is kept.
	Again bool
}

// Run verifies the worker as it stands, or joins the run that is under way, and
// returns the verdict, which is in the worker's record too. A verdict that is
// no pass is not an error: see Err. Cancelling ctx ends only the wait. The
// checks write to w.CheckLog() as they go.
func Run(ctx context.Context, w *ledger.Worker, o Options) (*ledger.Verdict, error) {
	if err := changes.RequireWorktree(w); err != nil {
		return nil, err
	}
	if len(w.Rounds) == 0 {
		return nil, apperr.Errorf("worker %q has not had its brief yet", w.Name).
			WithHint(`wait with "wavedeck gate %s"`, w.Name)
	}
	for {
		before := w.LastVerification().EndedAt
		wait, ours, err := startOrJoin(ctx, w, o)
		if err != nil {
			return nil, err
		}
		ended := make(chan error, 1)
		go func() { ended <- wait() }()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case err = <-ended:
		}
		last := w.LastVerification()
		answered := !last.EndedAt.Equal(before) && slices.Equal(last.Check, o.Check)
		switch {
		case answered && last.Failure != "":
			return nil, &apperr.Error{Kind: last.Kind, Err: remoteError(last), Hint: last.Hint}
		case answered && (ours || last.Verdict.Report == w.FinalID()):
			return last.Verdict, nil
		case err != nil:
			return nil, apperr.Errorf("verifying %q was cut short: %w", w.Name, err).
				WithHint("try again; its output is in %s", w.CheckLog())
		}
	}
}

// startOrJoin returns a function that waits for the end of a run.
func startOrJoin(ctx context.Context, w *ledger.Worker, o Options) (wait func() error, ours bool, err error) {
	bin, err := w.Ledger.Bin()
	if err != nil {
		return nil, false, err
	}
	lock, err := w.TryVerify()
	if errors.Is(err, ledger.ErrLocked) {
		return func() error { return w.AwaitVerification(ctx) }, false, nil
	} else if err != nil {
		return nil, false, err
	}
	defer lock.Unlock()
	cmd := exec.Command(bin, append([]string{Verb, w.Path(), strconv.Itoa(w.RoundNumber()), strconv.FormatBool(o.Again)}, o.Check...)...)
	cmd.Dir = w.Path()
	cmd.Env = slices.DeleteFunc(worktree.CleanEnv(os.Environ()), marksCaller)
	cmd.ExtraFiles = lock.ShareWithChild()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Wait, true, cmd.Start()
}

// marksCaller reports a variable by which a check would pass for the worker
// that asked for it, and could report in its name.
func marksCaller(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains([]string{"WAVEDECK_WORKER", "WAVEDECK_REPORTS", "WAVEDECK_BRIEF", "WAVEDECK_PORT", "WAVEDECK_RUN", tokenName}, name)
}

// Serve is the detached process. It has inherited the worker's verify lock.
// sweep must end every other process that has the given entry in its
// environment, with all its descendants.
func Serve(ctx context.Context, args []string, sweep func(entry string) error) error {
	const fixed = 3
	if len(args) < fixed {
		return apperr.Errorf("%s is for wavedeck's own use", Verb).WithHint(`run "wavedeck verify NAME"`)
	}
	lock := ledger.Inherited()
	defer lock.Unlock()
	ref, err := ledger.WorkerDirAt(args[0])
	if err != nil {
		return err
	}
	round, err := strconv.Atoi(args[1])
	if err != nil {
		return err
	}
	o := Options{Again: args[2] == "true", Check: args[fixed:]}
	end := ledger.Verification{Check: o.Check}
	if end.Verdict, err = serve(ctx, ref, round, o, sweep); err != nil {
		end.Verdict, end.Failure, end.NoGit = nil, err.Error(), errors.Is(err, worktree.ErrGit)
		end.Kind, end.Hint = apperr.KindOf(err), strings.Join(apperr.Hints(err), "; ")
		end.Errno, _ = errors.AsType[syscall.Errno](err)
	}
	return ref.EndVerification(end)
}

func serve(ctx context.Context, ref ledger.WorkerDir, askedRound int, o Options, sweep func(string) error) (*ledger.Verdict, error) {
	w := awaitTurn(ref)
	if err := changes.RequireWorktree(w); err != nil {
		return nil, err
	}
	// Of two gates on one report, the slower may ask after the other has sent the work back.
	if askedRound >= 1 && askedRound <= len(w.Rounds) && askedRound < w.RoundNumber() && w.Rounds[askedRound-1].Verdict != nil {
		return w.Rounds[askedRound-1].Verdict, nil
	}
	v, err := verifySnapshot(ctx, w, o, sweep)
	if err != nil {
		return nil, err
	}
	v.Report, v.At, v.Check = w.FinalID(), time.Now(), o.Check
	_, err = ref.Update(ctx, func(e ledger.Edit) error {
		round := &e.Rounds[len(w.Rounds)-1]
		if old := round.Verdict; old != nil && old.Key == v.Key && old.Report == v.Report && old.Commit == v.Commit && !o.Again {
			v.At = old.At
			return ledger.ErrUnchanged
		}
		// An acceptance is of one snapshot, and of work that passes.
		if round.Verdict = v; round.Accepted != nil && round.Landed == nil && (v.Result == ledger.Fail || v.Tree != round.Accepted.Tree) {
			round.Accepted = nil
		}
		return nil
	})
	return v, err
}

// awaitTurn gives an agent that has reported a moment to end its turn, in
// which it may still be writing.
func awaitTurn(ref ledger.WorkerDir) *ledger.Worker {
	w := ref.Load()
	final, grace := w.Final(), 5*time.Second
	if final == nil {
		return w
	}
	if w.Spec.Plain() {
		grace = time.Second
	}
	ctx, cancel := context.WithTimeout(context.Background(), min(grace, time.Until(final.At.Add(grace))))
	defer cancel()
	watch := ledger.NewWatch()
	defer watch.Close()
	for {
		if w = watch.Load(ref); !w.Live || w.Launch == nil || w.Launch.Activity != ledger.Busy || watch.Wait(ctx) != nil {
			return ref.Load()
		}
	}
}
