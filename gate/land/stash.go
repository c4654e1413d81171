package land

import (
	"context"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
)

func warnOfForgottenStash(w *ledger.Worker, v *worker.Verdict, o Options) {
	if len(v.Stashed) > 0 {
		o.Notify.Warnf("worker %q has stashed work that will not land: %s", w.Name, strings.Join(v.Stashed, ", "))
	}
}

// rescueStashes runs before a worker's pins are deleted. Work that is discarded may never have been verified, so the
// entries that it has taken are put back here.
func (p *pruner) rescueStashes(ctx context.Context, w *ledger.Worker, found removable) error {
	if p.Discard && found.Tree != "" && !found.Gone {
		if _, err := changes.ExamineStash(ctx, p.repo, w, changes.StartCommit(w), found.Tree); err != nil {
			return err
		}
	}
	return p.repo.KeepDroppedStashes(ctx, w.SnapshotRefs())
}
