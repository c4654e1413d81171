package pane

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// Waking costs far more than reading, so a steady trickle (a spinner) is left
// to gather in the pty between naps. A nap is an eighth of the time that the
// trickle has lasted, which bounds what a sudden burst can lose to it. There
// are none while someone may be waiting on an answer: at start-up, when
// attached, and after any input.
const (
	shortestNap = 10 * time.Millisecond
	longestNap  = 200 * time.Millisecond
	startUp     = 2 * time.Second
	afterInput  = time.Second
	// A pty holds less than this, so it is all that had been written when a
	// drain began. A writer that never pauses cannot prolong the drain.
	ptyHolds = 128 << 10
)

// pump moves output to the screen and queued input to the pty until the
// program exits. With neither to move, it never wakes.
func (p *Pane) pump(g *program) {
	defer close(g.pumped)
	for {
		p.mu.Lock()
		g.napping = false
		if g.exited {
			p.mu.Unlock()
			return
		}
		g.flushInput()
		n, now := p.drain(g, 32<<10), time.Now()
		timeout := p.log.tend(p.screen, now)
		nap := n > 0 && g.nap >= shortestNap && now.After(g.eagerUntil) && len(g.queue) == 0 && timeout == 0 && !p.anyAttached()
		if g.napping = nap; nap {
			g.alarm.Reset(g.nap)
		}
		read, write := !g.hungUp, len(g.queue) > 0
		p.mu.Unlock()
		if nap {
			<-g.alarm.C
		} else {
			g.sleep(read, write, timeout)
		}
	}
}

// measure sets the next nap by the n bytes that were just drained.
func (g *program) measure(n int) {
	now := time.Now()
	if n >= trickle || now.Sub(g.lastOutput) > 2*longestNap {
		g.trickleBegan = now
	}
	g.lastOutput, g.nap = now, min(now.Sub(g.trickleBegan)/8, longestNap)
}

func (p *Pane) anyAttached() bool {
	for v := range p.viewers {
		if v.role == attached {
			return true
		}
	}
	return false
}

// rouse ends a nap and rules out another for a while.
func (g *program) rouse() {
	if until := time.Now().Add(afterInput); until.After(g.eagerUntil) {
		g.eagerUntil = until
	}
	if g.napping {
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
		_, _ = readNow(g.wake[0], interruptions[:])
	}
}

// catchUp puts on the screen all that the program has written so far.
func (p *Pane) catchUp() {
	if g := p.program; g != nil && p.drain(g, ptyHolds) > 0 && p.log.behind() {
		g.interrupt() // to tend the log
	}
}

// drain reads until the pty is empty or about limit bytes are in.
func (p *Pane) drain(g *program, limit int) (total int) {
	for total < limit && !g.hungUp {
		n, err := readNow(g.pty, g.buf)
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
		g.measure(total)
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
