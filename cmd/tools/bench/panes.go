package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// echoCommand runs in every pane. The benchmark itself writes a pane's output to its tty, so that both sides get
// the same bytes at the same pace. The tty turns \n into \r\n, as it does for most programs.
var echoCommand = []string{"sh", "-c", "stty -icanon -echo; exec cat"}

// A side is one half of a comparison: some 120x40 panes of wavedeck, or of tmux.
type side struct {
	*world
	servers []int // the hosts, or the tmux server
	ttys    []*os.File
	workers []*ledger.Worker // none for tmux
	text    func(pane int, history bool) string
	attach  []string // the command that shows the first pane
}

func (w *world) wavedeckPanes(n int) *side {
	s := &side{world: w, workers: w.dispatch(n, "Echo.", append([]string{"--"}, echoCommand...)...)}
	s.servers, s.attach = hosts(s.workers), []string{"wavedeck", "attach", s.workers[0].Name}
	for _, worker := range s.workers {
		s.openTTY(worker.Launch.Agent.PID)
	}
	s.text = func(pane int, history bool) string {
		return w.run("wavedeck", "read", s.workers[pane].Name, fmt.Sprint("--history=", history))
	}
	return s
}

// tmuxPanes gives each pane a window. A world has one such side at most.
func (w *world) tmuxPanes(n int) *side {
	s := &side{world: w, attach: []string{"tmux", "attach"}}
	verb := "new-session"
	for range n {
		pid := w.run("tmux", append([]string{verb, "-dPF", "#{pane_pid}"}, echoCommand...)...)
		s.openTTY(must(strconv.Atoi(pid)))
		verb = "new-window"
	}
	s.servers = []int{must(strconv.Atoi(w.run("tmux", "display", "-p", "#{pid}")))}
	s.text = func(pane int, history bool) string {
		top := "0"
		if history {
			top = "-"
		}
		return w.run("tmux", "capture-pane", "-p", "-S", top, "-t", fmt.Sprint("%", pane))
	}
	return s
}

func (s *side) openTTY(pid int) {
	s.waitUntil("a pane's program", func() bool { return read(procFile(pid, "comm")) == "cat\n" })
	// Not os.OpenFile, whose writes would not block as a program's do.
	fd := must(syscall.Open(procFile(pid, "fd/0"), syscall.O_WRONLY|syscall.O_NOCTTY|syscall.O_CLOEXEC, 0))
	tty := os.NewFile(uintptr(fd), "tty")
	s.ttys = append(s.ttys, tty)
	s.open = append(s.open, tty)
}

// printMarker prints a line that no pane has had, waits until it is on the screen, and returns it.
func (s *side) printMarker(pane int) string {
	marker := "end of " + s.newName() + "."
	must(s.ttys[pane].WriteString("\x1b[m\n" + marker))
	s.waitUntil("the last line", func() bool { return strings.Contains(s.text(pane, false), marker) })
	return marker
}
