package verify

import (
	"errors"
	"slices"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree"
)

// Work is a worker's worktree as it stands, committed or not.
type Work struct {
	// Tree differs from a verdict's Tree when that verdict is stale.
	Tree string
	// Changes are the worker's own, since its fork or its last landed snapshot.
	Changes        []worktree.Change
	Added, Removed int
}

// Peek looks at a worker's worktree. Like Diff and Stale it takes no lock,
// runs none of the project's commands and needs no write access.
func Peek(w *ledger.Worker) (Work, error) { return compare(w, (*worktree.Repo).Changes) }

// Diff is Peek with each file's patch.
func Diff(w *ledger.Worker) (Work, error) { return compare(w, (*worktree.Repo).Diff) }

func compare(w *ledger.Worker, how func(r *worktree.Repo, from, to string) ([]worktree.Change, error)) (work Work, err error) {
	err = look(w, func(view *worktree.Repo, now worktree.Snapshot) error {
		from := origin(w)
		if now.Head != from || w.Landing != nil || w.LastLanding() != nil {
			tip, err := Tip(view, w)
			if err != nil {
				tip = from // the work can be shown though its base is gone
			}
			if from, err = since(view, w, now.Head, tip); err != nil {
				return err
			}
		}
		work.Tree = now.Tree
		work.Changes, err = how(view, from, now.Tree)
		return err
	})
	for _, change := range work.Changes {
		work.Added += change.Added
		work.Removed += change.Removed
	}
	return work, err
}

// Stale reports whether the worktree now differs from the one that v is about.
// A pass does not go stale when the worktree is deleted: its snapshot is the work.
func Stale(w *ledger.Worker, v *ledger.Verdict) (stale bool, err error) {
	if w.Pruned() {
		return false, nil
	}
	err = look(w, func(_ *worktree.Repo, now worktree.Snapshot) error {
		stale = now.Tree != v.Tree
		return nil
	})
	return stale, err
}

func look(w *ledger.Worker, at func(view *worktree.Repo, now worktree.Snapshot) error) error {
	if err := HasWork(w); err != nil {
		return err
	}
	repo, err := worktree.Open(w.Ledger.Checkout)
	if err != nil {
		return err
	}
	return repo.ReadOnly(func(view *worktree.Repo) error {
		now, err := view.Capture(w.Worktree())
		if now, err = orLastSnapshot(w, now, err); err != nil {
			return err
		}
		return at(view, now)
	})
}

// orLastSnapshot lets the snapshot that was verified in this round stand in
// for a worktree that has been deleted since.
func orLastSnapshot(w *ledger.Worker, now worktree.Snapshot, err error) (worktree.Snapshot, error) {
	if !errors.Is(err, worktree.ErrMissing) {
		return now, err
	}
	if round := w.Current(); round != nil && round.Verdict != nil && round.Verdict.Result == ledger.Pass {
		return worktree.Snapshot{Commit: round.Verdict.Commit, Tree: round.Verdict.Tree, Head: round.Verdict.Commit}, nil
	}
	return now, errors.Join(err, errors.New("hint: \"wavedeck resume "+w.Name+"\" makes it again from its branch"))
}

// An Overlap is the paths that another worker has changed too.
type Overlap struct {
	With  string   `json:"with"`
	Paths []string `json:"paths"`
}

// Overlaps finds the workers that have changed the same paths, given their work
// by number. One that builds on another, as its dependant or on its branch,
// does not overlap it.
func Overlaps(workers []*ledger.Worker, work map[int]Work) map[int][]Overlap {
	byNumber := map[int]*ledger.Worker{}
	byPath := map[string][]*ledger.Worker{}
	for _, w := range workers {
		byNumber[w.Number] = w
		for _, change := range work[w.Number].Changes {
			byPath[change.Path] = append(byPath[change.Path], w)
		}
	}
	found := map[int][]Overlap{}
	for _, w := range workers {
		for _, change := range work[w.Number].Changes {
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
