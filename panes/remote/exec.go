package remote

import (
	"context"
	"net"
	"os"
	"os/exec"
	"slices"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
)

// ExecAction, after Verb, runs a command in a worktree. Its arguments are the worker's folder and the command.
const ExecAction = "exec"

// Command returns the ssh or kubectl command that runs argv in a far worker's worktree. With no argv, it runs the shell.
// Its one extra file keeps a closed worker's pod for as long as that file is open.
func Command(ctx context.Context, w *ledger.Worker, argv []string, onTerminal bool) (*exec.Cmd, error) {
	hold, err := HoldCall.Start(ctx, w.Target(), link.Nothing{})
	if err != nil {
		return nil, err
	}
	defer hold.Close()
	entrance, err := HoldCall.Call(ctx, w.Target(), link.Nothing{})
	if err != nil {
		return nil, err
	}
	held, err := hold.(*net.UnixConn).File()
	if err != nil {
		return nil, err
	}
	words := entrance.Plain
	if onTerminal {
		words = entrance.OnTerminal
	}
	script := "exec " + shellquote.Join(slices.Concat([]string{entrance.Bin, Verb, ExecAction, w.Far.Folder}, argv)...)
	cmd := exec.Command(words[0], append(words[1:], script)...)
	cmd.ExtraFiles = []*os.File{held}
	return cmd, cmd.Err
}
