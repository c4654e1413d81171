// Package devserver serves a worker's project with the command of the setting "dev", and gives it a URL on this machine.
//
// It takes two processes. The keeper runs here, holds the worker's dev lock and writes the log. It starts the runner as
// exec would, and so on the worker's machine and in its sandbox. The runner starts the command, and ends it when the
// keeper goes away. To reach another machine, connections cross over the runner's standard streams.
package devserver

import (
	"context"
	"errors"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/async"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// Verb is the hidden verb that runs Main.
const Verb = "_dev"

const (
	// answerWait is how long Start waits for a server to answer. It may go on starting after that.
	answerWait = 10 * time.Second
	pollEvery  = 50 * time.Millisecond // a port that opens makes no event, and nor does a lock's release
	logTail    = 2 << 10
)

// Main is the keeper, with the arguments FOLDER COMMAND, or the runner, with COMMAND.
func Main(ctx context.Context, args []string) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	if len(args) == 1 {
		return run(ctx, args[0])
	}
	proc.RestoreEnv()
	lock := ledger.Inherited()
	defer lock.Unlock()
	dir, err := ledger.WorkerDirAt(args[0])
	if err != nil {
		return err
	}
	return keep(ctx, dir.Load(), args[1])
}

// Start starts the command, unless the worker has a server already. It returns the server once that answers, or when it
// has had answerWait to do so. It is an error if the command ends before then.
func Start(ctx context.Context, w *ledger.Worker, command string) (*ledger.DevServer, error) {
	if w.Launch == nil || w.Launch.Port == 0 {
		return nil, apperr.Errorf("worker %q has not started, so it has no port", w.Name)
	}
	if err := spawn(w, command); err != nil && !errors.Is(err, ledger.ErrLocked) {
		return nil, err
	}
	for began := time.Now(); ; {
		server := w.DevServer()
		switch {
		case server == nil:
			return nil, apperr.Errorf("the dev command of %q has ended:\n%s", w.Name, text.EscapeLines(strings.TrimSpace(w.DevLogTail(logTail)))).
				WithHint("it must stay in the foreground, and serve on $WAVEDECK_PORT; its log is %s", w.DevLog())
		case server.Answers || (server.URL != "" && time.Since(began) > answerWait):
			return server, nil
		}
		if err := async.Sleep(ctx, pollEvery); err != nil {
			return nil, err
		}
	}
}

func spawn(w *ledger.Worker, command string) error {
	bin, err := w.Ledger.Bin()
	if err != nil {
		return err
	}
	lock, err := w.TryDev()
	if err != nil {
		return err
	}
	defer lock.Unlock()
	if err := w.SaveDevServer(nil); err != nil { // a keeper that was killed has left its own
		return err
	}
	return machine.StartDetached(w.Ledger, []string{bin, Verb, w.Path(), command}, w.Path(), w.DevLog(), lock.ShareWithChild())
}

// Stop ends the worker's server, if it has one.
func Stop(w *ledger.Worker) error {
	server := w.DevServer()
	if server == nil {
		return nil
	}
	return proc.Tree{Root: proc.Process(server.Keeper)}.End(2 * machine.EndGrace)
}
