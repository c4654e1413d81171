package pane

import (
	"errors"
	"fmt"
	"io"

	"golang.org/x/sys/unix"

	"github.com/wavedeck/wavedeck/panes/screen"
)

// keyPollMillis is how often the terminal is checked for keys when select cannot take the socket.
const keyPollMillis = 5

// attachIO reads a pane's output, and sends a terminal's keys while it waits for that. One thread does both, so a
// key's echo wakes no other thread, and no read of the terminal is left pending to steal a key afterwards.
type attachIO struct {
	conn             *conn
	socket, terminal int
	detacher         *screen.Detacher
	background       backgroundFilter
	keys             []byte

	keysEnded bool
	keysErr   error // why they ended; nil for the detach key
}

func newAttachIO(c *conn, terminal int, detachKey screen.Key, onBackground func(rgb)) (*attachIO, error) {
	if terminal >= unix.FD_SETSIZE {
		return nil, fmt.Errorf("reading the terminal: %w", unix.EMFILE)
	}
	a := &attachIO{
		conn:       c,
		terminal:   terminal,
		detacher:   screen.NewDetacher(detachKey),
		background: backgroundFilter{found: onBackground},
		keys:       make([]byte, 16<<10),
	}
	return a, c.raw.Control(func(fd uintptr) { a.socket = int(fd) })
}

func (a *attachIO) Read(b []byte) (int, error) {
	for !a.keysEnded {
		hasKeys, hasOutput, err := a.wait()
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return 0, err
		}
		if hasKeys {
			a.sendKeys()
		}
		if hasOutput {
			return a.conn.Read(b)
		}
	}
	return 0, io.EOF
}

// wait waits for the terminal or the socket to be readable. It needs select, because macOS cannot poll a terminal.
// But select takes no descriptor above 1,023, and a dashboard may have more than that open. Such a socket is polled,
// and the terminal is checked between polls.
func (a *attachIO) wait() (hasKeys, hasOutput bool, err error) {
	var ready unix.FdSet
	ready.Set(a.terminal)
	if a.socket < unix.FD_SETSIZE {
		ready.Set(a.socket)
		_, err = unix.Select(max(a.socket, a.terminal)+1, &ready, nil, nil, nil)
		return ready.IsSet(a.terminal), ready.IsSet(a.socket), err
	}
	polled, err := unix.Poll([]unix.PollFd{{Fd: int32(a.socket), Events: unix.POLLIN}}, keyPollMillis)
	if err != nil {
		return false, false, err
	}
	_, err = unix.Select(a.terminal+1, &ready, nil, nil, &unix.Timeval{})
	return ready.IsSet(a.terminal), polled > 0, err
}

func (a *attachIO) sendKeys() {
	n, err := unix.Read(a.terminal, a.keys)
	if errors.Is(err, unix.EINTR) || errors.Is(err, unix.EAGAIN) {
		return
	}
	if n <= 0 {
		a.keysEnded = true
		a.keysErr = fmt.Errorf("reading the terminal: %w", errors.Join(io.EOF, err))
		return
	}
	forward, detach := a.detacher.Feed(a.background.filter(a.keys[:n]))
	if len(forward) > 0 {
		a.keysErr = a.conn.request(kindInput, forward)
	}
	a.keysEnded = detach || a.keysErr != nil
}
