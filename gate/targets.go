package gate

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/wavedeck/wavedeck/gate/decide"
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

// expandGroups replaces the name of each best-of group by the names of its workers. It returns those groups too.
func expandGroups(l *ledger.Ledger, names []string) (expanded []string, groups []worker.Group, err error) {
	if len(SplitNames(names)) == 0 {
		return names, nil, nil
	}
	dirs, err := l.WorkerDirs()
	if err != nil {
		return nil, nil, err
	}
	for _, name := range SplitNames(names) {
		var members []*ledger.Worker
		if slices.ContainsFunc(dirs, func(dir ledger.WorkerDir) bool { return dir.Name == name+"-1" }) {
			if members, err = l.FindGroup(name); err != nil {
				return nil, nil, err
			}
		}
		if len(members) == 0 {
			expanded = append(expanded, name)
			continue
		}
		expanded, groups = append(expanded, ledger.Names(members)...), append(groups, members[0].Spec.Group)
	}
	return expanded, groups, nil
}

// onePerGroup keeps, of each group that the gate was given by name, the finding that stands for the group.
func (g *Gate) onePerGroup(all []finding) (kept []finding) {
	indexOf := map[worker.Group]int{}
	for _, found := range all {
		group := found.worker.Spec.Group
		i, isSeen := indexOf[group]
		switch {
		case !slices.Contains(g.groups, group):
			kept = append(kept, found)
		case !isSeen:
			indexOf[group] = len(kept)
			kept = append(kept, found)
		case found.rank() < kept[i].rank() || (found.rank() == kept[i].rank() && worker.Earliest(found.At, kept[i].At).Equal(found.At)):
			kept[i] = found
		}
	}
	return kept
}

// rank orders the findings of a group. One worker that fails ends no wait while a rival may yet succeed.
func (f finding) rank() int {
	switch {
	case f.Outcome == decide.Released && f.worker.Accepted():
		return 0
	case f.Outcome == decide.Released:
		return 1
	case f.job != nil:
		return 2
	case f.Outcome == "":
		return 3
	}
	return 4
}
