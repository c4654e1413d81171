package pane

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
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

	conn, err := dial(a.Socket, kindAttach, t.size().encode())
	if err != nil {
		return err
	}
	defer conn.Close()
	// The colour is a courtesy to the program, so a host that refuses it is no reason to detach.
	stream, err := newAttachIO(conn, in, key, func(c rgb) { _ = a.sendBackground(c) })
	if err != nil {
		return err
	}
	cooked, err := term.MakeRaw(in)
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(in, cooked) }()

	const pushTitle, popTitle = "\x1b[22;2t", "\x1b[23;2t"
	hint := fmt.Sprintf("%s · %s detaches", t.Name, t.DetachKey)
	_, _ = t.Out.WriteString(pushTitle + ansi.SetWindowTitle(hint) + ansi.SetModeAltScreenSaveCursor)
	_, _ = t.Out.WriteString(ansi.RequestBackgroundColor)
	defer func() { _, _ = t.Out.WriteString(screen.Restore + ansi.ResetModeAltScreenSaveCursor + popTitle) }()

	done := make(chan error, 1)
	var copying sync.WaitGroup
	defer copying.Wait()
	defer func() { _ = conn.CloseRead() }() // which ends the copying
	copying.Go(func() { done <- catchPanic(func() error { return t.show(stream, hint) }) })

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
		_ = conn.request(kindAttach, t.size().encode())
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

// show copies the pane's output to the terminal, with the hint over the first
// paint.
func (t Terminal) show(from *attachIO, hint string) error {
	records := readRecords(from)
	for first := true; ; first = false {
		_, out, err := records.next()
		if from.keysEnded {
			return from.keysErr
		} else if err != nil {
			return ended(err)
		}
		if first {
			cols := t.size().cols
			hint = ansi.Truncate(" "+hint+" ", cols, "")
			out = fmt.Appendf(out, "\x1b7\x1b[1;%dH\x1b[0;7m%s\x1b8", cols-ansi.StringWidth(hint)+1, hint)
		}
		if _, err := t.Out.Write(out); err != nil {
			return fmt.Errorf("writing to the terminal: %w", err)
		}
	}
}
