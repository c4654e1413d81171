package changes

import (
	"slices"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// An Overlap is the paths that another worker has changed too.
type Overlap struct {
	With  string   `json:"with"`
	Paths []string `json:"paths"`
}

// Overlaps finds the workers that have changed the same paths, given their work
// by number. One that builds on another, as its dependant or on its branch,
// does not overlap it.
func Overlaps(workers []*ledger.Worker, work map[int]Changes) map[int][]Overlap {
	byNumber := map[int]*ledger.Worker{}
	byPath := map[string][]*ledger.Worker{}
	for _, w := range workers {
		byNumber[w.Number] = w
		for _, change := range work[w.Number].Files {
			byPath[change.Path] = append(byPath[change.Path], w)
		}
	}
	found := map[int][]Overlap{}
	for _, w := range workers {
		for _, change := range work[w.Number].Files {
			for _, other := range byPath[change.Path] {
				if other == w || buildsOn(w, other, byNumber) || buildsOn(other, w, byNumber) {
					continue
				}
				i := slices.IndexFunc(found[w.Number], func(o Overlap) bool { return o.With == other.Name })
				if i < 0 {
					i = len(found[w.Number])
					found[w.Number] = append(found[w.Number], Overlap{With: other.Name})
				}
				found[w.Number][i].Paths = append(found[w.Number][i].Paths, change.Path)
			}
		}
	}
	return found
}

func buildsOn(w, other *ledger.Worker, byNumber map[int]*ledger.Worker) bool {
	if other.Branch != "" && w.Spec.BaseBranch == other.Branch {
		return true
	}
	queue := slices.Clone(w.Spec.After)
	for i := 0; i < len(queue); i++ {
		if before := byNumber[queue[i]]; before != nil {
			for _, number := range before.Spec.After {
				if !slices.Contains(queue, number) {
					queue = append(queue, number)
				}
			}
		}
	}
	return slices.Contains(queue, other.Number)
}
