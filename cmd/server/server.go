package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wavedeck/wavedeck/cmd/migrate"
	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/socket"
	"github.com/wavedeck/wavedeck/panes"
	"github.com/wavedeck/wavedeck/panes/agents"
	"github.com/wavedeck/wavedeck/panes/host"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/pool"
	"github.com/wavedeck/wavedeck/worktree"
)

// A server answers the calls of one connection.
type server struct {
	root   string
	opened atomic.Pointer[panes.Lifecycle] // nil before the call "open"

	copying sync.Mutex // makes the order of sequence numbers that of the readings
	copies  int
}

// A call is one that is about the open repository, and perhaps about one of its workers.
type call struct {
	*link.Incoming
	panes.Lifecycle
	dir ledger.WorkerDir
}

// local is the call's worker on this machine.
func (c call) local() machine.Machine { return machine.Of(c.dir.Load()) }

// serve returns once the connection is lost, and the calls that were under way have ended.
func (s *server) serve(ctx context.Context, session *link.Session) {
	handlers := s.handlers()
	var calls sync.WaitGroup
	defer calls.Wait()
	defer session.Close()
	for {
		stream, err := session.AcceptStream()
		if err != nil {
			return
		}
		calls.Go(func() { answer(ctx, handlers, stream) })
	}
}

func answer(ctx context.Context, handlers link.Handlers, stream net.Conn) {
	defer stream.Close()
	incoming, err := link.Accept(stream)
	if err != nil {
		return
	}
	if handler := handlers[incoming.Method]; handler != nil {
		handler(ctx, incoming)
	} else {
		incoming.Fail(fmt.Errorf("the wavedeck that was sent to the machine has no call %q; build it from this version", incoming.Method))
	}
}

func (s *server) handlers() link.Handlers {
	all := link.Handlers{string(machine.PaneCall): s.joinPane}
	machine.OpenCall.Handle(all, s.open)
	machine.EndLostCall.Handle(all, s.endLost)
	machine.ProbeCall.Handle(all, s.probe)
	handle(s, all, machine.PrepareCall, prepare)
	handle(s, all, machine.PackCall, readPack)
	handle(s, all, machine.IncludeCall, readIncluded)
	handle(s, all, machine.OfferLFSCall, findLackingLFS)
	handle(s, all, machine.SendLFSCall, readLFS)
	handle(s, all, machine.FetchLFSCall, writeLFS)
	handle(s, all, machine.CopyCall, s.copyWorker)
	handle(s, all, machine.WatchCall, s.watch)
	handle(s, all, machine.StartCall, start)
	handle(s, all, machine.MakeWorktreeCall, makeWorktree)
	handle(s, all, machine.SpawnCall, spawn)
	handle(s, all, machine.EndAgentCall, func(ctx context.Context, c call, grace time.Duration) (none link.Nothing, _ error) {
		return none, c.local().EndAgent(ctx, grace)
	})
	handle(s, all, machine.EndHostCall, func(ctx context.Context, c call, none link.Nothing) (link.Nothing, error) {
		return none, c.local().EndHost(ctx)
	})
	handle(s, all, machine.ConversationCall, func(ctx context.Context, c call, agent string) (machine.Conversation, error) {
		return c.local().Conversation(ctx, agent)
	})
	handle(s, all, machine.TranscriptCall, func(ctx context.Context, c call, _ link.Nothing) ([]agents.Entry, error) {
		return panes.Transcript(ctx, c.dir.Load())
	})
	handle(s, all, machine.ForgetCall, forget)
	handle(s, all, machine.EmptyPoolCall, func(ctx context.Context, c call, none link.Nothing) (link.Nothing, error) {
		return none, pool.Empty(ctx, c.Repo, c.Ledger)
	})
	handle(s, all, machine.TreeStateCall, readTree)
	handle(s, all, machine.ChangeCall, change)
	handle(s, all, machine.WrittenCall, sendWritten)
	handle(s, all, machine.StashesCall, sendStashes)
	handle(s, all, machine.RestoreStashCall, restoreStash)
	handle(s, all, machine.CheckCall, func(ctx context.Context, c call, check machine.Check) (machine.Checked, error) {
		return verify.RunSent(c.UntilCallerLeaves(ctx), c.dir, check, c)
	})
	handle(s, all, machine.EndCommandsCall, func(ctx context.Context, c call, none link.Nothing) (link.Nothing, error) {
		return none, c.local().EndCommands(ctx)
	})
	handle(s, all, machine.StopCheckCall, func(_ context.Context, c call, none link.Nothing) (link.Nothing, error) {
		return none, verify.Stop(c.dir)
	})
	return all
}

// handle adds the handler of a call that needs the repository.
func handle[Request, Reply any](
	s *server, all link.Handlers, m link.Method[Request, Reply], handler func(context.Context, call, Request) (Reply, error),
) {
	m.Handle(all, func(ctx context.Context, incoming *link.Incoming, request Request) (reply Reply, err error) {
		c, err := s.callOf(incoming)
		if err != nil {
			return reply, err
		}
		return handler(ctx, c, request)
	})
}

func (s *server) callOf(incoming *link.Incoming) (c call, err error) {
	opened := s.opened.Load()
	if opened == nil {
		return c, errors.New("no repository is open")
	}
	c = call{Incoming: incoming, Lifecycle: *opened}
	if incoming.Worker != "" {
		c.dir, err = c.Ledger.WorkerDirNamed(incoming.Worker)
	}
	return c, err
}

func (s *server) open(ctx context.Context, _ *link.Incoming, o machine.Opening) (opened machine.Opened, err error) {
	if _, err := worktree.Version(ctx); err != nil {
		return opened, err
	}
	repo, err := worktree.OpenMirror(ctx, filepath.Join(s.root, "repos", filepath.Base(o.ID)), o.Traits)
	if err != nil {
		return opened, err
	}
	home, err := ledger.Home()
	if err != nil {
		return opened, err
	}
	l, err := ledger.Open(home, repo.Common, repo.Main)
	if errors.Is(err, ledger.ErrOldFormat) {
		// The caller's own ledger was migrated, so this one is idle, or the user has asked to end its processes.
		err = migrate.Ending(ctx, l)
	}
	if err == nil {
		err = l.Init()
	}
	if err != nil {
		return opened, err
	}
	s.opened.Store(&panes.Lifecycle{Repo: repo, Ledger: l})
	return machine.Opened{Bin: l.BinPath(), Now: time.Now()}, nil
}

func (s *server) endLost(ctx context.Context, _ *link.Incoming, id string) (none link.Nothing, _ error) {
	home, err := ledger.Home()
	if err != nil {
		return none, err
	}
	all, err := ledger.All(home)
	for _, l := range all {
		if filepath.Base(l.Checkout) != id {
			continue
		}
		workers, listErr := l.ListUnpruned()
		for _, w := range workers {
			err = errors.Join(err, machine.Of(w).EndHost(ctx))
		}
		err = errors.Join(err, listErr)
	}
	return none, err
}

func (s *server) probe(ctx context.Context, _ *link.Incoming, p machine.Probe) (machine.Probed, error) {
	return p.Answer(ctx, s.root)
}

// joinPane gives the stream to the worker's pane. If there is none, the stream just ends, as the pane's own would.
func (s *server) joinPane(_ context.Context, incoming *link.Incoming) {
	c, err := s.callOf(incoming)
	if err != nil || incoming.Worker == "" {
		return
	}
	if pane, err := socket.Dial(host.Address(c.dir).Socket); err == nil {
		link.Join(incoming.Stream, pane)
	}
}
