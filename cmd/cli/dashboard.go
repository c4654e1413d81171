package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/describe"
	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/notice"
	"github.com/wavedeck/wavedeck/tui"
	"github.com/wavedeck/wavedeck/worktree"
)

func (c *cli) dashboard(command *cobra.Command, _ []string) error {
	if c.poll <= 0 {
		return apperr.Errorf("--poll must be positive")
	}
	session := c.call().Session
	o := tui.Options{Open: dashboardOpener(session, c.poll)}
	o.AllRepos, _ = command.Flags().GetBool("all-repos")
	a, err := app.Open(command.Context(), session)
	isOutside := errors.Is(err, worktree.ErrNotRepo) && !command.Flags().Changed("repo")
	switch {
	case err != nil && !isOutside:
		return err
	case !c.isInteractive():
		return apperr.Errorf("the dashboard needs a terminal").
			WithHint(`"wavedeck ls" lists the workers, and "wavedeck --help" the commands`)
	case err == nil:
		o.Here = dashboardApp{a, c.poll}
	}
	return tui.Run(command.Context(), o)
}

func dashboardOpener(s app.Session, poll time.Duration) tui.Opener {
	s.Notify, s.Ask = nil, nil // the dashboard has the terminal
	return func(ctx context.Context, folder string) (tui.Repository, error) {
		there := s
		there.RepoPath = folder
		a, err := app.Open(ctx, there)
		if err != nil {
			return nil, err
		}
		return dashboardApp{a, poll}, nil
	}
}

// dashboardApp is an App as the dashboard sees it.
type dashboardApp struct {
	*app.App
	poll time.Duration // of pull requests
}

func (a dashboardApp) With(notify notice.Func, ask notice.Asker) tui.Repository {
	return dashboardApp{a.App.With(notify, ask), a.poll}
}

func (a dashboardApp) Place() (*ledger.Ledger, string) {
	return a.Ledger, cmp.Or(a.Repo.Here, a.Ledger.Checkout)
}

func (a dashboardApp) Branch(ctx context.Context) string {
	base, _ := a.Repo.Resolve(ctx, "")
	return base.Branch
}

func (a dashboardApp) Recent(ctx context.Context) (describe.WaveSummary, error) {
	return a.Summary(ctx, app.DefaultSummaryPeriod)
}

func (a dashboardApp) Start(ctx context.Context, in briefs.Input, pane string, onCreated func([]*ledger.Worker)) ([]*ledger.Worker, error) {
	return a.Dispatch(ctx, app.DispatchOptions{Input: in, Pane: pane, OnCreated: onCreated})
}

func (a dashboardApp) Reply(ctx context.Context, w *ledger.Worker, text string, merge bool) (*ledger.Worker, error) {
	return a.Resume(ctx, w, app.ResumeOptions{Message: app.Message{Text: text}, Merge: merge})
}

func (a dashboardApp) ApprovePlan(ctx context.Context, w *ledger.Worker) error {
	_, err := a.Approve(ctx, w, app.ResumeOptions{})
	return err
}

func (a dashboardApp) Propose(ctx context.Context, workers []*ledger.Worker, o land.Options) (_ []*ledger.Worker, err error) {
	ctx = worktree.WithoutPrompts(ctx) // git would ask for a password in the middle of the dashboard
	o.Push = true
	if o.Project, err = a.Project(ctx); err != nil {
		return workers, err
	}
	return a.Land(ctx, workers, o)
}

func (a dashboardApp) Follow(ctx context.Context, onError func(error)) {
	land.Follow(ctx, a.Ledger, a.Syncer(nil, a.poll), a.poll, func(err error) {
		if err != nil {
			onError(err)
		}
	})
}
