package run

import (
	"context"
	"sync"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/settings"
)

// keepSettings has the run, its hosts and its checks use the last settings that were whole, right and approved.
func (r *run) keepSettings(ctx context.Context) (stop func()) {
	plain := r.App
	keeper := &settings.Keeper{
		Ledger: r.Ledger, Check: briefs.CheckSettings,
		ApproveOwn: func() { _, _ = plain.Settings() }, // the keeper meets any error itself
	}
	r.App = r.With(r.Notify, r.Ask)
	r.StaysUp = true
	look := func() {
		isChanged, problem := keeper.Look()
		if isChanged {
			r.settingsChanges.Add(1)
		}
		if isChanged && problem == nil {
			r.Notify.Progressf("the changed settings are in force")
		}
		r.troubles.tell(r.Notify, "settings", problem)
	}
	look()
	ctx, cancel := context.WithCancel(ctx)
	var looking sync.WaitGroup
	looking.Go(func() { every(ctx, settings.LookEvery, look) })
	return func() {
		cancel()
		looking.Wait()
		keeper.Close()
	}
}
