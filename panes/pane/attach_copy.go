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

// An attachment copies a pane's output to a terminal, and sends the terminal's keys while it
// waits for that. One thread does both, so no read of the terminal is left pending to steal a key afterwards.
type attachment struct {
	*conn
	socket, terminal int
	out              io.Writer
	hint             string
	detacher         *screen.Detacher
	background       backgroundFilter
	keys             []byte

	keysEnded bool
	keysErr   error // why they ended; nil for the detach key
}

func (a Address) newAttachment(t Terminal, detachKey screen.Key, hint string) (*attachment, error) {
	terminal := int(t.In.Fd())
	if terminal >= unix.FD_SETSIZE {
		return nil, fmt.Errorf("reading the terminal: %w", unix.EMFILE)
	}
	conn, err := dial(a.Socket, kindAttach, t.size().encode())
	if err != nil {
		return nil, err
	}
	c := &attachment{conn: conn, terminal: terminal, out: t.Out, hint: hint, keys: make([]byte, 16<<10)}
	c.detacher = screen.NewDetacher(detachKey)
	c.background.found = func(colour rgb) { _ = c.request(kindBackground, colour[:]) } // the next read fails too
	return c, conn.raw.Control(func(fd uintptr) { c.socket = int(fd) })
}

// run copies the pane's output to the terminal, with the hint over the first paint.
func (c *attachment) run() error {
	for records := readRecords(c); ; c.hint = "" {
		_, out, err := records.next()
		if c.keysEnded {
			return c.keysErr
		} else if err != nil {
			return ended(err)
		}
		if _, err := c.out.Write(append(out, c.hint...)); err != nil {
			return fmt.Errorf("writing to the terminal: %w", err)
		}
	}
}

func (c *attachment) Read(b []byte) (int, error) {
	for !c.keysEnded {
		hasKeys, hasOutput, err := c.wait()
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return 0, err
		}
		if hasKeys {
			c.sendKeys()
		}
		if hasOutput {
			return c.conn.Read(b)
		}
	}
	return 0, io.EOF
}

// wait waits for the terminal or the socket to be readable. It needs select, because macOS cannot poll a terminal.
// But select takes no descriptor above 1,023, and a dashboard may have more than that open. Such a socket is polled,
// and the terminal is checked between polls.
func (c *attachment) wait() (hasKeys, hasOutput bool, err error) {
	var ready unix.FdSet
	ready.Set(c.terminal)
	if c.socket < unix.FD_SETSIZE {
		ready.Set(c.socket)
		_, err = unix.Select(max(c.socket, c.terminal)+1, &ready, nil, nil, nil)
		return ready.IsSet(c.terminal), ready.IsSet(c.socket), err
	}
	polled, err := unix.Poll([]unix.PollFd{{Fd: int32(c.socket), Events: unix.POLLIN}}, keyPollMillis)
	if err != nil {
		return false, false, err
	}
	_, err = unix.Select(c.terminal+1, &ready, nil, nil, &unix.Timeval{})
	return ready.IsSet(c.terminal), polled > 0, err
}

func (c *attachment) sendKeys() {
	n, err := unix.Read(c.terminal, c.keys)
	if errors.Is(err, unix.EINTR) || errors.Is(err, unix.EAGAIN) {
		return
	}
	if n <= 0 {
		c.keysEnded = true
		c.keysErr = fmt.Errorf("reading the terminal: %w", errors.Join(io.EOF, err))
		return
	}
	forward, detach := c.detacher.Feed(c.background.filter(c.keys[:n]))
	if len(forward) > 0 {
		c.keysErr = c.request(kindInput, forward)
	}
	c.keysEnded = detach || c.keysErr != nil
}
