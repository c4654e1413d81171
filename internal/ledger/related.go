package ledger

import (
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// WaveOf returns the wave of the given workers of one repository. It reads the others on which their next steps depend:
// their reviews, the work that they review, their rivals and their predecessors. One that cannot be found is left out.
func WaveOf(workers ...*Worker) *worker.Wave { return NewWatch().WaveOf(workers) }

// WaveOf is the function of that name, for workers that are watched.
func (w *Watch) WaveOf(workers []*Worker) *worker.Wave {
	r := relatives{watch: w, all: slices.Clone(workers), has: make(map[int]bool, len(workers))}
	for _, given := range workers {
		r.has[given.Number] = true
	}
	for i := 0; i < len(r.all); i++ {
		r.addThoseOf(r.all[i])
	}
	return worker.NewWave(FactsOf(r.all)...)
}

// Pair reads the worker's paired review, or the work that it reviews.
func (w *Worker) Pair() worker.Pair { return WaveOf(w).PairOf(&w.Facts) }

// Names lists the workers' names.
func Names(workers []*Worker) []string {
	names := make([]string, len(workers))
	for i, w := range workers {
		names[i] = w.Name
	}
	return names
}

// FactsOf lists the workers' facts.
func FactsOf(workers []*Worker) []*worker.Facts {
	facts := make([]*worker.Facts, len(workers))
	for i, w := range workers {
		facts[i] = &w.Facts
	}
	return facts
}

// Predecessors returns the numbers of the workers that this one is after. Of a group that has a winner, that is only the winner.
func (w *Worker) Predecessors() []int {
	return w.Record.Predecessors(func(number int) *worker.Facts {
		if other := w.Ledger.GetOrNil(number); other != nil {
			return &other.Facts
		}
		return nil
	})
}

// relatives collects the workers of a wave.
type relatives struct {
	watch  *Watch
	all    []*Worker
	has    map[int]bool
	byStem map[string][]WorkerDir // by the name without its last part, such as "-review" or "-2"
}

func (r *relatives) addThoseOf(w *Worker) {
	r.addNumber(w.Ledger, w.Spec.Subject)
	if w.Spec.Review && !w.Pruned() {
		r.addNamedAfter(w.Ledger, w.Name, w.Number)
	}
	if w.InGroup() && !w.Pruned() {
		r.addNamedAfter(w.Ledger, w.Spec.Group.Name, w.Spec.Group.First)
	}
	if w.ReservesScope() {
		for _, number := range w.Spec.After {
			r.addNumber(w.Ledger, number)
		}
	}
}

func (r *relatives) addNumber(l *Ledger, number int) {
	if number == 0 || r.has[number] {
		return
	}
	if dir, err := l.dirOf(number); err == nil {
		r.add(dir)
	}
}

// addNamedAfter adds the workers, from the given number on, whose names are the stem and one more part.
func (r *relatives) addNamedAfter(l *Ledger, stem string, from int) {
	if r.byStem == nil {
		r.byStem = map[string][]WorkerDir{}
		dirs, _ := r.watch.dirsOf(l, "")
		for _, dir := range dirs {
			if i := strings.LastIndexByte(dir.Name, '-'); i > 0 {
				r.byStem[dir.Name[:i]] = append(r.byStem[dir.Name[:i]], dir)
			}
		}
	}
	for _, dir := range r.byStem[stem] {
		if dir.Number >= from && !r.has[dir.Number] {
			r.add(dir)
		}
	}
}

func (r *relatives) add(dir WorkerDir) {
	r.has[dir.Number] = true
	r.all = append(r.all, r.watch.Load(dir))
}

// FindGroup reads the workers of the newest group with this name. It returns none if there is no such group, or if a
// newer worker has the name.
func (l *Ledger) FindGroup(name string) ([]*Worker, error) {
	dirs, err := l.WorkerDirs()
	var members []*Worker
	for _, dir := range dirs {
		if dir.Name == name {
			members = nil
		}
		if !strings.HasPrefix(dir.Name, name+"-") {
			continue
		}
		w := dir.Load()
		if w.Spec.Group.Name != name {
			continue
		}
		if len(members) > 0 && members[0].Spec.Group != w.Spec.Group {
			members = nil
		}
		members = append(members, w)
	}
	return members, err
}

// Rivals reads the other workers of the worker's group.
func (w *Worker) Rivals() ([]*Worker, error) {
	if !w.InGroup() {
		return nil, nil
	}
	dirs, err := w.Ledger.WorkerDirs()
	var rivals []*Worker
	for _, dir := range dirs {
		if dir.Number == w.Number || !strings.HasPrefix(dir.Name, w.Spec.Group.Name+"-") {
			continue
		}
		if other := dir.Load(); other.Spec.Group == w.Spec.Group {
			rivals = append(rivals, other)
		}
	}
	return rivals, err
}

// Peers returns the worker with its paired review, which it reads, and the given rivals.
func (w *Worker) Peers(rivals []*Worker) worker.Peers {
	peers := worker.Peers{Pair: worker.Pair{Work: &w.Facts}, Rivals: FactsOf(rivals)}
	if w.Spec.Review {
		peers.Review = w.Pair().Review
	}
	return peers
}
