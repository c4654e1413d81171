package pane

import (
	"context"
	"errors"
	"fmt"
	"image/color"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/wavedeck/wavedeck/panes/screen"
)

// terminal is a person's terminal: a real pty whose other end is an emulator that
// answers queries, as a real one would.
type terminal struct {
	*testing.T
	master, tty *os.File
	screen      *screen.Screen
	output      chan []byte
	attached    chan error
	cooked      unix.Termios
	answered    bool
}

func attach(ctx context.Context, t *testing.T, p *Pane, cols, rows int) *terminal {
	term := newTerminal(t, cols, rows)
	term.attach(ctx, p.addr)
	return term
}

func newTerminal(t *testing.T, cols, rows int) *terminal {
	term := &terminal{T: t, screen: screen.New(cols, rows), output: make(chan []byte), attached: make(chan error, 1)}
	var err error
	if term.master, term.tty, err = pty.Open(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = term.tty.Close(), term.master.Close() })
	_ = pty.Setsize(term.master, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)})
	term.cooked = *must(unix.IoctlGetTermios(int(term.tty.Fd()), getTermios))
	go func() {
		for {
			b := make([]byte, 4096)
			n, err := term.master.Read(b)
			if err != nil {
				return
			}
			select {
			case term.output <- b[:n]: // nothing more is read while the test does not look
			case <-t.Context().Done():
				return
			}
		}
	}()
	must(term.tty.WriteString("shell$ "))
	return term
}

func (term *terminal) attach(ctx context.Context, address Address) {
	go func() {
		term.attached <- address.Attach(ctx, Terminal{In: term.tty, Out: term.tty, Name: "api"})
	}()
}

func (term *terminal) see(text string) {
	for !strings.Contains(term.screen.Text(), text) {
		must(term.screen.Write(<-term.output))
		replies := term.screen.TakeReplies()
		if len(replies) == 0 {
			continue
		}
		// Attach itself asks once, for the background colour.
		if term.answered || !strings.HasPrefix(string(replies), backgroundReply) {
			term.Errorf("a query reached the outer terminal, which answered %q", replies)
		}
		term.answered = true
		must(term.master.Write(replies))
	}
}

// restored checks the modes, and that the next line typed goes to the shell.
func (term *terminal) restored() {
	term.Helper()
	must(term.master.WriteString("next\n"))
	term.see("shell$ next")
	line := make([]byte, 16)
	if got := string(line[:must(term.tty.Read(line))]); got != "next\n" {
		term.Errorf("the shell read %q", got)
	}
	if got := term.screen.Signals().Modes; got != screen.New(1, 1).Signals().Modes || !term.screen.Frame(0, 0).Cursor.Visible {
		term.Errorf("modes left behind: %+v", got)
	}
	if *must(unix.IoctlGetTermios(int(term.tty.Fd()), getTermios)) != term.cooked {
		term.Error("the line settings changed")
	}
}

const greedy = `stty raw -echo; printf '\033[?1049h\033[?1003h\033[?1006h\033[?2004h\033[?1004h\033[?1h\033[>1u\033[>4;2m\033[?25l\nready\r\n'; `

func TestAttachRestoresTheTerminalHoweverItEnds(t *testing.T) {
	press := func(key string) func(*terminal, *Pane, func()) {
		return func(term *terminal, _ *Pane, _ func()) { must(term.master.WriteString(key)) }
	}
	for name, c := range map[string]struct {
		end  func(term *terminal, p *Pane, cancel func())
		want error
	}{
		"legacy key":          {press("\x1c"), nil},
		"kitty key":           {press("\x1b[92;5u"), nil},
		"modifyOtherKeys key": {press("\x1b[27;5;92~"), nil},
		"the host ends":       {func(_ *terminal, p *Pane, _ func()) { _ = p.Close() }, ErrEnded},
		"cancelled":           {func(_ *terminal, _ *Pane, cancel func()) { cancel() }, context.Canceled},
		"SIGTERM":             {func(*terminal, *Pane, func()) { _ = syscall.Kill(os.Getpid(), syscall.SIGTERM) }, context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			p := running(t, greedy+"cat -v")
			awaitText(t, p, "ready")
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			term := newTerminal(t, 90, 25)
			term.attach(ctx, p.addr)
			term.see(`api · ctrl+\ detaches`)
			must(term.master.WriteString("\x03\x1b[13;2u\x1b[<0;3;4M\x1b"))
			term.see("^C^[[13;2u^[[<0;3;4M^[")
			if m := term.screen.Signals().Modes; m.Mouse != 1003 || m.KittyKeys != 1 || !m.BracketedPaste {
				t.Errorf("the program's modes did not reach the terminal: %+v", m)
			}
			c.end(term, p, cancel)
			if err := <-term.attached; !errors.Is(err, c.want) {
				t.Errorf("Attach returned %v", err)
			}
			term.restored()
		})
	}
}

