// Package verify turns a worker's claim into a verdict on one snapshot.
//
// It never believes a report's note. It changes a worker's files only to add what a pre-commit hook has rewritten, and never
// its index or branch. The steps run in a detached
// process, the verifier. Killing the caller neither stops nor repeats them, and a second caller joins the same
// verification. Whatever could not be established is inconclusive, never a pass.
package verify

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

// Options adjust one verification.
type Options struct {
	// Check replaces the brief's checks.
	Check []string
	// Again runs the checks even if a verdict on the same work is kept.
	Again bool
	// Recheck runs them if the kept verdict is that they failed. It is for a caller that would send the work back.
	Recheck bool
	// SkipHooks names the git hooks that are not to run.
	SkipHooks []string
	// Ahead, if set, is closed when the landing before this one has moved the base, or will not. The snapshot is taken at
	// once, and the other steps wait for that.
	Ahead <-chan struct{}
}

// maxStarts limits how many verifiers one call starts. It needs a second only if another caller's result has replaced
// its own before it could read it.
const maxStarts = 3

// Run verifies the worker as it is now, or joins the verification that is under way. The verdict is stored in the
// worker's record too. A verdict that is not a pass is not an error: see Err. Cancelling ctx ends only the wait. The
// checks write to w.CheckLog() as they go.
func Run(ctx context.Context, w *ledger.Worker, o Options) (*worker.Verdict, error) {
	if err := checkRequest(w, o); err != nil {
		return nil, err
	}
	args := []string{strconv.Itoa(w.RoundNumber()), strconv.FormatBool(o.Again), strconv.FormatBool(o.Recheck), strings.Join(o.SkipHooks, " ")}
	for starts := 0; starts < maxStarts; {
		before := w.LastVerification().EndedAt
		started, err := startVerifier(w.WorkerDir, o.Ahead, append(args, o.Check...)...)
		if err != nil {
			return nil, err
		}
		if err := w.AwaitVerification(ctx); err != nil {
			return nil, err
		}
		last := w.LastVerification()
		ended := !last.EndedAt.Equal(before)
		answered := ended && slices.Equal(last.Check, o.Check) && mayStandIn(last, o)
		switch {
		case answered && last.Failure != nil:
			return nil, last.Failure.Err()
		case answered && last.Verdict != nil && (started || last.Verdict.Report == w.FinalID()):
			return last.Verdict, nil
		case started && !ended:
			return nil, apperr.Errorf("verifying %q was cut short: it was killed, or the disk is full", w.Name).
				WithHint("try again; the output so far is in %s", w.CheckLog())
		case started:
			starts++
		}
	}
	return nil, apperr.Errorf("other callers keep verifying %q with other checks", w.Name).WithHint("try again")
}

// mayStandIn reports whether a verification ran each hook that o asks for, and was not stopped by another.
func mayStandIn(last ledger.Verification, o Options) bool {
	if slices.Equal(last.SkipHooks, o.SkipHooks) {
		return true
	}
	return len(last.SkipHooks) == 0 && last.Verdict != nil && last.Verdict.Result == worker.Pass
}

func checkRequest(w *ledger.Worker, o Options) error {
	for _, check := range o.Check {
		// A verdict stores its checks as JSON, which would change such a command.
		if !utf8.ValidString(check) {
			return apperr.Errorf("the check %q is not UTF-8", check).WithKind(apperr.Usage).
				WithHint("put the command in a script, or write the byte with printf")
		}
	}
	if err := changes.RequireWorktree(w); err != nil {
		return err
	}
	if len(w.Rounds) == 0 {
		return apperr.Errorf("worker %q has not had its brief yet", w.Name).
			WithHint(`wait with "wavedeck gate %s"`, w.Name)
	}
	return nil
}

// startVerifier starts a verifier unless one runs. It holds the worker's verify lock until it has published its result.
func startVerifier(w ledger.WorkerDir, ahead <-chan struct{}, args ...string) (started bool, err error) {
	bin, err := w.Ledger.Bin()
	if err != nil {
		return false, err
	}
	lock, err := w.TryVerify()
	if errors.Is(err, ledger.ErrLocked) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer lock.Unlock()
	turn, err := turnPipe(ahead)
	if err != nil {
		return false, err
	}
	defer turn.Close()
	return true, proc.Detached{
		Argv: append([]string{bin, ledger.VerifyVerb, w.Path()}, args...), Dir: w.Path(),
		Env: proc.CleanEnv(os.Environ()), Stdin: turn, Files: lock.ShareWithChild(),
	}.Start()
}

