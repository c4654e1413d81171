package linker

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/async"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

const (
	// silenceLimit is how long a connection may say nothing. Each end sends a ping far more often.
	silenceLimit = 10 * time.Second
	// quickFailure tells a refused connection, which is cheap to try again, from one that met silence.
	quickFailure = 3 * time.Second
	longestPause = 10 * time.Second
	// refusedPause keeps a login that is refused from getting the user locked out.
	refusedPause = time.Minute
	// maxClockDifference is well under the times after which a reader takes a worker for stalled.
	maxClockDifference = 20 * time.Second
)

// stayConnected connects, and connects again after each failure, until ctx ends. It gives up on a login that stays
// refused: the next command starts a link with its own environment, which may have another ssh-agent.
func (p *process) stayConnected(ctx context.Context) {
	for pause := time.Second / 4; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		began := time.Now()
		c, err := p.attempt(ctx)
		isSilent := errors.Is(err, link.ErrUnreachable) && time.Since(began) > quickFailure
		if err == nil {
			p.endAttempt(ctx, c, nil, false)
			if isSilent = p.stayInSync(ctx, c); !isSilent {
				pause = time.Second / 8
			}
			err = link.Unreachable(p.Machine, "it does not answer")
		}
		if c != nil && !isSilent {
			p.forget(c)
		} else {
			p.endAttempt(ctx, nil, err, isSilent)
		}
		wait := pause/2 + rand.N(pause/2) // so that many links do not all log in at once
		isRefused := apperr.KindOf(err) == apperr.Machine
		if isRefused || errors.Is(err, errNoPod) {
			wait = refusedPause
		}
		select {
		case <-ctx.Done():
		case <-p.retryNow:
		case <-time.After(wait):
			if isRefused {
				return
			}
		}
	}
}

// forget drops a connection that was closed. The machine counts as answering until the next attempt has failed.
func (p *process) forget(c *copier) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.copier == c {
		p.copier = nil
	}
}

// endAttempt tells readers and waiting calls how things stand.
func (p *process) endAttempt(ctx context.Context, c *copier, err error, isSilent bool) {
	if ctx.Err() != nil {
		return
	}
	p.setStatus(func(status *worker.LinkStatus) {
		pending, isPending := errors.AsType[pendingError](err)
		switch {
		case err == nil || errors.Is(err, errNoPod):
			*status = worker.LinkStatus{HeardAt: time.Now(), NoPod: err != nil}
		case isPending:
			*status = worker.LinkStatus{HeardAt: time.Now(), Pending: pending.reason}
		default:
			_, cause, _ := strings.Cut(err.Error(), link.ErrUnreachable.Error()+": ")
			if status.Problem = cause; cause == "" {
				status.Problem = strings.Replace(err.Error(), fmt.Sprintf("machine %q", p.Machine), "it", 1)
			}
		}
		p.copier, p.failure, p.isSilent = c, err, isSilent && !isPending
		close(p.attempted)
		p.attempted = make(chan struct{})
	})
}

// connected returns the connection. It waits for one attempt, unless the machine is known to be silent.
func (p *process) connected(ctx context.Context) (*copier, error) {
	p.followSettings()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting++
	defer func() { p.waiting-- }()
	for hasWaited := false; ; hasWaited = true {
		switch {
		case p.copier != nil && !p.copier.IsClosed():
			return p.copier, nil
		case p.isSilent, hasWaited && p.failure != nil && !errors.Is(p.failure, errNoPod):
			return nil, p.failure
		}
		attempted := p.attempted
		async.Notify(p.retryNow)
		p.mu.Unlock()
		select {
		case <-attempted:
		case <-ctx.Done():
		}
		p.mu.Lock()
		if ctx.Err() != nil {
			return nil, link.Unreachable(p.Machine, "its link has ended")
		}
	}
}

