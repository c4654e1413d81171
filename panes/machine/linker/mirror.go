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

	"github.com/kballard/go-shellquote"
	"golang.org/x/sync/errgroup"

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

// A mirror keeps the local folders of a machine's workers up to date, for as long as one connection lasts.
// Its maps are by the name of a worker's folder.
type mirror struct {
	*connection
	process *process
	address string
	opened  machine.Opened

	preparing sync.Mutex // so that a wave's fork is sent once

	mu        sync.Mutex // held while a worker's folder is written
	isClosed  bool
	sequence  map[string]int // of the copy last stored
	panes     map[string]net.Listener
	launching map[string]bool
}

func newMirror(p *process, conn *connection, address string) *mirror {
	return &mirror{
		connection: conn, process: p, address: address,
		sequence: map[string]int{}, panes: map[string]net.Listener{}, launching: map[string]bool{},
	}
}

// close ends the connection. Once it returns, the mirror writes nothing more.
func (m *mirror) close() {
	_ = m.Close()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.isClosed = true
	for _, listener := range m.panes {
		_ = listener.Close()
	}
}

func (m *mirror) syncAll(ctx context.Context) error {
	var syncs errgroup.Group
	syncs.SetLimit(16)
	for _, w := range m.process.workers(ledger.NewWatch()) {
		if w.IsFar() && !w.Pruned() {
			syncs.Go(func() error {
				err := m.sync(ctx, w, nil)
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
func (m *mirror) sync(ctx context.Context, w *ledger.Worker, edit *ledger.FarEdit) error {
	if edit != nil {
		// Every text tells the worker how to report.
		here, there := shellquote.Join(w.Ledger.BinPath()), shellquote.Join(m.opened.Bin)
		for id, text := range edit.Texts {
			edit.Texts[id] = strings.ReplaceAll(text, here, there)
		}
	}
	copied, err := machine.CopyCall.Call(ctx, m.target(w.FolderName()), machine.CopyRequest{Known: w.Far.Known, Edit: edit})
	if err != nil {
		return err
	}
	copied.Worker = w.FolderName()
	if err := m.checkAddress(w, copied); err != nil {
		return err
	}
	if err := m.store(ctx, copied); err != nil || !copied.Missing || edit != nil || w.Pruned() {
		return err
	}
	if w = w.Load(); w.LoadErr != nil {
		return w.LoadErr
	}
	whole, err := w.AsFarEdit()
	if err != nil {
		return err
	}
	return m.sync(ctx, w, &whole)
}

var errAddressChanged = errors.New("the settings have changed")

// requireSameAddress returns an error if the worker was last found at another address. It may still be at work there.
func requireSameAddress(w *ledger.Worker, address string) error {
	if w.Far.Address == "" || w.Far.Address == address {
		return nil
	}
	return fmt.Errorf("%w: %s is on %s, and they now say %s", errAddressChanged, w.Name, w.Far.Address, address)
}

// checkAddress records where the worker was found. It keeps one that is missing at a new address from counting as gone.
func (m *mirror) checkAddress(w *ledger.Worker, copied ledger.Copy) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := requireSameAddress(w, m.address); err != nil && copied.Missing {
		logError(w.UpdateFar(func(far *worker.Far) { far.AddressProblem = err.Error() }))
		return fmt.Errorf("machine %q %w: %w", m.settings.Name, link.ErrUnreachable, err)
	}
	if copied.Missing || (w.Far.Address == m.address && w.Far.AddressProblem == "") {
		return nil
	}
	return w.UpdateFar(func(far *worker.Far) { far.Address, far.AddressProblem = m.address, "" })
}

// follow stores the copies that the machine sends, until the connection ends.
func (m *mirror) follow(ctx context.Context) error {
	known := map[string]worker.Known{}
	for _, w := range m.process.workers(ledger.NewWatch()) {
		known[w.FolderName()] = w.Far.Known
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		_, err := machine.WatchCall.Transfer(ctx, m.target(""), known, nil, writer)
		writer.CloseWithError(err)
	}()
	for copies := json.NewDecoder(reader); ; {
		var copied ledger.Copy
		if err := copies.Decode(&copied); err != nil {
			return err
		}
		if err := m.store(ctx, copied); errors.Is(err, ledger.ErrDamagedCopy) {
			logError(err)
		} else if err != nil {
			return err // such as a full disk; the next connection copies the worker again
		}
	}
}

// store writes a copy, unless a later one has been written.
func (m *mirror) store(ctx context.Context, copied ledger.Copy) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.isClosed {
		return link.Unreachable(m.settings.Name, "the link was lost")
	}
	before, err := m.process.worker(copied.Worker)
	if err != nil || !m.process.has(before) || copied.Sequence <= m.sequence[copied.Worker] {
		return nil // the machine may name a worker that is no longer here
	}
	m.sequence[copied.Worker] = copied.Sequence
	m.servePane(ctx, before.WorkerDir, copied.Hosted)
	if err := before.Store(copied); err != nil || copied.Record == nil {
		return err
	}
	go react(ctx, before, before.Load())
	return nil
}

// react fetches the work of each final report, so that it outlives the machine. It also runs on-event.
func react(ctx context.Context, before, now *ledger.Worker) {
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
func (m *mirror) servePane(ctx context.Context, dir ledger.WorkerDir, isHosted bool) {
	name := dir.FolderName()
	if listener := m.panes[name]; listener != nil && !isHosted {
		_ = listener.Close()
		delete(m.panes, name)
	}
	if m.panes[name] != nil || !isHosted {
		return
	}
	listener, err := socket.Listen(host.Address(dir).Socket)
	if err != nil {
		logError(err)
		return
	}
	m.panes[name] = listener
	go func() {
		for viewer, err := listener.AcceptUnix(); err == nil; viewer, err = listener.AcceptUnix() {
			go m.joinPane(ctx, name, viewer)
		}
	}()
}

func (m *mirror) joinPane(ctx context.Context, worker string, viewer *net.UnixConn) {
	defer viewer.Close()
	if stream, err := machine.PaneCall.Start(ctx, m.target(worker), link.Nothing{}); err == nil {
		link.Join(viewer, stream)
	}
}
