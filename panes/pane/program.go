package pane

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/wavedeck/wavedeck/internal/socket"
	"golang.org/x/sys/unix"
)

// program is one command and its pty. The descriptors are bare ones, kept from
// Go's poller, which would wake for every write even while output is batched.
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

	eagerUntil time.Time // no output is batched before this
	slowSince  time.Time // since when the output has been slow and steady
	lastOutput time.Time
	batchDelay time.Duration
	batching   bool // the pump waits for batchTimer instead of the pty
	batchTimer *time.Timer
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
	prog, tty, err := openPty()
	if err != nil {
		return fmt.Errorf("opening a pty: %w", err)
	}
	defer tty.Close()
	prog.setSize(sizeOf(p.screen))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := cmd.Start(); err != nil {
		prog.close()
		return err
	}
	if p.output > 0 {
		p.screen = blankAfter(p.screen)
		if p.background != nil {
			p.screen.SetBackground(p.background)
		}
		_ = p.log.restart(p.screen) // A full disk must not stop the worker; Close reports it.
		p.redraw()
	}
	prog.cmd = cmd
	prog.eagerUntil = time.Now().Add(startUp)
	p.program = prog
	go p.pump(prog)
	return nil
}

// Wait returns what cmd.Wait does, once all that the command wrote is on the
// screen. It does not wait for descendants that still hold the pty.
func (p *Pane) Wait() error {
	p.mu.Lock()
	prog := p.program
	p.mu.Unlock()
	if prog == nil {
		return ErrEnded
	}
	err := prog.cmd.Wait()

	p.mu.Lock()
	prog.exited = true
	prog.interrupt()
	p.mu.Unlock()
	<-prog.pumped

	p.mu.Lock()
	defer p.mu.Unlock()
	p.catchUp()
	p.log.restartIfBehind(p.screen)
	prog.dropInput()
	prog.close()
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

	prog := &program{
		tty: tty.Name(), pty: -1, wake: [2]int{-1, -1},
		pumped: make(chan struct{}), buf: make([]byte, 16<<10), batchTimer: time.NewTimer(0),
	}
	for fd, f := range map[*int]*os.File{&prog.pty: master, &prog.wake[0]: r, &prog.wake[1]: w} {
		*fd, err = unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
		if err == nil {
			err = unix.SetNonblock(*fd, true)
		}
		if *fd >= unix.FD_SETSIZE {
			err = unix.EMFILE // select cannot take it; a host opens its pty before it watches any folder
		}
		if err != nil {
			prog.close()
			return nil, nil, errors.Join(err, tty.Close())
		}
	}
	// Without IUTF8, backspace in a cooked line removes one byte of a character.
	if t, err := unix.IoctlGetTermios(int(tty.Fd()), getTermios); err == nil {
		t.Iflag |= unix.IUTF8
		_ = unix.IoctlSetTermios(int(tty.Fd()), setTermios, t)
	}
	return prog, tty, nil
}

func (prog *program) setSize(s size) {
	_ = unix.IoctlSetWinsize(prog.pty, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(s.cols), Row: uint16(s.rows)})
}

// interrupt sends the pump round its loop again.
func (prog *program) interrupt() {
	if prog.batching {
		prog.batching = false
		prog.batchTimer.Reset(0)
	} else {
		_, _ = socket.WriteNow(prog.wake[1], []byte{0})
	}
}

func (prog *program) close() {
	prog.batchTimer.Stop()
	for _, fd := range []int{prog.pty, prog.wake[0], prog.wake[1]} {
		_ = unix.Close(fd)
	}
}
