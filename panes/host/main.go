// Package host is the process that owns one worker's pane. Package machine starts and ends it. A host types each
// message once, whole, and only when the agent is known to be at its prompt. It records what it sees, so other
// processes need only read the ledger.
package host

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/pane"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// A host runs one launch of a worker.
type host struct {
	dir       ledger.WorkerDir
	settings  settings.Settings
	pane      *pane.Pane
	launch    worker.Launch     // as first recorded
	signalCtx context.Context   // ends when a signal tells the host to stop, or its folder is lost
	folder    *ledger.LossWatch // the worker's, as it was when the host began
	gitSync   *workspace.GitSync
	endGuard  func() // set during a turn; see beginTurn
	attached  string // the attachments that are in the worktree

	listeners sync.WaitGroup // they may be running on-event, which must not delay recording the exit
}

var errStopped = errors.New("stopped before it started")

// Main is the host process of the worker whose folder is at path. It returns when the agent has ended.
func Main(path string) error {
	proc.RestoreEnv()
	// One processor keeps the runtime's monitor thread from spinning on each read of the pty.
	runtime.GOMAXPROCS(1)
	lock, err := ledger.ReceiveLock()
	if errors.Is(err, io.EOF) {
		return nil // its worktree was not made
	} else if err != nil {
		return err
	}
	defer lock.Unlock()
	dir, err := ledger.WorkerDirAt(path)
	if err != nil {
		return err
	}
	// The agent would inherit an ignored signal, as under nohup. A caught signal gets its default action back.
	signalCtx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	// No command can find or stop a host without its folder, and its agent would go on spending.
	folder := dir.WatchForLoss()
	signalCtx, stopWatching := folder.Until(signalCtx, 15*time.Second)
	defer stopWatching()
	h := &host{dir: dir, signalCtx: signalCtx, folder: folder}
	exit := h.serve()
	if folder.IsLost() {
		return exit // whatever is at its paths now is another worker's
	}
	h.endTurn()
	if exit == nil {
		exit = errors.New("exit status 0")
	}
	// The screen is saved first, because whoever sees the exit reads its last lines.
	if h.pane != nil {
		err = h.pane.Close()
	}
	w, recordErr := dir.UpdateObserved(context.TODO(), func(e ledger.Edit) error {
		h.recordLaunch(e)
		e.Launch.Exit = &worker.Exit{At: time.Now(), Reason: exit.Error()}
		return nil
	})
	lock.Unlock()
	h.listeners.Wait()
	if recordErr != nil {
		return errors.Join(exit, recordErr)
	}
	return errors.Join(err, inbox.Announce(context.TODO(), w.Load(), h.settings.OnEvent))
}

// serve runs setup and then the agent, and returns why that ended.
func (h *host) serve() error {
	h.launch = *NewLaunch()
	h.launch.Host = identify(os.Getpid())
	port, portLock, err := h.dir.WorkerPort()
	if err != nil {
		return err
	}
	defer portLock.Unlock()
	h.launch.Port = port
	if h.pane, err = pane.Open(Address(h.dir)); err != nil {
		return err
	}
	w := h.dir.Load()
	if w.LoadErr != nil {
		return w.LoadErr
	}
	if h.settings, err = workspace.Settings(context.TODO(), w); err != nil {
		return err
	}
	var stopGitSync func()
	if h.gitSync, stopGitSync, err = workspace.ConfinementOf(w).SyncGit(); err != nil {
		return err
	}
	defer stopGitSync()
	if !w.Prepared {
		if err := h.setUp(w); err != nil {
			return err
		}
	}
	if err := h.attach(w); err != nil {
		return err
	}
	return h.run(w)
}

// beginTurn is called before the worker can run anything in a turn. It guards what the worker shares with the user.
func (h *host) beginTurn() {
	if h.endGuard == nil {
		w := h.dir.Load()
		h.endGuard = workspace.ConfinementOf(w).GuardTurn()
		if err := h.attach(w); err != nil { // a further brief may have others
			log.Print(err)
		}
	}
}

// endTurn is called when a turn has ended. A change from then on is the user's.
func (h *host) endTurn() {
	if h.endGuard != nil {
		h.endGuard()
		h.endGuard = nil
	}
}

// Address is where a worker's pane is.
func Address(r ledger.WorkerDir) pane.Address {
	return pane.Address{Socket: r.Path("pane.sock"), Log: r.ScreenLog()}
}

// HostLog returns the start of what a host has logged, which is only its failures.
func HostLog(r ledger.WorkerDir) string {
	logged, _ := os.ReadFile(r.Path("host.log"))
	return strings.TrimSpace(string(logged[:min(len(logged), 2000)]))
}
