package linker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"
	"golang.org/x/sync/errgroup"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/inbox"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/socket"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/workspace"
	"github.com/wavedeck/wavedeck/worktree"
)

// A copier keeps the local folders of a machine's workers up to date, for as long as one connection lasts.
// Its maps are by the name of a worker's folder.
type copier struct {
	*connection
	process *process
	opened  machine.Opened

	preparing sync.Mutex // so that a wave's fork is sent once

	mu        sync.Mutex // held while a worker's folder is written
	isClosed  bool
	sequence  map[string]int // of the copy last stored
	panes     map[string]net.Listener
	launching map[string]bool
}

// close ends the connection. Once it returns, the copier writes nothing more.
func (c *copier) close() {
	_ = c.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isClosed = true
	for _, listener := range c.panes {
		_ = listener.Close()
	}
}

func (c *copier) syncAll(ctx context.Context) error {
	var syncs errgroup.Group
	syncs.SetLimit(16)
	for _, w := range c.process.workers(ledger.NewWatch()) {
		if w.IsElsewhere() && !w.Pruned() {
			syncs.Go(func() error {
				err := c.sync(ctx, w, nil)
				if errors.Is(err, link.ErrUnreachable) && !errors.Is(err, errAddressChanged) {
					return err
				}
				logError(err) // one worker's trouble must not keep the others away
				return nil
			})
		}
	}
	return syncs.Wait()
}

// sync offers the edit, if there is one, and stores the worker. It gives the machine a record that it lacks.
func (c *copier) sync(ctx context.Context, w *ledger.Worker, edit *ledger.Offer) error {
	if edit != nil {
		// Every text tells the worker how to report.
		here, there := shellquote.Join(w.Ledger.BinPath()), shellquote.Join(c.opened.Bin)
		for id, text := range edit.Texts {
			edit.Texts[id] = strings.ReplaceAll(text, here, there)
		}
	}
	copied, err := machine.CopyCall.Call(ctx, c.target(w.FolderName()), machine.CopyRequest{Known: w.Placement.Known, Edit: edit})
	if err != nil {
		return err
	}
	copied.Worker = w.FolderName()
	if err := c.checkAddress(w, copied); err != nil {
		return err
	}
	if err := c.store(ctx, copied); err != nil || !copied.Missing || edit != nil || w.Pruned() {
		return err
	}
	if w = w.Load(); w.LoadErr != nil {
		return w.LoadErr
	}
	whole, err := w.AsOffer()
	if err != nil {
		return err
	}
	return c.sync(ctx, w, &whole)
}

var errAddressChanged = errors.New("the settings have changed")

// requireSameAddress returns an error if the worker was last found at another address. It may still be at work there.
func requireSameAddress(w *ledger.Worker, address string) error {
	if w.Placement.Address == "" || w.Placement.Address == address {
		return nil
	}
	return fmt.Errorf("%w: %s is on %s, and they now say %s", errAddressChanged, w.Name, w.Placement.Address, address)
}

// checkAddress records where the worker was found. It keeps one that is missing at a new address from counting as gone.
func (c *copier) checkAddress(w *ledger.Worker, copied ledger.Copy) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	address := c.settings.Address()
	if err := requireSameAddress(w, address); err != nil && copied.Missing {
		logError(w.UpdatePlacement(func(placement *worker.Placement) { placement.AddressProblem = err.Error() }))
		return fmt.Errorf("machine %q %w: %w", c.settings.Name, link.ErrUnreachable, err)
	}
	if copied.Missing || (w.Placement.Address == address && w.Placement.AddressProblem == "") {
		return nil
	}
	return w.UpdatePlacement(func(placement *worker.Placement) { placement.Address, placement.AddressProblem = address, "" })
}

// follow stores the copies that the machine sends, until the connection ends.
func (c *copier) follow(ctx context.Context) error {
	known := map[string]worker.Known{}
	for _, w := range c.process.workers(ledger.NewWatch()) {
		known[w.FolderName()] = w.Placement.Known
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		_, err := machine.WatchCall.Transfer(ctx, c.target(""), known, nil, writer)
		writer.CloseWithError(err)
	}()
	for copies := json.NewDecoder(reader); ; {
		var copied ledger.Copy
		if err := copies.Decode(&copied); err != nil {
			return err
		}
		if err := c.store(ctx, copied); errors.Is(err, ledger.ErrDamagedCopy) {
			logError(err)
		} else if err != nil {
			return err // such as a full disk; the next connection copies the worker again
		}
	}
}

