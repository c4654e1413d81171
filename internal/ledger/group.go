package ledger

import (
	"strings"

	"github.com/wavedeck/wavedeck/internal/worker"
)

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
