package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wavedeck/wavedeck/cmd/api"
	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/cmd/demo"
	"github.com/wavedeck/wavedeck/tui"
)

// demoCommand is not in api.Verbs: it takes over the whole process, and may open the dashboard.
func (c *cli) demoCommand() *cobra.Command {
	var headless bool
	command := &cobra.Command{
		Use:   "demo",
		Short: "Try it on a scratch repository, with scripted agents",
		Long: `Run a wave of scripted agents on a scratch repository, through the real hosts, worktrees,
reports and gate. It needs no account, and leaves nothing behind.`,
		GroupID: api.GroupStart,
		Args:    checkArgs(nil),
		RunE:    func(command *cobra.Command, _ []string) error { return c.demo(command.Context(), headless) },
	}
	command.Flags().BoolVar(&headless, "headless", false, "play to the end as a coordinator would, with no dashboard")
	return command
}

func (c *cli) demo(ctx context.Context, headless bool) (err error) {
	// SIGPIPE too, or "demo | head" would leave its agents running.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	env, err := demo.NewEnv(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, env.Close()) }()
	if c.isInteractive() && !headless {
		return env.Show(ctx, func(ctx context.Context) error {
			return tui.Run(ctx, tui.Options{
				Here: dashboardApp{env.App, app.DefaultPoll}, Open: dashboardOpener(env.App.Session, app.DefaultPoll), Banner: demo.Banner,
			})
		})
	}
	out := os.Stdout
	if c.json {
		out = os.Stderr
	}
	workers, err := env.Play(ctx, out)
	if c.json {
		c.doc = &api.WorkersDoc{Workers: c.call().Workers(ctx, workers)}
	}
	return err
}