// followSettings connects again if the machine's settings have changed. It ignores settings that do not load.
func (p *process) followSettings() {
	m, err := p.machine()
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil || m.SameAs(p.tried) || p.tried.Name == "" {
		return
	}
	if p.copier != nil {
		_ = p.copier.Close()
	}
	p.isSilent = false
	async.Notify(p.retryNow)
}

func (p *process) machine() (settings.Machine, error) {
	s, err := settings.Load("")
	if err != nil {
		return settings.Machine{}, err
	}
	m, err := s.Machine(p.Machine)
	if err == nil && m.IsCluster() != (p.PodOf != "") {
		err = errors.New("the settings have changed what kind of machine it is")
	}
	return m, err
}

// attempt connects, opens the repository, and brings every worker up to date.
func (p *process) attempt(ctx context.Context) (*copier, error) {
	m, err := p.machine()
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	p.tried = m
	p.mu.Unlock()
	transports, err := p.transports(ctx, m)
	if err != nil {
		return nil, err
	}
	conn, err := connect(ctx, m, transports)
	if err != nil {
		return nil, err
	}
	c := &copier{
		connection: conn, process: p,
		sequence: map[string]int{}, panes: map[string]net.Listener{}, launching: map[string]bool{},
	}
	go c.closeWhenSilent(ctx)
	if c.opened, err = p.open(ctx, conn); err == nil {
		logError(p.RecordUse())
		err = c.syncAll(ctx)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (p *process) transports(ctx context.Context, m settings.Machine) ([]machine.Transport, error) {
	if !m.IsCluster() {
		return sshTransports(ctx, m.SSH), nil
	}
	transport, err := p.enterPod(ctx, m)
	return []machine.Transport{transport}, err
}

func (p *process) open(ctx context.Context, conn *connection) (opened machine.Opened, err error) {
	var opening machine.Opening
	if opening.ID, err = p.Ledger.IDOnMachines(ctx); err != nil {
		return opened, err
	}
	if p.PodOf != "" {
		opening.ID = "repo" // a pod has one, and its image must know the path to trust
	}
	repo, err := worktree.Open(ctx, p.Ledger.Checkout)
	if err != nil {
		return opened, err
	}
	if opening.Traits, err = repo.Traits(ctx); err != nil {
		return opened, err
	}
	opened, err = machine.OpenCall.Call(ctx, conn.target(""), opening)
	if err != nil && !errors.Is(err, link.ErrUnreachable) {
		return opened, apperr.Errorf("on machine %q: %w", p.Machine, err)
	} else if err != nil {
		return opened, err
	}
	return opened, checkClock(p.Machine, opened.Now)
}

// checkClock compares a time that has just come from the machine. A worker's record has times from both clocks.
func checkClock(machine string, theirs time.Time) error {
	if difference := time.Since(theirs).Abs(); difference > maxClockDifference {
		return apperr.Errorf("the clock of machine %q differs from this one by %v", machine, difference.Round(time.Second)).
			WithKind(apperr.Machine).WithHint("set both by NTP")
	}
	return nil
}

// stayInSync follows the workers until the connection ends, and reports whether it ended in silence.
func (p *process) stayInSync(ctx context.Context, c *copier) (wasSilent bool) {
	defer c.close()
	go func() {
		logError(c.follow(ctx))
		_ = c.Close()
	}()
	c.launchAll(ctx, p.workers(ledger.NewWatch()))
	for tick := time.Tick(link.PingEvery); ; {
		select {
		case <-tick:
			p.setStatus(func(status *worker.LinkStatus) { status.HeardAt = *c.pipe.heardAt.Load() })
		case <-c.CloseChan():
			return c.isSilent()
		}
	}
}

func (c *connection) isSilent() bool { return time.Since(*c.pipe.heardAt.Load()) > silenceLimit }

func (c *connection) closeWhenSilent(ctx context.Context) {
	defer c.Close()
	for tick := time.Tick(time.Second); !c.isSilent(); {
		select {
		case <-tick:
		case <-c.CloseChan():
			return
		case <-ctx.Done():
			return
		}
	}
}
