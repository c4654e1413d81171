package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/internal/demo"
	"github.com/wavedeck/wavedeck/tui"
)

func (a *app) demo() *cobra.Command {
	var headless bool
	c := &cobra.Command{
		Use:   "demo",
		Short: "Try it on a scratch repository, with scripted agents",
		Long: `Run a wave of scripted agents on a scratch repository, through the real hosts, worktrees,
reports and gate. It needs no account, and leaves nothing behind.`,
		Args: cobra.NoArgs,
	}
	c.RunE = func(c *cobra.Command, _ []string) (err error) {
		// SIGPIPE too, or "demo | head" would leave its agents running.
		ctx, stop := signal.NotifyContext(c.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
		defer stop()
		stage, err := demo.NewEnv(ctx)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, stage.Close()) }()
		if a.interactive() && !headless {
			return stage.Host(ctx, func(ctx context.Context) error { return tui.Run(ctx, stage.Deck, tui.Options{Banner: demo.Banner}) })
		}
		out := os.Stdout
		if a.json {
			out = os.Stderr
		}
		workers, err := stage.Play(ctx, out)
		if a.doc = (workersDoc{Workers: a.describe(workers)}); err == nil {
			fmt.Fprintln(out)
		}
		return err
	}
	c.Flags().BoolVar(&headless, "headless", false, "play to the end as a coordinator would, with no dashboard")
	return c
}
