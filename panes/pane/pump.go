package pane

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wavedeck/wavedeck/internal/async"
	"github.com/wavedeck/wavedeck/internal/socket"
)

// Waking costs far more than reading, so slow and steady output, such as a
// spinner's, is left to gather in the pty and is read in batches. The delay
// between batches is an eighth of the time that the output has been slow, which
// bounds how long a sudden burst is held up. Nothing is batched while someone
// may be waiting for an answer: at start-up, when attached, and after any input.
const (
	minBatchDelay = 10 * time.Millisecond
	maxBatchDelay = 200 * time.Millisecond
	startUp       = 2 * time.Second
	afterInput    = time.Second
	// A pty holds less than this, so it is all that had been written when a
	// drain began. A writer that never pauses cannot prolong the drain.
	ptyCapacity = 128 << 10
)

// pump moves output to the screen and queued input to the pty until the
// program exits. With neither to move, it never wakes.
func (p *Pane) pump(prog *program) {
	defer close(prog.pumped)
	for {
		p.mu.Lock()
		prog.batching = false
		if prog.exited {
			p.mu.Unlock()
			return
		}
		prog.flushInput()
		n := p.drain(prog, 32<<10)
		p.log.flush()
		now := time.Now()
		timeout := p.log.rotateIfFull(p.screen, now)
		slowOutput := n > 0 && prog.batchDelay >= minBatchDelay
		urgent := now.Before(prog.eagerUntil) || len(prog.queue) > 0 || timeout > 0 || p.anyAttached()
		batch := slowOutput && !urgent
		prog.batching = batch
		if batch {
			prog.batchTimer.Reset(prog.batchDelay)
		}
		read, write := !prog.hungUp, len(prog.queue) > 0
		p.mu.Unlock()
		if batch {
			<-prog.batchTimer.C
		} else {
			prog.sleep(read, write, timeout)
		}
	}
}

// setBatchDelay sets the delay before the next read, given that n bytes were just read.
func (prog *program) setBatchDelay(n int) {
	now := time.Now()
	if n >= batchLimit || now.Sub(prog.lastOutput) > 2*maxBatchDelay {
		prog.slowSince = now
	}
	prog.lastOutput = now
	prog.batchDelay = min(now.Sub(prog.slowSince)/8, maxBatchDelay)
}

func (p *Pane) anyAttached() bool {
	for v := range p.viewers {
		if v.role == attached {
			return true
		}
	}
	return false
}

// stopBatching makes the pump read at once, and go on doing so for a while.
func (prog *program) stopBatching() {
	if until := time.Now().Add(afterInput); until.After(prog.eagerUntil) {
		prog.eagerUntil = until
	}
	if prog.batching {
		prog.interrupt()
	}
}

// sleep waits for the pty, an interruption, or a timeout that is not zero. It
// uses select because macOS cannot poll a terminal.
func (prog *program) sleep(read, write bool, timeout time.Duration) {
	var reads, writes unix.FdSet
	reads.Set(prog.wake[0])
	if read {
		reads.Set(prog.pty)
	}
	if write {
		writes.Set(prog.pty)
	}
	var limit *unix.Timeval
	if timeout > 0 {
		limit = new(unix.NsecToTimeval(int64(timeout)))
	}
	_, err := unix.Select(max(prog.pty, prog.wake[0])+1, &reads, &writes, nil, limit)
	if err == nil && reads.IsSet(prog.wake[0]) {
		var interruptions [64]byte
		_, _ = socket.ReadNow(prog.wake[0], interruptions[:])
	}
}

// catchUp puts on the screen, and in the log, all that the program has written so far.
func (p *Pane) catchUp() {
	p.catchUpScreen()
	p.log.flush()
}

// catchUpScreen leaves the log to its caller, or to the pump's next batch.
func (p *Pane) catchUpScreen() {
	if p.program == nil {
		return
	}
	n := p.drain(p.program, ptyCapacity)
	if n > 0 && p.log.behind() {
		p.program.interrupt() // so that the pump restarts the log
	}
}

// drain reads until the pty is empty or about limit bytes are in.
func (p *Pane) drain(prog *program, limit int) (total int) {
	for total < limit && !prog.hungUp {
		n, err := socket.ReadNow(prog.pty, prog.buf)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			prog.hungUp = !errors.Is(err, unix.EAGAIN)
			if prog.hungUp {
				prog.dropInput()
			}
			break
		}
		total += n
		_, _ = p.screen.Write(prog.buf[:n])
		p.sendReplies(prog)
		p.relay()
		p.log.add(kindOutput, prog.buf[:n])
	}
	if total > 0 {
		p.output += int64(total)
		prog.setBatchDelay(total)
		p.announce()
	}
	return total
}

// sendReplies gives the program the screen's answers to its queries.
func (p *Pane) sendReplies(prog *program) {
	replies := p.screen.TakeReplies()
	if len(replies) > 0 && prog.queued < maxQueued {
		prog.send(replies, nil)
	}
}

// announce tells the owner and the viewers that the screen has changed.
func (p *Pane) announce() {
	async.Notify(p.changed)
	if now := p.screen.Signals(); now != p.signals {
		p.signals = now
		async.Notify(p.signalled)
	}
	for v := range p.viewers {
		if !v.relayed {
			v.markStale()
		}
	}
}
