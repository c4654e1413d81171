package pane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/panes/screen"
)

// Terminal is a real terminal to hand to a pane.
type Terminal struct {
	In, Out *os.File
	// Name labels the pane in the window's title. It must be safe to print.
	Name string
	// DetachKey is a setting such as `ctrl+]`; empty means DefaultDetachKey.
	DetachKey string
}

// DefaultDetachKey is the key that leaves a pane, unless the settings name another.
const DefaultDetachKey = `ctrl+\`

// hintTime is how long the detach key is shown over the pane.
const hintTime = 2 * time.Second

// Attach gives the pane the whole terminal and every key but the detach key.
// It returns nil on that key, ErrEnded when the pane ends, and an error when
// ctx ends or the process is told to. However it returns, the terminal has its
// modes back and nothing is left reading from it.
func (a Address) Attach(ctx context.Context, t Terminal) error {
	t.DetachKey = cmp.Or(t.DetachKey, DefaultDetachKey)
	key, err := screen.ParseDetachKey(t.DetachKey)
	if err != nil {
		return err
	}
	in := int(t.In.Fd())
	if !term.IsTerminal(in) || !term.IsTerminal(int(t.Out.Fd())) {
		return apperr.Errorf("attach needs a terminal").WithHint(`"wavedeck read" prints the screen`)
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT)
	defer stop()
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)

	title := fmt.Sprintf("%s · %s detaches", t.Name, t.DetachKey)
	attached, err := a.newAttachment(t, key, t.overlay(title))
	if err != nil {
		return err
	}
	defer attached.Close()
	cooked, err := term.MakeRaw(in)
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(in, cooked) }()

	const pushTitle, popTitle = "\x1b[22;2t", "\x1b[23;2t"
	_, _ = t.Out.WriteString(pushTitle + ansi.SetWindowTitle(title) + ansi.SetModeAltScreenSaveCursor)
	_, _ = t.Out.WriteString(ansi.RequestBackgroundColor)
	defer func() { _, _ = t.Out.WriteString(screen.Restore + ansi.ResetModeAltScreenSaveCursor + popTitle) }()

	done := make(chan error, 1)
	var running sync.WaitGroup
	defer running.Wait()
	defer func() { _ = attached.CloseRead() }() // this ends run
	running.Go(func() { done <- catchPanic(attached.run) })

	hintOver := time.After(hintTime)
	for {
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-resized: // send the new size
		case <-hintOver: // sending the size again makes the pane repaint, which wipes the hint
		}
		_ = attached.request(kindAttach, t.size().encode())
	}
}

// catchPanic turns a panic into an error. Otherwise it would end the process
// with the terminal still raw.
func catchPanic(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("attach panicked: %v", r)
		}
	}()
	return f()
}

func (t Terminal) size() size {
	cols, rows, err := term.GetSize(int(t.Out.Fd()))
	if err != nil || cols == 0 || rows == 0 {
		return defaultSize
	}
	return size{cols, rows}
}

// overlay draws text at the top right, and leaves the cursor where it was.
func (t Terminal) overlay(text string) string {
	cols := t.size().cols
	text = ansi.Truncate(" "+text+" ", cols, "")
	return fmt.Sprintf("\x1b7\x1b[1;%dH\x1b[0;7m%s\x1b8", cols-ansi.StringWidth(text)+1, text)
}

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
