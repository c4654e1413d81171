package machine

import (
	"context"
	"encoding/base64"
	"net"
	"os"
	"os/exec"
	"strings"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/text"
)

// ExecAction, after Verb, runs a command in a worktree. Its one argument holds the worker's folder and the command,
// encoded so that no login shell can change them.
const ExecAction = "exec"

func encodeExec(folder string, argv []string) string {
	return base64.StdEncoding.EncodeToString([]byte(strings.Join(append([]string{folder}, argv...), "\x00")))
}

// DecodeExec reads the argument of ExecAction.
func DecodeExec(argument string) (folder string, argv []string, err error) {
	decoded, err := base64.StdEncoding.DecodeString(argument)
	words := strings.Split(string(decoded), "\x00")
	return words[0], words[1:], err
}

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
	script := "exec " + text.QuoteForAnyShell(entrance.Bin, Verb, ExecAction, encodeExec(w.Far.Folder, argv))
	cmd := exec.Command(words[0], append(words[1:], script)...)
	cmd.ExtraFiles = []*os.File{held}
	return cmd, cmd.Err
}
