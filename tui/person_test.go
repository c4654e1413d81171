package tui

import (
	"flag"
	"os"
	"os/exec"
	"testing"

	"github.com/wavedeck/wavedeck/panes/clitest"
	"github.com/wavedeck/wavedeck/panes/ptytest"
)

func TestMain(m *testing.M) {
	if os.Getenv(panicking) != "" {
		panicInAFeed()
		return
	}
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "30")
	os.Exit(clitest.Main(m))
}

const (
	detach   = "\x1c"
	escape   = "\x1b[27u" // as kitty sends it, so that no later key can join it
	ctrlG    = "\x07"
	ctrlO    = "\x0f"
	ctrlS    = "\x13"
	ctrlU    = "\x15"
	shiftTab = "\x1b[Z"
)

func paste(s string) string { return "\x1b[200~" + s + "\x1b[201~" }

// A person uses the real binary in a real pty.
type person struct {
	*ptytest.Terminal
	t testing.TB
}

func openTerminal(w *clitest.World, cmd *exec.Cmd, cols, rows int) person {
	w.T.Helper()
	d, err := ptytest.Start(cmd, cols, rows)
	if err != nil {
		w.T.Fatal(err)
	}
	w.T.Cleanup(d.Close)
	return person{d, w.T}
}

func dashboard(w *clitest.World, cols, rows int) person {
	return openTerminal(w, w.Command(), cols, rows)
}

func (p person) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// do types keys, and waits for the texts.
func (p person) do(keys string, texts ...string) {
	p.t.Helper()
	p.Type(keys)
	p.must(p.WaitForText(texts...))
}

func newWorld(t *testing.T, files ...string) *clitest.World {
	t.Parallel()
	return clitest.New(t, append([]string{"README", "A shop.\n"}, files...)...).With("NO_COLOR=", "VISUAL=", "TMUX=")
}

func dispatchScript(w *clitest.World, name, lines string, flags ...string) {
	w.T.Helper()
	w.Expect(0, append([]string{"dispatch", "--agent", "scripted", "--name", name, "--prompt", lines}, flags...)...)
}
