// Package linker is the link process. There is one for each repository and SSH machine, and one for each pod. It holds the one
// connection, passes calls on, starts the workers that are given to its machine, and keeps their local folders up to date.
// It is started on demand, holds nothing that a kill could lose, and ends when no worker needs it.
package linker

import (
	"context"
	"errors"
	"log"
	"net"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/socket"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// idleAfter is how long a link that no worker needs stays after its last call. A closed worker's pod stays as long.
const idleAfter = 30 * time.Second

type process struct {
	ledger.Link
	hadCheckout bool
	retryNow    chan struct{} // a call waits for a connection

	mu        sync.Mutex
	tried     settings.Machine // as the last attempt to connect found it
	copier    *copier          // nil while there is no connection
	failure   error            // of the last attempt to connect
	isSilent  bool             // that attempt ran out of time, so a call does not wait for the next
	attempted chan struct{}    // closed when the next attempt ends
	waiting   int              // calls that wait for a connection
	calls     int
	calledAt  time.Time
	status    worker.LinkStatus
}

// Main runs the link process. It has inherited the link's lock. See machine.LinkVerb for its arguments.
func Main(ctx context.Context, args []string) error {
	proc.RestoreEnv()
	runtime.GOMAXPROCS(1) // the goroutines that pass on a key then never wait for a thread
	lock := ledger.Inherited()
	defer lock.Unlock()
	l, err := ledger.At(args[0])
	if err != nil {
		return err
	}
	k := ledger.Link{Ledger: l, Machine: args[1], PodOf: args[2]}
	p := &process{Link: k, retryNow: make(chan struct{}, 1), attempted: make(chan struct{}), calledAt: time.Now(), status: k.Status()}
	_, err = os.Stat(l.Checkout)
	p.hadCheckout = err == nil
	listener, err := socket.Listen(k.Socket())
	if err != nil {
		return err
	}
	state := l.WatchForLoss()
	ctx, stopWatching := state.Until(ctx, time.Second)
	defer stopWatching()
	ctx, end := context.WithCancel(ctx)
	var connecting sync.WaitGroup
	connecting.Go(func() {
		defer end()
		p.stayConnected(ctx)
	})
	handlers := p.handlers()
	go socket.Accept(listener, func(conn *net.UnixConn) { go p.answer(ctx, handlers, conn) })
	p.launchUntilIdle(ctx)
	_ = listener.Close()
	end()
	connecting.Wait()
	if state.IsLost() {
		return nil
	}
	return p.leavePod(context.WithoutCancel(ctx))
}

func (p *process) answer(ctx context.Context, handlers link.Handlers, conn net.Conn) {
	defer conn.Close()
	p.countCall(1)
	defer p.countCall(-1)
	call, err := link.Accept(conn)
	if err != nil {
		return
	}
	if handle := handlers[call.Method]; handle != nil {
		handle(ctx, call)
		return
	}
	c, err := p.connected(ctx)
	var stream net.Conn
	if err == nil {
		stream, err = c.target("").Open(ctx)
	}
	if err != nil {
		call.Fail(err)
		return
	}
	call.PassOn(stream)
}

func (p *process) countCall(change int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls += change
	p.calledAt = time.Now()
}

// launchUntilIdle starts the workers that wait for it. It returns once the link is not needed.
func (p *process) launchUntilIdle(ctx context.Context) {
	watch := ledger.NewWatch()
	defer watch.Close()
	for {
		p.followSettings()
		workers := p.workers(watch)
		p.mu.Lock()
		c, isIdle := p.copier, p.calls == 0 && time.Since(p.calledAt) > idleAfter
		hasNoPod := p.status.NoPod
		p.mu.Unlock()
		isNeeded := slices.ContainsFunc(workers, func(w *ledger.Worker) bool { return w.AwaitsLaunch() || (w.NeedsLink() && !hasNoPod) })
		if ctx.Err() != nil || p.hasLostItsFolders() || (isIdle && !isNeeded) {
			return
		}
		if c != nil {
			c.launchAll(ctx, workers)
		}
		_ = watch.Wait(ctx) // it returns every few seconds
	}
}

// hasLostItsFolders reports whether the state folder or the repository has been moved or deleted.
func (p *process) hasLostItsFolders() bool {
	_, socketErr := os.Stat(p.Socket())
	_, checkoutErr := os.Stat(p.Ledger.Checkout)
	return socketErr != nil || (checkoutErr != nil && p.hadCheckout)
}

// workers reads those that are on this link, and are not yet removed from it.
func (p *process) workers(watch *ledger.Watch) (all []*ledger.Worker) {
	var err error
	if p.PodOf == "" {
		all, err = watch.List(p.Ledger)
	} else {
		var dir ledger.WorkerDir
		dir, err = p.Ledger.WorkerDirNamed(p.PodOf)
		all = []*ledger.Worker{watch.Load(dir)}
	}
	logError(err)
	return slices.DeleteFunc(all, func(w *ledger.Worker) bool { return !p.has(w) })
}

func (p *process) has(w *ledger.Worker) bool {
	return w.LoadErr == nil && w.Placement != nil && !w.Placement.Removed && w.Link().Path() == p.Path()
}

// worker reads the worker that a call is about.
func (p *process) worker(folder string) (*ledger.Worker, error) {
	dir, err := p.Ledger.WorkerDirNamed(folder)
	if err != nil {
		return nil, err
	}
	w := dir.Load()
	if w.LoadErr == nil && w.Placement == nil {
		return nil, errors.New("the worker is not on another machine")
	}
	return w, w.LoadErr
}

func (p *process) setStatus(change func(*worker.LinkStatus)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.status)
	logError(p.SetStatus(p.status))
}

