package host

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// maxArgument is the most that Linux passes in one argument.
const maxArgument = 128<<10 - 1

// PlainArgv puts text in place of each argument that is {brief}, or ends in ={brief}. It is never put inside a longer
// argument, which a shell might read.
func PlainArgv(command []string, text string) ([]string, error) {
	argv := make([]string, len(command))
	for i, arg := range command {
		prefix, endsInBrief := strings.CutSuffix(arg, "{brief}")
		isFlag := strings.HasPrefix(prefix, "-") && strings.HasSuffix(prefix, "=")
		if endsInBrief && (prefix == "" || isFlag) {
			arg = prefix + text
			if len(arg) > maxArgument {
				return nil, apperr.Errorf("the brief is over the 128 KiB limit of one argument").
					WithHint("have the command read the file $WAVEDECK_BRIEF instead of {brief}")
			}
		}
		argv[i] = arg
	}
	return argv, nil
}

// runPlain runs a command that is not typed to: its launch is the delivery of its one queued message.
func (h *host) runPlain() error {
	var argv []string
	w, err := h.prepare(worker.Busy, func(e ledger.Edit) error {
		if len(e.Queue) == 0 {
			return errors.New("its message was cancelled")
		}
		text, err := e.Text(e.Queue[0])
		if err != nil {
			return err
		}
		if argv, err = PlainArgv(append(e.Spec.Command, e.Spec.Args...), text); err != nil {
			return err
		}
		if err := e.BeginTyping(); err != nil {
			return err
		}
		return e.OpenRound()
	})
	if err != nil {
		return err
	}
	h.guardShared()
	root, err := h.start(w, workspace.Program{Argv: argv, Subfolder: w.Spec.Dir})
	if err != nil {
		return err
	}
	h.recordAgent(root, func(e ledger.Edit) { e.Current().StartedAt = time.Now() })
	return h.waitForExit(root, func(ctx context.Context) {
		h.listeners.Go(func() { h.listen(ctx, w.Spec, nil) })
		wait := h.enforceLimits(ctx, root, nil)
		wait()
	})
}
