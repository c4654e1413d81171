package pane

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// Waking costs far more than reading, so a steady trickle (a spinner) is left
// to gather in the pty between naps. There are none while someone may be
// waiting on an answer: at start-up, when attached, and after any input.
const (
	hiddenNap  = 100 * time.Millisecond
	watchedNap = 30 * time.Millisecond
	startUp    = 2 * time.Second
	afterInput = time.Second
	// A pty holds more than this, so a nap that gathers less held up no writer.
	trickle = 4000
	// A pty holds less than this, so it is all that had been written when a
	// drain began. A writer that never pauses cannot prolong the drain.
	ptyHolds = 128 << 10
)

// pump moves output to the screen and queued input to the pty until the
// program exits. With neither to move, it never wakes.
func (p *Pane) pump(g *program) {
	defer close(g.pumped)
	var lastOutput time.Time
	steady := 0
	for {
		p.mu.Lock()
		g.napping = false
		if g.exited {
			p.mu.Unlock()
			return
		}
		g.flushInput()
		n := p.drain(g, 32<<10)
		now := time.Now()
		if n > 0 {
			steady++
			if n >= trickle || now.Sub(lastOutput) > 2*hiddenNap {
				steady = 0
			}
			lastOutput = now
		}
		timeout := p.log.tend(p.screen, now)
		if nap := p.nap(); n > 0 && steady > 3 && nap > 0 && now.After(g.eagerUntil) && len(g.queue) == 0 {
			g.napping, timeout = true, nap
		}
		read, write := !g.napping && !g.hungUp, len(g.queue) > 0
		p.mu.Unlock()
		g.sleep(read, write, timeout)
	}
}

func (p *Pane) nap() time.Duration {
	nap := hiddenNap
	for v := range p.viewers {
		switch v.role {
		case attached:
			return 0
		case watching:
			nap = watchedNap
		}
	}
	return nap
}

// rouse ends a nap and rules out another for a while.
func (g *program) rouse() {
	if until := time.Now().Add(afterInput); until.After(g.eagerUntil) {
		g.eagerUntil = until
	}
	if g.napping {
		g.napping = false
		g.interrupt()
	}
}

// sleep waits for the pty, an interruption, or a timeout that is not zero. It
// uses select because macOS cannot poll a terminal.
func (g *program) sleep(read, write bool, timeout time.Duration) {
	var reads, writes unix.FdSet
	reads.Set(g.wake[0])
	if read {
		reads.Set(g.pty)
	}
	if write {
		writes.Set(g.pty)
	}
	var limit *unix.Timeval
	if timeout > 0 {
		limit = new(unix.NsecToTimeval(int64(timeout)))
	}
	if _, err := unix.Select(max(g.pty, g.wake[0])+1, &reads, &writes, nil, limit); err == nil && reads.IsSet(g.wake[0]) {
		var interruptions [64]byte
		_, _ = unix.Read(g.wake[0], interruptions[:])
	}
}

// catchUp puts on the screen all that the program has written so far.
func (p *Pane) catchUp() {
	if g := p.program; g != nil && p.drain(g, ptyHolds) > 0 {
		g.interrupt() // The log may now need the pump.
	}
}

// drain reads until the pty is empty or about limit bytes are in.
func (p *Pane) drain(g *program, limit int) (total int) {
	for total < limit && !g.hungUp {
		n, err := unix.Read(g.pty, g.buf)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			if g.hungUp = !errors.Is(err, unix.EAGAIN); g.hungUp {
				g.dropInput()
			}
			break
		}
		total += n
		_, _ = p.screen.Write(g.buf[:n])
		if replies := p.screen.TakeReplies(); len(replies) > 0 && g.queued < maxQueued {
			g.send(replies, nil)
		}
		p.relay()
		p.log.output(g.buf[:n])
	}
	if total > 0 {
		p.output += int64(total)
		p.log.flush()
		p.announce()
	}
	return total
}

// announce tells the owner and the viewers that the screen has changed.
func (p *Pane) announce() {
	nudge(p.changed)
	if now := p.screen.Signals(); now != p.signals {
		p.signals = now
		nudge(p.signalled)
	}
	for v := range p.viewers {
		if !v.relayed {
			v.outdate()
		}
	}
}
