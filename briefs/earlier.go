package briefs

import (
	"slices"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// GoalKeys returns the keys under which the ledger has the pruned workers that may have done the drafts, or the tasks
// that they depend on.
func GoalKeys(drafts []*Draft) (keys []string) {
	p := newPreflight(RepoState{})
	p.readDefaults()
	add := func(d *Draft) { keys = append(keys, worker.GoalKey(d.goal), worker.GoalKey(p.resolve(d).Goal)) }
	for _, d := range drafts {
		add(d)
		for _, n := range d.needs {
			if n.task != nil {
				add(n.task)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}

// Inputs lists the files that the brief names as its sources.
func (b *Brief) Inputs() (paths []string) {
	for _, source := range slices.Concat(b.Spec, b.Reference, b.Evidence) {
		paths = append(paths, source.Path)
	}
	return paths
}

// recognise lets each brief of a run stand for the worker that has done it or is doing it, whatever the brief is called now.
// It comes after the briefs have adopted the workers that have their names.
func (p *preflight) recognise() {
	p.Adopted = map[string]bool{}
	byGoal := map[string][]*Existing{}
	for i, w := range p.Workers {
		if isUnclaimed := w.Adopt && !w.Pruned && p.byName[w.Name] == nil; isUnclaimed && !w.Stopped && !w.IsReview {
			byGoal[w.GoalKey] = append(byGoal[w.GoalKey], &p.Workers[i])
		}
	}
	for i, w := range p.finished {
		byGoal[w.GoalKey] = append(byGoal[w.GoalKey], &p.finished[i])
	}
	for _, e := range p.wave {
		key := worker.GoalKey(e.Goal)
		i := slices.IndexFunc(byGoal[key], e.isWorkOf)
		if !e.Adopted && i >= 0 {
			w := byGoal[key][i]
			e.Adopted, e.StandsFor = true, w.Number
			if !w.Pruned {
				byGoal[key] = slices.Delete(byGoal[key], i, i+1)
			}
		}
		p.Adopted[e.File] = e.Adopted
	}
}

// isWorkOf reports whether a worker with the brief's goal was given this brief. Under another name, the rest must agree
// too, since one goal can serve several folders or branches.
func (e *entry) isWorkOf(w *Existing) bool {
	hasSameCommand := slices.Equal(w.Command, e.Command)
	if w.Name == e.Name {
		return e.Goal != "" || hasSameCommand
	}
	hasSamePlace := w.Dir == e.Dir && (e.Base == "" || e.Base == w.Base) && slices.Equal(w.Owns, e.Owns)
	mayBeRenamed := e.draft.isFile && e.values["name"].level != fromFlag
	return mayBeRenamed && hasSamePlace && w.Kind == e.Kind && slices.Equal(w.Inputs, e.Inputs()) &&
		(hasSameCommand || (e.Goal != "" && len(e.Command) == 0))
}
