package app

// What a person is asked and told about the git config, the hooks and the stash, which all worktrees share.

import (
	"context"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/changes"
)

// offerToKeep asks a person, before a landing, about a change that they may have made themselves. It asks once for
// each. Landing reports whatever is left.
func (a *App) offerToKeep(ctx context.Context) {
	if a.Ask == nil || a.isWorker() {
		return
	}
	damage, err := changes.ReadDamage(ctx, a.Repo, a.Ledger)
	isNew := slices.ContainsFunc(damage.Changes, func(c ledger.ConfigDamage) bool { return !c.WasAsked })
	if err == nil && isNew && !damage.BreaksCheckout() {
		a.Notify.WarnOf(damage.Answer(ctx, a.wantsToKeep(damage)))
	}
}

func (a *App) wantsToKeep(damage changes.Damage) bool {
	details := "  " + strings.Join(damage.Lines(), "\n  ")
	return a.agrees("Git does not record who changed this. Was it you, and should it stay?", details)
}

// KeepChanges is the part of trust that accepts changes to the git config and the hooks. It returns those.
func (a *App) KeepChanges(ctx context.Context, yes bool) ([]string, error) {
	if _, err := a.Begin(ctx, "trust"); err != nil {
		return nil, err
	}
	damage, err := changes.ReadDamage(ctx, a.Repo, a.Ledger)
	if err != nil || len(damage.Changes) == 0 {
		return nil, err
	}
	if !yes && a.Ask == nil {
		return nil, apperr.Errorf("%w", damage.Err()).WithKind(apperr.NeedsPerson).
			WithHint(`run "wavedeck trust" at a terminal, or "wavedeck trust --yes" if a person has agreed`)
	}
	if !yes && !a.wantsToKeep(damage) {
		return nil, apperr.Errorf("%w", damage.Err()).WithKind(apperr.NeedsPerson)
	}
	return damage.Lines(), damage.Answer(ctx, true)
}

// warnOfLostStashes tells the user, once, of their stash entries that a worker may have dropped.
func (a *App) warnOfLostStashes(ctx context.Context, forget bool) {
	if a.isWorker() {
		return
	}
	lost, _ := changes.LostStashes(ctx, a.Repo, a.Ledger, forget) // the next call tries again
	for _, line := range lost {
		a.Notify.Warnf("%s", line)
	}
}
