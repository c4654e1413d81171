package host

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/gate/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/panes/pane"
)

// A host is one run of a worker.
type host struct {
	ref      ledger.WorkerDir
	settings settings.Settings
	pane     *pane.Pane
	run      ledger.Launch // as first recorded
	told     context.Context

	listeners sync.WaitGroup // they may be running on-event, which must not delay the news of the exit
}

var errStopped = errors.New("stopped before it started")

// Main is the host process of the worker whose folder is dir. It returns when the agent has ended.
func Main(dir string) error {
	proc.RestoreEnv()
	// With a processor to spare, Go polls for 10 ms each time that the pane blocks on its pty.
	runtime.GOMAXPROCS(1)
	lock := ledger.Inherited()
	defer lock.Unlock()
	ref, err := ledger.WorkerDirAt(dir)
	if err != nil {
		return err
	}
	// Catching a signal, unlike ignoring it, leaves the agent its default action even under nohup.
	told, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	h := &host{ref: ref, told: told}
	ended := h.serve()
	if ended == nil {
		ended = errors.New("exit status 0")
	}
	// The screen is saved first: whoever sees the exit reads the last words from there.
	if h.pane != nil {
		err = h.pane.Close()
	}
	w, recordErr := ref.Update(context.TODO(), func(e ledger.Edit) error {
		h.record(e)
		e.Launch.Exit = &ledger.Exit{At: time.Now(), Reason: ended.Error()}
		return nil
	})
	lock.Unlock()
	h.listeners.Wait()
	if recordErr != nil {
		return errors.Join(ended, recordErr)
	}
	return errors.Join(err, inbox.Announce(context.TODO(), w.Load(), h.settings.OnEvent))
}

// serve runs setup and then the agent, and returns why that ended.
func (h *host) serve() (err error) {
	ports, err := h.identify()
	if err != nil {
		return err
	}
	defer ports.Unlock()
	if h.settings, err = settings.Load(h.ref.Ledger.Checkout); err != nil {
		return err
	}
	if h.pane, err = pane.Open(Address(h.ref)); err != nil {
		return err
	}
	w := h.ref.Load()
	if w.LoadErr != nil {
		return w.LoadErr
	}
	if !w.Prepared {
		if err := h.setUp(); err != nil {
			return err
		}
	}
	if w.Spec.Plain() {
		return h.runPlain(w)
	}
	return h.runAgent(w)
}

// record makes this run the record's, if it is not yet.
func (h *host) record(e ledger.Edit) {
	if e.Launch == nil || e.Launch.Token != h.run.Token {
		run := h.run
		e.Launch = &run
	}
}

// attend runs during until the pane's program ends, and ends the program if the host is told to.
func (h *host) attend(root ledger.Process, during func(ctx context.Context)) error {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		during(ctx)
	}()
	defer context.AfterFunc(h.told, func() {
		if err := ProcessTree(&ledger.Launch{Token: h.run.Token, Agent: root}).End(EndGrace); err != nil {
			log.Print(err)
		}
	})()
	err := h.pane.Wait()
	cancel()
	<-done
	return err
}

func self() ledger.Process { return identify(os.Getpid()) }
