package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"path/filepath"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// NewLaunch returns the record of a launch that is about to be made.
func NewLaunch() *worker.Launch {
	now := time.Now()
	return &worker.Launch{Token: rand.Text(), At: now, Since: now, Activity: worker.Launching}
}

func identify(pid int) worker.Process {
	p, _ := proc.Identify(pid) // a child exists until it is waited for, and the token finds it otherwise
	return worker.Process(p)
}

// recordLaunch makes this launch the record's latest, if it is not yet.
func (h *host) recordLaunch(e ledger.Edit) {
	if e.Launch == nil || e.Launch.Token != h.launch.Token {
		launch := h.launch
		e.Launch = &launch
	}
}

// prepare records the launch, together with edit. It comes before start, so that no process has an unrecorded token.
func (h *host) prepare(activity worker.Activity, edit func(ledger.Edit) error) (*ledger.Worker, error) {
	return h.dir.Update(context.TODO(), func(e ledger.Edit) error {
		if !e.StoppedAt.IsZero() || h.signalCtx.Err() != nil {
			return errStopped
		}
		h.recordLaunch(e)
		e.Launch.Activity, e.Launch.Detail = activity, ""
		e.Launch.Since = time.Now()
		e.Prepared = activity != worker.Preparing
		return edit(e)
	})
}

// start runs a program in the pane, with the worker's environment. The worker must be as prepare returned it.
func (h *host) start(w *ledger.Worker, program workspace.Program) (worker.Process, error) {
	space, err := workspace.OfWorker(h.signalCtx, w)
	if err != nil {
		return worker.Process{}, err
	}
	program.OnTerminal = true
	program.Vars = append([]string{"TERM=xterm-256color", machine.LaunchVariable + "=" + h.launch.Token}, program.Vars...)
	cmd, err := space.Command(h.signalCtx, program)
	if err != nil {
		return worker.Process{}, err
	}
	err = h.pane.Start(cmd.Cmd)
	if errors.Is(err, fs.ErrNotExist) && !filepath.IsAbs(cmd.Path) {
		err = fmt.Errorf("no %s where it starts in its worktree, which has only what is committed", cmd.Path)
	}
	if err != nil {
		return worker.Process{}, err
	}
	root := identify(cmd.Process.Pid)
	crashpoint.Hit("launch")
	if _, err := cmd.Started(); err != nil {
		_ = h.pane.Wait() // what it prints says more than its status
		return worker.Process{}, err
	}
	return root, nil
}

// recordAgent records the started process. A failure is no reason to end it, because its token is recorded.
func (h *host) recordAgent(root worker.Process, edit func(ledger.Edit)) {
	_, err := h.dir.UpdateObserved(context.TODO(), func(e ledger.Edit) error {
		e.Launch.Agent = root
		edit(e)
		return nil
	})
	if err != nil {
		log.Print(err)
	}
}

// waitForExit runs during until the pane's program ends. It ends the program if a signal tells the host to stop.
func (h *host) waitForExit(root worker.Process, during func(ctx context.Context)) error {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { during(ctx) })
	stopWatchingSignals := context.AfterFunc(h.signalCtx, func() { h.endTree(root) })
	defer stopWatchingSignals()
	err := h.pane.Wait()
	cancel()
	running.Wait()
	return err
}

func (h *host) endTree(root worker.Process) {
	tree := machine.LaunchProcesses(h.dir, h.launch.Token, root)
	if h.folder.IsLost() {
		tree.Dir = "" // a new worker may have that path
	}
	if err := tree.End(machine.EndGrace); err != nil {
		log.Print(err)
	}
}
