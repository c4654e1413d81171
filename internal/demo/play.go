package demo

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/wave"
)

// Banner tells a person at the demo's dashboard what to try.
const Banner = "Demo: scripted agents. Reply to auth (r), let search go on (i, then y), land cart (L). tax's false done is caught."

const patience = 2 * time.Minute

func (s *Env) dispatch(ctx context.Context) ([]*ledger.Worker, error) {
	return s.Deck.Dispatch(ctx, panes.DispatchOptions{Input: briefs.Input{Paths: []string{filepath.Join(s.dir, "briefs")}}, Wait: patience})
}

// Host starts the wave and shows it. The person deals with all but the false done, which a coordinator in the
// background has reworked and lands.
func (s *Env) Host(ctx context.Context, show func(context.Context) error) error {
	if _, err := s.dispatch(ctx); err != nil {
		return err
	}
	var coordinator sync.WaitGroup
	defer coordinator.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	coordinator.Go(func() {
		// The person may stop it or talk to it, and then it is theirs.
		answer, _ := wave.Gate(ctx, s.Deck, gate.Query{Names: []string{"tax"}, Conditions: gate.Conditions{Rework: true, Stall: patience}}, patience)
		if answer.Outcome == gate.Released {
			_, _ = s.Deck.Land(ctx, []*ledger.Worker{answer.Target}, land.Options{})
		}
	})
	return show(ctx)
}

// Play runs the wave to its end as a coordinator would, and tells each step with the command that takes it. It
// returns the workers as they end.
func (s *Env) Play(ctx context.Context, out io.Writer) ([]*ledger.Worker, error) {
	say := func(format string, args ...any) { fmt.Fprintf(out, format+"\n", args...) }
	s.Deck.Warn = func(line string) { say("%s", line) }
	say("Four scripted agents, with no model, work on a scratch repository. All else is real.\n\n$ wavedeck dispatch briefs/")
	workers, err := s.dispatch(ctx)
	if err != nil {
		return workers, err
	}
	for _, w := range workers {
		say("%-6s %s on %s: %s", w.Name, w.Delivery(), w.Branch, w.Spec.Title)
	}
	for open := gate.Names(workers); len(open) > 0 && err == nil; {
		say("\n$ wavedeck gate --any %s --rework --stall 1s", strings.Join(open, ","))
		var answer gate.Result
		if answer, err = wave.Gate(ctx, s.Deck, gate.Query{Names: open, Conditions: gate.Conditions{Rework: true, Stall: time.Second}}, patience); err != nil {
			break
		}
		if err = s.answer(ctx, answer, say); answer.Outcome == gate.Released {
			open = slices.DeleteFunc(open, func(name string) bool { return name == answer.Target.Name })
		}
	}
	return panes.Reload(workers), err
}

func (s *Env) answer(ctx context.Context, answer gate.Result, say func(string, ...any)) error {
	switch w := answer.Target; answer.Outcome {
	case gate.Released:
		say("released: %s is verified%s\n\n$ wavedeck land %[1]s", w.Name, gate.QuotedNote(w.Report()))
		landed, err := s.Deck.Land(ctx, []*ledger.Worker{w}, land.Options{})
		if err == nil {
			say("%s: landed on main as %.12s", w.Name, landed[0].LastLanding().Commit)
		}
		return err
	case gate.Blocked:
		const reply = "Use the existing token store."
		say("blocked: %v\n\n$ wavedeck resume %s %q", answer.Err(), w.Name, reply)
		w, err := s.Deck.Resume(ctx, w, panes.ResumeOptions{Body: reply})
		say("%s: round %d, %s", w.Name, w.RoundNumber(), w.Delivery())
		return err
	case gate.Stalled:
		say("stalled: %v\n\n$ wavedeck attach %s    # wavedeck answers no dialog; here the demo plays the person, who presses y", answer.Err(), w.Name)
		return approve(ctx, w)
	}
	return answer.Err()
}

// approve presses y in the worker's pane, and waits for the dialog to close.
func approve(ctx context.Context, w *ledger.Worker) error {
	tile, err := host.Address(w.WorkerDir).Watch(120, 40)
	if err != nil {
		return err
	}
	defer tile.Close()
	watch := ledger.NewWatch()
	defer watch.Close()
	for err = tile.Input([]byte("y")); err == nil && watch.Load(w.WorkerDir).State() == ledger.Stalled; {
		err = watch.Wait(ctx)
	}
	return err
}
