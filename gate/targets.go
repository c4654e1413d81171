package gate

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// SplitNames splits each of values on commas and spaces.
func SplitNames(values []string) []string {
	return strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// Resolve reads the workers with these names or numbers. It refuses a worker that is unknown or named twice.
func Resolve(l *ledger.Ledger, names []string) ([]*ledger.Worker, error) {
	workers, err := l.FindAll(SplitNames(names))
	if err != nil {
		return nil, err
	}
	if len(workers) == 0 && len(names) > 0 {
		// An empty shell variable must not come to mean every worker.
		return nil, fmt.Errorf("%q names no worker", strings.Join(names, " "))
	}
	seen := map[int]bool{}
	for _, w := range workers {
		if seen[w.Number] {
			return nil, fmt.Errorf("worker %q is named twice", w.Name)
		}
		seen[w.Number] = true
	}
	return workers, nil
}

func (g *Gate) chooseTargets() error {
	workers, err := g.candidates()
	if err != nil {
		return err
	}
	except, err := Resolve(g.ledger, g.Except)
	if err != nil {
		return err
	}
	for _, w := range workers {
		if slices.ContainsFunc(except, func(e *ledger.Worker) bool { return e.Number == w.Number }) {
			continue
		}
		switch {
		case w.LoadErr != nil:
			return w.LoadErr
		case g.Caller != nil && g.Caller.ID() == w.ID():
			return fmt.Errorf("worker %q cannot wait for itself", w.Name)
		case w.State() == worker.Waiting:
			g.Notify.Warnf(`%s has not started, and a gate starts nothing; "wavedeck dispatch --ready" does`, w.Name)
		}
		g.targets = append(g.targets, w.WorkerDir)
	}
	return nil
}

// candidates returns the named workers or, with no names, the caller's workers that have started and are open.
func (g *Gate) candidates() ([]*ledger.Worker, error) {
	if len(g.Names) > 0 {
		names, groups, err := expandGroups(g.ledger, g.Names)
		if err != nil {
			return nil, err
		}
		g.groups = groups
		return Resolve(g.ledger, names)
	}
	open, err := g.watch.ListOpen(g.ledger)
	if err != nil {
		return nil, err
	}
	wave := g.watch.WaveOf(open)
	var started []*ledger.Worker
	for _, w := range open {
		if w.LoadErr != nil {
			g.Notify.WarnOf(w.LoadErr)
			continue
		}
		isActive := w.State() != worker.Waiting && (w.Spec.Subject == 0 || !wave.PairOf(&w.Facts).IsForOldRound())
		if isActive && w.ChildOf(g.Caller) {
			started = append(started, w)
		}
	}
	return started, nil
}

// Targets returns the workers that the gate waits for.
func (g *Gate) Targets() []*ledger.Worker {
	workers := make([]*ledger.Worker, len(g.targets))
	for i, dir := range g.targets {
		workers[i] = g.watch.Load(dir)
	}
	return workers
}

// Replace makes the gate wait for one worker in place of another.
func (g *Gate) Replace(old, with ledger.WorkerDir) {
	g.targets = slices.DeleteFunc(g.targets, func(dir ledger.WorkerDir) bool {
		return dir.Number == old.Number || dir.Number == with.Number
	})
	g.targets = append(g.targets, with)
}
