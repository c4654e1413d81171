package cmd

import (
	"context"
	"os"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/tui"
)

func (a *app) interactive() bool { return !a.json && atTerminal(os.Stdin) && atTerminal(os.Stdout) }

func (a *app) dashboard(ctx context.Context, d *panes.Deck, _ []string) error {
	if !a.interactive() {
		return apperr.Errorf("the dashboard needs a terminal").
			WithHint(`"wavedeck ls" lists the workers, and "wavedeck --help" the commands`)
	}
	d.Warn, d.Ask = nil, nil
	return tui.Run(ctx, d, tui.Options{})
}
