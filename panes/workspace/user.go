package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// UserCommand returns a command of the user's own, or their shell, to run in a worker's worktree.
func UserCommand(ctx context.Context, w *ledger.Worker, argv []string) (*exec.Cmd, error) {
	space, err := OfWorker(ctx, w)
	if err != nil {
		return nil, err
	}
	if len(argv) == 0 {
		argv = []string{cmp.Or(os.Getenv("SHELL"), "sh")}
	}
	cmd, err := space.Command(ctx, Program{Argv: argv, OnTerminal: true})
	if err != nil {
		return nil, err
	}
	return cmd.Cmd, cmd.Err
}

// Become makes this process the command, and returns only if that cannot start. If the command has extra files, this
// process stays beside it and exits with its code: it serves a sandbox's network, or holds a link open.
func Become(cmd *exec.Cmd) error {
	if len(cmd.ExtraFiles) == 0 {
		if err := os.Chdir(cmd.Dir); err != nil {
			return err
		}
		return fmt.Errorf("%s: %w", cmd.Path, syscall.Exec(cmd.Path, cmd.Args, cmd.Environ()))
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT) // the terminal sends them to the command too
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	os.Exit(cmd.ProcessState.ExitCode())
	return nil
}
