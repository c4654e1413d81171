package app

import (
	"context"
	"slices"

	"github.com/wavedeck/wavedeck/cmd/migrate"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// A Filter narrows a list of workers.
type Filter struct {
	Open    bool // only those that are not accepted, landed or stopped
	Blocked bool // only those that are blocked or stalled, or whose pull request was closed
}

// List reads the workers that are not pruned.
func (a *App) List(f Filter) ([]*ledger.Worker, error) { return list(a.Ledger, f) }

// ListAllRepos is List for each repository in the state home. It warns of a repository whose state cannot be opened.
func (s Session) ListAllRepos(ctx context.Context, f Filter) ([][]*ledger.Worker, error) {
	home, err := ledger.Home()
	if err != nil {
		return nil, err
	}
	ledgers, err := ledger.All(home)
	s.Notify.WarnOf(err)
	lists := make([][]*ledger.Worker, len(ledgers))
	for i, l := range ledgers {
		s.Notify.WarnOf(migrate.IfIdle(ctx, l)) // if it is not migrated, it can still be read
		machine.StartLinks(l)
		if lists[i], err = list(l, f); err != nil {
			return nil, err
		}
	}
	return lists, nil
}

func list(l *ledger.Ledger, f Filter) ([]*ledger.Worker, error) {
	read := l.ListUnpruned
	if f.Open {
		read = l.ListOpen
	}
	workers, err := read()
	return slices.DeleteFunc(workers, func(w *ledger.Worker) bool { return f.Blocked && !w.NeedsPerson() }), err
}

// ObserveLandings returns the workers as their repositories show them: a worker whose landing the user has undone is
// accepted, not landed. Call it before a worker's state is shown. If git fails, it warns and trusts the records.
func (s Session) ObserveLandings(ctx context.Context, workers []*ledger.Worker) []*ledger.Worker {
	observed, err := changes.ObserveLandings(ctx, workers)
	s.Notify.WarnOf(err)
	return observed
}
