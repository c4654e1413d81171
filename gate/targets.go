package gate

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/wavedeck/wavedeck/gate/reviews"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// SplitNames splits each of values on commas and spaces.
func SplitNames(values []string) []string {
	return strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// Resolve reads the workers with these names or numbers, and refuses one that is unknown or named twice.
func Resolve(l *ledger.Ledger, names []string) ([]*ledger.Worker, error) {
	workers, err := l.FindAll(SplitNames(names))
	if err == nil && len(workers) == 0 && len(names) > 0 {
		// An empty shell variable must not come to mean every worker.
		err = fmt.Errorf("%q names no worker", strings.Join(names, " "))
	}
	seen := map[int]bool{}
	for _, w := range workers {
		if seen[w.Number] {
			return nil, fmt.Errorf("worker %q is named twice", w.Name)
		}
		seen[w.Number] = true
	}
	return workers, err
}

func (g *Gate) chooseTargets() error {
	workers, err := Resolve(g.ledger, g.Names)
	if err != nil {
		return err
	}
	if len(g.Names) == 0 {
		if workers, err = g.watch.ListOpen(g.ledger); err != nil {
			return err
		}
		get := NewLookup(g.ledger, workers)
		workers = slices.DeleteFunc(workers, func(w *ledger.Worker) bool {
			if w.LoadErr != nil {
				g.Warn("warning: " + apperr.Text(w.LoadErr))
			}
			return w.LoadErr != nil || !w.ChildOf(g.Caller) || w.State() == ledger.Waiting || reviews.IsForOldRound(w, get(w.Spec.Subject))
		})
	}
	except, err := Resolve(g.ledger, g.Except)
	if err != nil {
		return err
	}
	for _, w := range workers {
		switch {
		case slices.ContainsFunc(except, func(e *ledger.Worker) bool { return e.Number == w.Number }):
			continue
		case w.LoadErr != nil:
			return w.LoadErr
		case g.Caller != nil && g.Caller.ID() == w.ID():
			return fmt.Errorf("worker %q cannot wait for itself", w.Name)
		case w.State() == ledger.Waiting:
			g.Warn(fmt.Sprintf("warning: %s has not started, and a gate starts nothing; \"wavedeck dispatch --ready\" does", w.Name))
		}
		g.targets = append(g.targets, w.WorkerDir)
	}
	return nil
}

// Replace makes the gate wait for one worker in place of another.
func (g *Gate) Replace(old, with ledger.WorkerDir) {
	g.targets = slices.DeleteFunc(g.targets, func(r ledger.WorkerDir) bool { return r.Number == old.Number || r.Number == with.Number })
	g.targets = append(g.targets, with)
}
