package tui

import (
	"context"
	"fmt"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
	"github.com/wavedeck/wavedeck/panes/pane"
	"github.com/wavedeck/wavedeck/panes/ptytest"
	"github.com/wavedeck/wavedeck/panes/screen"
)

// dispatchEcho starts a worker that turns on every input mode, and shows what it gets.
func dispatchEcho(w *clitest.World) {
	w.Expect(0, "dispatch", "--name", "echo", "--", "sh", "-c",
		`stty raw -echo; printf '\033[?1049h\033[?1003h\033[?1006h\033[?2004h\033[?1004h`+
			`\033[>1u\033[>4;2m\033[?25l\nlistening\r\n'; exec cat -v`)
}

// runInShell runs a command from a shell that then compares the tty's settings
// with what they were, and reads a line.
func runInShell(w *clitest.World, argv ...string) (p person, pid func() int) {
	cmd := exec.Command("sh", append([]string{"-c", `before=$(stty -g); echo prompt
		sh -c 'echo $$ > "$T/pid"; exec "$@"' sh "$@"
		[ "$before" = "$(stty -g)" ] && echo same settings
		read line; echo "read $line"; read line`, "sh"}, argv...)...)
	cmd.Dir, cmd.Env = w.Dir, w.Env
	return openTerminal(w, cmd, 120, 80), func() int {
		text, _ := os.ReadFile(filepath.Join(w.Tmp, "pid"))
		n, err := strconv.Atoi(strings.TrimSpace(string(text)))
		p.must(err)
		return n
	}
}

func (p person) checkRestored() {
	p.t.Helper()
	p.do("", "same settings")
	p.do("next\r", "read next")
	p.WithScreen(func(s *screen.Screen) {
		if got := s.Signals().Modes; got != screen.New(1, 1).Signals().Modes || !s.Frame(0, 0).Cursor.Visible {
			p.t.Errorf("modes left behind: %+v, cursor %+v", got, s.Frame(0, 0).Cursor)
		}
	})
}

func TestTheTerminalIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	terminate := func(p person, pid int) { p.must(syscall.Kill(pid, syscall.SIGTERM)) }
	attached := func(p person) { p.do("\r", `echo · ctrl+\ detaches`) }
	for name, end := range map[string]func(p person, pid int){
		"quit":                   func(p person, _ int) { p.Type("q") },
		"SIGTERM":                terminate,
		"detach, then quit":      func(p person, _ int) { attached(p); p.do("\x1b[92;5u", "q quit"); p.Type("q") },
		"SIGTERM while attached": func(p person, pid int) { attached(p); terminate(p, pid) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			dispatchEcho(w)
			p, pid := runInShell(w, clitest.Bin)
			p.do("", "listening", "q quit")
			end(p, pid())
			p.checkRestored()
		})
	}
}

func TestDetachingLeavesTheTerminalAsItWasAndTheWorkerRunning(t *testing.T) {
	w := newWorld(t)
	dispatchEcho(w)
	p, _ := runInShell(w, clitest.Bin, "attach", "echo")
	p.do("", "listening")
	p.Type(detach)
	p.checkRestored()
	if !w.Worker("echo").Live {
		t.Error("the worker ended")
	}
}

// The program that panics is this test binary.
func TestAPanicInAFeedLeavesTheTerminalAsItWas(t *testing.T) {
	p, _ := runInShell(newWorld(t).With(panicking+"=1"), os.Args[0])
	p.checkRestored()
	p.must(p.WaitForOutput("a feed broke"))
}

const panicking = "TUI_TEST_PANIC"

func panicInAFeed() {
	m := newTestModel(sampleWave())
	program := tea.NewProgram(m, tea.WithOutput(m.painter))
	feeds := background{context.Background(), func(o updateFunc) { program.Send(o) }}
	go feeds.send(func(*model) tea.Cmd {
		return after(keyGrace/2, func(*model) tea.Cmd { feeds.spawn(func() { panic("a feed broke") }); return nil })
	})
	_, _ = program.Run()
}

func TestKeysReachThePane(t *testing.T) {
	w := newWorld(t)
	dispatchEcho(w)
	p := dashboard(w, 160, 40)
	p.do("", "listening")
	p.do("i"+escape+"\x1b[13;2u\x03"+paste("世 x")+"\x1b[<0;40;5M",
		`^[[27u^[[13;2u^[[99;5u^[[200~M-dM-8M-^V x^[[201~^[[<0;7;3M`)
	p.do(detach+"\r", "detaches")
	p.do("|\x1b[13;2u\x03\x1b[<0;40;5M\x1b", `|^[[13;2u^C^[[<0;40;5M^[`)
	p.do(detach, "q quit")
}

