package cli

import (
	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/tui"
)

func (c *cli) dashboard(command *cobra.Command, _ []string) error {
	if c.poll <= 0 {
		return apperr.Errorf("--poll must be positive")
	}
	a, err := app.Open(command.Context(), c.call().Session)
	if err != nil {
		return err
	}
	if !c.isInteractive() {
		return apperr.Errorf("the dashboard needs a terminal").
			WithHint(`"wavedeck ls" lists the workers, and "wavedeck --help" the commands`)
	}
	return tui.Run(command.Context(), a.With(nil, nil), tui.Options{Poll: c.poll})
}
