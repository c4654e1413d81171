package pane

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// program is one command and its pty. The descriptors are bare ones, kept from
// Go's poller, which would wake for every write even while the pump naps.
type program struct {
	cmd    *exec.Cmd
	pty    int
	tty    string // the path of its other end
	wake   [2]int // a pipe that interrupts the pump
	pumped chan struct{}
	buf    []byte
	queue  []*chunk // input that the pty has not taken yet
	queued int
	hungUp bool // nothing holds the other end any more
	exited bool

	eagerUntil, trickleBegan, lastOutput time.Time
	nap                                  time.Duration // as the output so far has earned
	napping                              bool
	alarm                                *time.Timer // ends a nap
}

// Start runs cmd as the leader of a new session on a new pty; its pid is
// cmd.Process.Pid. An earlier command's text moves into the history, and the
// screen's Signals start again from zero. The caller sets TERM.
func (p *Pane) Start(cmd *exec.Cmd) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.program != nil || p.closed {
		return errors.New("the pane is in use or closed")
	}
	g, tty, err := openPty()
	if err != nil {
		return fmt.Errorf("opening a pty: %w", err)
	}
	defer tty.Close()
	g.setSize(sizeOf(p.screen))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := cmd.Start(); err != nil {
		g.close()
		return err
	}
	if p.output > 0 {
		p.screen = blankAfter(p.screen)
		_ = p.log.restart(p.screen) // A full disk must not stop the worker; Close reports it.
		p.redraw()
	}
	g.cmd = cmd
	g.eagerUntil = time.Now().Add(startUp)
	p.program = g
	go p.pump(g)
	return nil
}

// Wait returns what cmd.Wait does, once all that the command wrote is on the
// screen. It does not wait for descendants that still hold the pty.
func (p *Pane) Wait() error {
	p.mu.Lock()
	g := p.program
	p.mu.Unlock()
	if g == nil {
		return ErrEnded
	}
	err := g.cmd.Wait()

	p.mu.Lock()
	g.exited = true
	g.interrupt()
	p.mu.Unlock()
	<-g.pumped

	p.mu.Lock()
	defer p.mu.Unlock()
	p.catchUp()
	p.log.settle(p.screen)
	g.dropInput()
	g.close()
	p.program = nil
	return err
}

func openPty() (*program, *os.File, error) {
	master, tty, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer master.Close()
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, tty.Close())
	}
	defer r.Close()
	defer w.Close()

	g := &program{tty: tty.Name(), pty: -1, wake: [2]int{-1, -1}, pumped: make(chan struct{}), buf: make([]byte, 16<<10), alarm: time.NewTimer(0)}
	for fd, f := range map[*int]*os.File{&g.pty: master, &g.wake[0]: r, &g.wake[1]: w} {
		if *fd, err = unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0); err == nil {
			err = unix.SetNonblock(*fd, true)
		}
		if *fd >= unix.FD_SETSIZE {
			err = unix.EMFILE
		}
		if err != nil {
			g.close()
			return nil, nil, errors.Join(err, tty.Close())
		}
	}
	// Without IUTF8, backspace in a cooked line removes one byte of a character.
	if t, err := unix.IoctlGetTermios(int(tty.Fd()), getTermios); err == nil {
		t.Iflag |= unix.IUTF8
		_ = unix.IoctlSetTermios(int(tty.Fd()), setTermios, t)
	}
	return g, tty, nil
}

func (g *program) setSize(s size) {
	_ = unix.IoctlSetWinsize(g.pty, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(s.cols), Row: uint16(s.rows)})
}

// interrupt sends the pump round its loop again.
func (g *program) interrupt() {
	if g.napping {
		g.napping = false
		g.alarm.Reset(0)
	} else {
		_, _ = writeNow(g.wake[1], []byte{0})
	}
}

func (g *program) close() {
	g.alarm.Stop()
	for _, fd := range []int{g.pty, g.wake[0], g.wake[1]} {
		_ = unix.Close(fd)
	}
}