// errStopped is the outcome of a verifier that got SIGTERM.
var errStopped = errors.New("verifying was stopped before it finished")

// Serve is the verifier. It has inherited the worker's verify lock. Its arguments are the worker's folder, the round
// that the caller saw, Options.Again, Options.Recheck, Options.SkipHooks and Options.Check.
func Serve(ctx context.Context, args []string, draft Drafter) error {
	const fixed = 5
	if len(args) < fixed && (len(args) != 3 || args[1] != sentAction) {
		return apperr.Errorf("%s is for wavedeck's own use", ledger.VerifyVerb).WithHint(`run "wavedeck verify NAME"`)
	}
	proc.RestoreEnv()
	lock := ledger.Inherited()
	defer lock.Unlock()
	ctx, stopListening := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer stopListening()
	dir, err := ledger.WorkerDirAt(args[0])
	if err != nil {
		return err
	}
	ctx, stopWatching := dir.WatchForLoss().Until(ctx, time.Second) // its paths may soon be another worker's
	defer stopWatching()
	if args[1] == sentAction {
		return serveSent(ctx, dir, args[2])
	}
	round, err := strconv.Atoi(args[1])
	if err != nil {
		return err
	}
	o := Options{Again: args[2] == "true", Recheck: args[3] == "true", SkipHooks: strings.Fields(args[4]), Check: args[fixed:]}
	end := ledger.Verification{Check: o.Check, SkipHooks: o.SkipHooks}
	if end.Verdict, err = verifyAndRecord(ctx, dir, round, o, draft); err != nil {
		if ctx.Err() != nil {
			err = errStopped
		}
		end.Verdict, end.Failure = nil, link.FailureOf(err)
	}
	return dir.EndVerification(end)
}

func verifyAndRecord(ctx context.Context, dir ledger.WorkerDir, askedRound int, o Options, draft Drafter) (*worker.Verdict, error) {
	ctx, endReaders := worktree.KeepReaders(ctx)
	defer endReaders()
	w := awaitEndOfTurn(ctx, dir)
	if err := changes.RequireWorktree(w); err != nil {
		return nil, err
	}
	// Of two gates on one report, the slower may ask after the other has sent the work back.
	roundIsOver := askedRound >= 1 && askedRound <= len(w.Rounds) && askedRound < w.RoundNumber()
	if roundIsOver && w.Rounds[askedRound-1].Verdict != nil {
		return w.Rounds[askedRound-1].Verdict, nil
	}
	v, err := verifySnapshot(ctx, w, o, draft)
	if err != nil {
		return nil, err
	}
	return v, record(ctx, w, v, o)
}

// record stores a verdict in the worker's current round.
func record(ctx context.Context, w *ledger.Worker, v *worker.Verdict, o Options) error {
	v.Report, v.At, v.Check = w.FinalID(), time.Now(), o.Check
	_, err := w.Update(context.WithoutCancel(ctx), func(e ledger.Edit) error {
		round := &e.Rounds[len(w.Rounds)-1]
		if old := round.Verdict; old != nil && !o.Again && sameVerdict(old, v) {
			v.At = old.At
			return ledger.ErrUnchanged
		}
		round.Verdict = v
		// An acceptance is of one snapshot, and of work that has not failed.
		awaitsLanding := round.Accepted != nil && round.Landed == nil
		if awaitsLanding && (v.Result == worker.Fail && !round.Accepted.Overrules(v) || v.Tree != round.Accepted.Tree) {
			round.Accepted = nil
		}
		return nil
	})
	return err
}

func sameVerdict(a, b *worker.Verdict) bool {
	return a.Key == b.Key && a.Report == b.Report && a.Commit == b.Commit && a.Problem() == b.Problem()
}

// awaitEndOfTurn gives an agent that has reported a moment to end its turn, in which it may still be writing.
func awaitEndOfTurn(ctx context.Context, dir ledger.WorkerDir) *ledger.Worker {
	w := dir.Load()
	final := w.Final()
	if final == nil {
		return w
	}
	grace := 5 * time.Second
	if !w.Spec.Can().ShowTurns {
		grace = time.Second
	}
	ctx, cancel := context.WithTimeout(ctx, min(grace, time.Until(final.At.Add(grace))))
	defer cancel()
	watch := ledger.NewWatch()
	defer watch.Close()
	for {
		w = watch.Load(dir)
		isBusy := w.Live && w.Launch != nil && w.Launch.Activity == worker.Busy
		if !isBusy || watch.Wait(ctx) != nil {
			return dir.Load()
		}
	}
}