func logError(err error) {
	if err != nil && !errors.Is(err, link.ErrUnreachable) && !errors.Is(err, context.Canceled) {
		log.Print(err)
	}
}

// handlers answer the calls that are not simply passed on.
func (p *process) handlers() link.Handlers {
	all := link.Handlers{}
	machine.SyncCall.Handle(all, func(ctx context.Context, call *link.Incoming, none link.Nothing) (link.Nothing, error) {
		return none, p.sync(ctx, call.Worker, nil)
	})
	machine.EditCall.Handle(all, func(ctx context.Context, call *link.Incoming, edit ledger.Offer) (none link.Nothing, _ error) {
		return none, p.sync(ctx, call.Worker, &edit)
	})
	machine.HoldCall.Handle(all, func(ctx context.Context, _ *link.Incoming, _ link.Nothing) (machine.Transport, error) {
		c, err := p.connected(ctx)
		if err != nil {
			return machine.Transport{}, err
		}
		return c.transportNow(ctx)
	})
	machine.ReleaseCall.Handle(all, func(ctx context.Context, _ *link.Incoming, none link.Nothing) (link.Nothing, error) {
		return none, p.releasePod(ctx)
	})
	machine.RemoveCall.Handle(all, func(ctx context.Context, call *link.Incoming, none link.Nothing) (link.Nothing, error) {
		return none, p.remove(ctx, call.Worker)
	})
	return all
}

func (p *process) sync(ctx context.Context, folder string, edit *ledger.Offer) error {
	c, err := p.connected(ctx)
	if err != nil {
		return err
	}
	w, err := p.worker(folder)
	if err != nil || !w.IsElsewhere() {
		return err
	}
	return c.sync(ctx, w, edit)
}

// remove deletes a pruned worker from its machine.
func (p *process) remove(ctx context.Context, folder string) error {
	w, err := p.worker(folder)
	if err != nil || !w.Pruned() || w.Placement.Removed {
		return err
	}
	if p.PodOf != "" {
		err = p.deletePod(ctx, true)
	} else if w.IsElsewhere() {
		_, err = machine.ForgetCall.Call(ctx, machine.TargetOf(w), link.Nothing{})
	}
	if err != nil {
		return err
	}
	return w.UpdatePlacement(func(placement *worker.Placement) { placement.Removed, placement.Hosted = true, false })
}
