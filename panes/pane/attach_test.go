package pane

import (
	"context"
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/wavedeck/wavedeck/panes/screen"
)

// desk is a person's terminal: a real pty whose far end is an emulator that
// answers queries, as a real one would.
type desk struct {
	*testing.T
	master, tty *os.File
	screen      *screen.Screen
	output      chan []byte
	attached    chan error
	cooked      unix.Termios
}

func attach(ctx context.Context, t *testing.T, p *Pane, cols, rows int) *desk {
	d := &desk{T: t, screen: screen.New(cols, rows), output: make(chan []byte, 1024), attached: make(chan error, 1)}
	var err error
	if d.master, d.tty, err = pty.Open(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = d.tty.Close(), d.master.Close() })
	_ = pty.Setsize(d.master, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)})
	d.cooked = *must(unix.IoctlGetTermios(int(d.tty.Fd()), getTermios))
	go func() {
		for {
			b := make([]byte, 4096)
			n, err := d.master.Read(b)
			if err != nil {
				return
			}
			d.output <- b[:n]
		}
	}()
	must(d.tty.WriteString("shell$ "))
	go func() {
		d.attached <- p.addr.Attach(ctx, Terminal{In: d.tty, Out: d.tty, Name: "api"})
	}()
	return d
}

func (d *desk) see(text string) {
	for !strings.Contains(d.screen.Text(), text) {
		must(d.screen.Write(<-d.output))
		if replies := d.screen.TakeReplies(); len(replies) > 0 {
			d.Errorf("a query reached the outer terminal, which answered %q", replies)
		}
	}
}

// restored checks the modes, and that the next line typed goes to the shell.
func (d *desk) restored() {
	d.Helper()
	must(d.master.WriteString("next\n"))
	d.see("shell$ next")
	line := make([]byte, 16)
	if got := string(line[:must(d.tty.Read(line))]); got != "next\n" {
		d.Errorf("the shell read %q", got)
	}
	if got := d.screen.Signals().Modes; got != screen.New(1, 1).Signals().Modes || !d.screen.Frame(0, 0).Cursor.Visible {
		d.Errorf("modes left behind: %+v", got)
	}
	if *must(unix.IoctlGetTermios(int(d.tty.Fd()), getTermios)) != d.cooked {
		d.Error("the line settings changed")
	}
}

const greedy = `stty raw -echo; printf '\033[?1049h\033[?1003h\033[?1006h\033[?2004h\033[?1004h\033[?1h\033[>1u\033[>4;2m\033[?25l\nready\r\n'; `

func TestAttachRestoresTheTerminalHoweverItEnds(t *testing.T) {
	press := func(key string) func(*desk, *Pane, func()) {
		return func(d *desk, _ *Pane, _ func()) { must(d.master.WriteString(key)) }
	}
	for name, c := range map[string]struct {
		end  func(d *desk, p *Pane, cancel func())
		want error
	}{
		"legacy key":          {press("\x1c"), nil},
		"kitty key":           {press("\x1b[92;5u"), nil},
		"modifyOtherKeys key": {press("\x1b[27;5;92~"), nil},
		"the host ends":       {func(_ *desk, p *Pane, _ func()) { _ = p.Close() }, ErrEnded},
		"cancelled":           {func(_ *desk, _ *Pane, cancel func()) { cancel() }, context.Canceled},
		"SIGTERM":             {func(*desk, *Pane, func()) { _ = syscall.Kill(os.Getpid(), syscall.SIGTERM) }, context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			p := running(t, greedy+"cat -v")
			awaitText(t, p, "ready")
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			d := attach(ctx, t, p, 90, 25)
			d.see(`api · ctrl+\ detaches`)
			must(d.master.WriteString("\x03\x1b[13;2u\x1b[<0;3;4M\x1b"))
			d.see("^C^[[13;2u^[[<0;3;4M^[")
			if m := d.screen.Signals().Modes; m.Mouse != 1003 || m.KittyKeys != 1 || !m.BracketedPaste {
				t.Errorf("the program's modes did not reach the terminal: %+v", m)
			}
			c.end(d, p, cancel)
			if err := <-d.attached; !errors.Is(err, c.want) {
				t.Errorf("Attach returned %v", err)
			}
			d.restored()
		})
	}
}

func TestAttachedAQueryIsAnsweredOnce(t *testing.T) {
	p := running(t, greedy+`head -c 1 >/dev/null; printf '\033[c\033[6n\033]11;?\007asked'; cat -v`)
	d := attach(t.Context(), t, p, 100, 25)
	d.see("ready")
	must(d.master.WriteString("x"))
	d.see("rgb:")
	must(d.master.WriteString("\x1c"))
	<-d.attached
}

func TestAttachFollowsTheTerminalsSize(t *testing.T) {
	p := running(t, "echo; echo ready; cat")
	d := attach(t.Context(), t, p, 20, 4)
	d.see("ready")
	awaitSize(t, p, 60, 12)
	must(d.master.WriteString("cropped"))
	d.see("cropped")
	_ = pty.Setsize(d.master, &pty.Winsize{Cols: 132, Rows: 43})
	_ = syscall.Kill(os.Getpid(), syscall.SIGWINCH)
	awaitSize(t, p, 132, 43)
	must(d.master.WriteString("\x1c"))
	<-d.attached
}