func TestTwoDashboardsAtAnySize(t *testing.T) {
	w := newWorld(t)
	dispatchScript(w, "auth", "ASK: Go on?\nRUN: wavedeck report --status done")
	w.Await("auth", worker.Stalled)
	large, small := dashboard(w, 200, 50), dashboard(w.With("NO_COLOR=1"), 1, 1)
	large.do("", "Permission needed")
	for _, size := range [][2]int{{2, 1}, {10, 3}, {56, 7}, {1, 40}, {90, 20}} {
		small.must(small.Resize(size[0], size[1]))
	}
	small.do("", "Permission needed", "(stalled)")
	small.WithScreen(func(s *screen.Screen) {
		styled := strings.Join(s.Frame(0, 0).Lines, "\n")
		if regexp.MustCompile(`[\[;]([349][0-8])[;m]`).MatchString(styled) {
			t.Errorf("colour despite NO_COLOR: %q", styled)
		}
	})
	small.do("iy", "(done)")
	large.do("", "(done)")
	idle := w.Until("auth", "idle", func(k *ledger.Worker) bool { return k.Launch.Activity == worker.Idle })
	if got := idle.Current().Stalls; len(got) != 1 {
		t.Errorf("resizing changed the state: the stalls are %v", got)
	}
}

func TestAStoppedDashboardSlowsNoWorker(t *testing.T) {
	w := newWorld(t)
	w.Expect(0, "dispatch", "--name", "flood", "--", "sh", "-c",
		`echo armed; until [ -e "$T/go" ]; do sleep 0.05; done
		seq 200000; echo finished; wavedeck report --status done; exec cat`)
	cmd := w.Command()
	p := openTerminal(w, cmd, 100, 30)
	p.do("", "armed")
	p.do("\r", "detaches")
	p.must(cmd.Process.Signal(syscall.SIGSTOP))
	w.File("go", "")
	w.Await("flood", worker.Done)
	p.must(cmd.Process.Signal(syscall.SIGCONT))
	p.do("", "finished")
}

func TestInsideTmux(t *testing.T) {
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip("tmux is not installed")
	}
	w := newWorld(t)
	dispatchEcho(w)
	socket := fmt.Sprint("wavedeck-test-", os.Getpid())
	cmd := exec.Command("tmux", "-u", "-f", os.DevNull, "-L", socket, "new-session", clitest.Bin)
	cmd.Dir, cmd.Env = w.Dir, w.Env
	p := openTerminal(w, cmd, 120, 30)
	p.do("", "listening", "1 working")
	p.do("\r", "detaches")
	p.do("hello", "hello")
	p.do(detach, "q quit")
	p.Type("q")
	p.must(p.Wait())
}

func TestWhereItCannotRunItSaysWhy(t *testing.T) {
	w := newWorld(t)
	if said := w.Expect(1).Stderr; !strings.Contains(said, "needs a terminal") {
		t.Errorf("with no terminal: %q", said)
	}
	openTerminal(w, w.Command("--repo", w.Tmp), 120, 24).do("", "not a git repository")
}

func TestATileThatIsTypedIntoPassesOnACopy(t *testing.T) {
	w := newWorld(t)
	w.Expect(0, "dispatch", "--name", "copier", "--", "sh", "-c",
		`printf '\033]52;c;b2xk\007ready\n'; read line; printf '\033]52;c;bmV3\007'; exec cat`)
	p := dashboard(w, 120, 24)
	p.do("", "ready")
	p.Type("i\r")
	p.must(p.WaitForOutput("]52;c;bmV3"))
}

func TestOnlyTheTileThatIsTypedIntoSetsTheClipboard(t *testing.T) {
	m, e := typingToInvoices(), &emulated{screen: screen.New(200, 50)}
	m.painter.terminal = e
	m.showFrames(map[worker.WorkerID]paneFrame{inShop(6): {Picture: pane.Picture{Clipboard: "\x1b]52;c;b2xk\a"}}})
	if got := e.screen.LastCopy(); got.Number > 0 {
		t.Errorf("the terminal got %q", got.Sequence)
	}
}

func TestAPaneLearnsTheTerminalsBackground(t *testing.T) {
	w := newWorld(t)
	// It asks for the background again and again, and shows the answers.
	w.Expect(0, "dispatch", "--name", "asker", "--", "sh", "-c",
		`stty raw -echo; while :; do printf '\033]11;?\007'; sleep 0.1; done & exec cat -v`)
	terminal, err := ptytest.StartWithBackground(w.Command(), 120, 24, color.RGBA{R: 0xfa, G: 0xf0, B: 0xe6, A: 0xff})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	person{terminal, t}.do("", "fafa/f0f0")
}