// store writes a copy, unless a later one has been written.
func (c *copier) store(ctx context.Context, copied ledger.Copy) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isClosed {
		return link.Unreachable(c.settings.Name, "the link was lost")
	}
	before, err := c.process.worker(copied.Worker)
	if err != nil || !c.process.has(before) || copied.Sequence <= c.sequence[copied.Worker] {
		return nil // the machine may name a worker that is no longer here
	}
	c.sequence[copied.Worker] = copied.Sequence
	c.servePane(ctx, before.WorkerDir, copied.Hosted)
	if err := before.Store(copied); err != nil || copied.Record == nil {
		return err
	}
	go actOnChange(ctx, before, before.Load())
	return nil
}

// actOnChange fetches the work of each final report, so that it outlives the machine. It also runs on-event.
func actOnChange(ctx context.Context, before, now *ledger.Worker) {
	if now.LoadErr != nil {
		return
	}
	if now.Final() != nil && now.FinalID() != before.FinalID() && !now.Closed() {
		repo, err := worktree.Open(ctx, now.Ledger.Checkout)
		if err == nil {
			_, err = machine.TreeOf(repo, now).Snapshot(ctx)
		}
		logError(err)
	}
	s, err := workspace.Settings(ctx, now)
	logError(errors.Join(err, inbox.Announce(ctx, now, s.OnEvent)))
}

// servePane opens or closes the worker's local socket. Nothing crosses the link until someone connects to it.
func (c *copier) servePane(ctx context.Context, dir ledger.WorkerDir, isHosted bool) {
	name := dir.FolderName()
	if listener := c.panes[name]; listener != nil && !isHosted {
		_ = listener.Close()
		delete(c.panes, name)
	}
	if c.panes[name] != nil || !isHosted {
		return
	}
	listener, err := socket.Listen(host.Address(dir).Socket)
	if err != nil {
		logError(err)
		return
	}
	c.panes[name] = listener
	go socket.Accept(listener, func(viewer *net.UnixConn) { go c.joinPane(ctx, name, viewer) })
}

func (c *copier) joinPane(ctx context.Context, worker string, viewer *net.UnixConn) {
	defer viewer.Close()
	if stream, err := machine.PaneCall.Start(ctx, c.target(worker), link.Nothing{}); err == nil {
		link.Join(viewer, stream)
	}
}

// launchAll starts those of the workers that await it. The link does this, and not dispatch, so that a start which meets
// a cut link or a pending pod goes on by itself.
func (c *copier) launchAll(ctx context.Context, workers []*ledger.Worker) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range workers {
		name := w.FolderName()
		if !w.AwaitsLaunch() || c.launching[name] {
			continue
		}
		c.launching[name] = true
		go func() {
			if err := c.launch(ctx, w.WorkerDir); err != nil && ctx.Err() == nil && !errors.Is(err, link.ErrUnreachable) {
				logError(recordFailure(ctx, w.WorkerDir, err))
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			delete(c.launching, name)
		}()
	}
}

func (c *copier) launch(ctx context.Context, dir ledger.WorkerDir) error {
	if !dir.Load().IsElsewhere() { // until then, the copier writes nothing of it
		if err := dir.MarkSent(ctx); err != nil {
			return err
		}
	}
	w, err := machine.Of(dir.Load()).Sync(ctx)
	if err != nil || !w.AwaitsLaunch() {
		return err
	}
	repo, err := worktree.Open(ctx, w.Ledger.Checkout)
	if err != nil {
		return err
	}
	c.preparing.Lock()
	err = machine.Of(w).Prepare(ctx, repo)
	c.preparing.Unlock()
	if err == nil {
		_, err = machine.StartCall.Call(ctx, machine.TargetOf(w), link.Nothing{})
	}
	if err == nil {
		_, err = machine.Of(w).Sync(ctx)
	}
	return err
}

// recordFailure makes the worker gone, with the reason. A resume then tries again.
func recordFailure(ctx context.Context, dir ledger.WorkerDir, cause error) error {
	_, err := dir.Update(ctx, func(e ledger.Edit) error {
		if e.Launch != nil || !e.IsElsewhere() {
			return ledger.ErrUnchanged
		}
		e.Launch = host.NewLaunch()
		e.Launch.Exit = &worker.Exit{At: time.Now(), Reason: apperr.Text(cause)}
		return nil
	})
	if err != nil {
		return errors.Join(cause, err)
	}
	return nil
}
