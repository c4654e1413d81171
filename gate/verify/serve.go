package verify

import (
	"context"
	"errors"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
)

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
