package app

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
)

// Settings reads the settings as they are now. What someone else put into the project's file is left out, and listed
// in Pending, until it is approved. What the user wrote there is approved here.
func (a *App) Settings() (settings.Settings, error) {
	if a.StaysUp {
		return settings.InForce(a.Ledger)
	}
	s, err := settings.Of(a.Ledger)
	// A restricted caller may have edited or committed the file itself.
	if err != nil || len(s.Pending) == 0 || a.Restricted || a.Repo == nil {
		return s, err
	}
	own, err := a.writtenByUser(context.TODO(), s.Pending)
	if err != nil {
		return s, fmt.Errorf("cannot tell who wrote %s: %w", settings.FileName, err)
	}
	if len(own) == 0 {
		return s, nil
	}
	return a.approve(own)
}

func (a *App) isWorker() bool { return a.Caller != nil || a.callerErr != nil }

func (a *App) isWorkersTree(path string) bool {
	folder := filepath.Base(filepath.Dir(path)) // it may be in another state home
	return strings.HasPrefix(path, a.Ledger.Home+"/") || folder == filepath.Base(a.Ledger.TreesDir())
}

func (a *App) writtenByUser(ctx context.Context, pending []settings.Pending) (own []settings.Pending, err error) {
	authorship, err := a.Repo.ReadAuthorship(ctx, settings.FileName, a.isWorkersTree)
	if err != nil {
		return nil, err
	}
	for _, p := range pending {
		// An uncommitted edit may be the calling worker's.
		isUsers, err := authorship.IsUsers(p.IsIn, !a.isWorker())
		if err != nil {
			return nil, err
		}
		if isUsers && !p.OverridesUser {
			own = append(own, p)
		}
	}
	return own, nil
}

// approve records the approval, and returns the settings as they then are.
func (a *App) approve(pending []settings.Pending) (settings.Settings, error) {
	var ids []string
	for _, p := range pending {
		ids = append(ids, p.ID())
	}
	if err := a.Ledger.Approve(ids); err != nil {
		return settings.Settings{}, err
	}
	return settings.Of(a.Ledger)
}

// ApproveOwnSettings approves what the user has written into the project's settings so far, if there is a project.
// An MCP server does this once, before its client can ask for anything.
func (s Session) ApproveOwnSettings(ctx context.Context) {
	s.Restricted = false
	if a, err := Open(ctx, s); err == nil {
		_, _ = a.Settings() // the verb that needs them reports the error
	}
}

// Trust shows a person the project's settings that wait for approval, and approves them. It returns those settings.
func (a *App) Trust(ctx context.Context, yes bool) ([]settings.Pending, error) {
	if _, err := a.Begin(ctx, "trust"); err != nil {
		return nil, err
	}
	s, err := a.Settings()
	if err != nil {
		return nil, err
	}
	if !yes && len(s.Pending) > 0 {
		err = a.askToApprove(s.Pending)
	}
	if err == nil {
		_, err = a.approve(s.Pending)
	}
	if err == nil {
		err = a.Ledger.Init() // see checkRepository
	}
	return s.Pending, err
}

// requireApproval is the step before anything is dispatched. It asks a person about the commands that are pending.
func (p *preflight) requireApproval() (err error) {
	if !p.settings.HasPendingCommands() {
		for _, pending := range p.settings.Pending {
			p.Notify.Warnf(`%s is ignored until a person approves it with "wavedeck trust"`, spellPending(pending))
		}
		return nil
	}
	if err := p.askToApprove(p.settings.Pending); err != nil {
		return err
	}
	if p.settings, err = p.approve(p.settings.Pending); err != nil {
		return err
	}
	return p.requireApproval() // the file may have changed while the person read it
}

// ErrUnapproved is wrapped by the refusal of settings that wait for approval.
var ErrUnapproved = apperr.New(apperr.NeedsPerson, "need a person's approval")

func (a *App) askToApprove(pending []settings.Pending) error {
	var lines []string
	for _, p := range pending {
		lines = append(lines, "  "+spellPending(p))
	}
	list := strings.Join(lines, "\n")
	refusal := apperr.Errorf("these settings of %s %w:\n%s", text.Escape(a.Ledger.Checkout), ErrUnapproved, list)
	switch {
	case a.isWorker():
		return refusal.WithHint(`report blocked, and ask for a person to run "wavedeck trust" there`)
	case a.Ask == nil:
		return refusal.WithHint(`run "wavedeck trust" at a terminal, or "wavedeck trust --yes" if a person has agreed`)
	}
	danger := "loosen a guard"
	if slices.ContainsFunc(pending, func(p settings.Pending) bool { return p.Runs }) {
		danger = "can run commands as you"
	}
	if !a.agrees("These settings "+danger+". Approve them for this repository?", list) {
		return apperr.Errorf("%w", notice.ErrDeclined).WithKind(apperr.NeedsPerson).WithHint(`"wavedeck trust" asks again`)
	}
	return nil
}

func spellPending(p settings.Pending) string {
	line := fmt.Sprintf("%s:%d: %s = %s", settings.FileName, p.Line, p.Key, p.Value())
	if p.TurnsHooksOff() {
		line += " (turns your git hooks off)"
	}
	return line
}