func TestAttachedAQueryIsAnsweredOnce(t *testing.T) {
	p := running(t, greedy+`head -c 1 >/dev/null; printf '\033[c\033[6n\033]11;?\007asked'; cat -v`)
	term := attach(t.Context(), t, p, 100, 25)
	term.see("ready")
	must(term.master.WriteString("x"))
	term.see("rgb:")
	must(term.master.WriteString("\x1c"))
	<-term.attached
}

func TestAttachFollowsTheTerminalsSize(t *testing.T) {
	p := running(t, "echo; echo ready; cat")
	term := attach(t.Context(), t, p, 20, 4)
	term.see("ready")
	awaitSize(t, p, 60, 12)
	must(term.master.WriteString("cropped"))
	term.see("cropped")
	_ = pty.Setsize(term.master, &pty.Winsize{Cols: 132, Rows: 43})
	_ = syscall.Kill(os.Getpid(), syscall.SIGWINCH)
	awaitSize(t, p, 132, 43)
	must(term.master.WriteString("\x1c"))
	<-term.attached
}

func TestAttachTellsTheProgramTheBackground(t *testing.T) {
	p := running(t, `stty raw -echo; echo ready; head -c 1; printf '\033]11;?\007'; cat -v`)
	term := attach(t.Context(), t, p, 100, 25)
	term.screen.SetBackground(color.RGBA{R: 0xfd, G: 0xf6, B: 0xe3, A: 0xff})
	term.see("ready")
	for known := false; !known; runtime.Gosched() {
		p.Look(func(*screen.Screen) { known = p.background != nil })
	}
	must(term.master.WriteString("x"))
	term.see("x^[]11;rgb:fdfd/f6f6/e3e3") // the x comes first, so the terminal's own reply was not taken for keys
	must(term.master.WriteString("\x1c"))
	<-term.attached
}

func TestABackgroundReplyIsTakenOutOfTheKeysWhereverItIsCut(t *testing.T) {
	for _, end := range []string{"\a", "\x1b\\"} {
		input := "a" + backgroundReply + "rgb:ffff/8080/0000" + end + "b"
		for cut := 1 + len(backgroundReply); cut <= len(input); cut++ {
			var found rgb
			f := backgroundFilter{found: func(c rgb) { found = c }}
			keys := string(f.filter([]byte(input[:cut]))) + string(f.filter([]byte(input[cut:])))
			if keys != "ab" || found != (rgb{0xff, 0x80, 0}) {
				t.Errorf("%q cut at %d gave the keys %q and the colour %v", input, cut, keys, found)
			}
		}
	}
}

func TestAttachWorksWithMoreDescriptorsThanSelectTakes(t *testing.T) {
	p := running(t, "echo; echo ready; cat")
	term := newTerminal(t, 80, 24)
	for last := 0; last < unix.FD_SETSIZE; {
		f, err := os.Open(os.DevNull)
		if err != nil {
			t.Skip("cannot open that many descriptors:", err)
		}
		defer f.Close()
		last = int(f.Fd())
	}
	term.attach(t.Context(), p.addr)
	term.see("ready")
	must(term.master.WriteString("echoed"))
	term.see("echoed")
	must(term.master.WriteString("\x1c"))
	if err := <-term.attached; err != nil {
		t.Error(err)
	}
}

func TestAPaneKnowsWhenAPersonIsAtIt(t *testing.T) {
	p := running(t, "echo; echo ready; cat")
	awaitAttended := func(want bool) {
		for p.Attended() != want {
			<-p.AttendanceChanged()
		}
	}
	tile := must(p.addr.Watch(80, 24))
	defer tile.Close()
	must(tile.Next())
	if p.Attended() {
		t.Fatal("a tile that only watches counts as a person")
	}

	typing := must(p.addr.Attend())
	awaitAttended(true)
	_ = typing.Close()
	awaitAttended(false)

	term := attach(t.Context(), t, p, 80, 24)
	term.see("ready")
	awaitAttended(true)
	must(term.master.WriteString("\x1c"))
	<-term.attached
	awaitAttended(false)
}

func TestATerminalThatFallsBehindGetsTheEndOfTheOutput(t *testing.T) {
	const lines = 30000
	p := running(t, fmt.Sprint("echo; echo ready; read _; seq ", lines, "; cat"))
	term := newTerminal(t, 80, 24)
	term.attach(t.Context(), p.addr)
	term.see("ready")
	must(term.master.WriteString("\r"))
	awaitText(t, p, fmt.Sprint(lines))
	term.see(fmt.Sprint(lines-1, "\n", lines))
	if !strings.Contains(term.screen.Text(), fmt.Sprint(lines-10, "\n", lines-9, "\n")) {
		t.Errorf("the screen is:\n%s", term.screen.Text())
	}
}
