package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/wavedeck/wavedeck/internal/ledger"
)

// echoer is the program in every pane. The benchmark writes a pane's output to its tty itself, so that both sides get
// the same bytes at the same pace. The tty turns \n into \r\n, as it does for most programs.
var echoer = []string{"sh", "-c", "stty -icanon -echo; exec cat"}

// A side is some 120x40 panes, of wavedeck or of tmux.
type side struct {
	*world
	servers []int // the hosts, or the tmux server
	ttys    []*os.File
	workers []*ledger.Worker // none for tmux
	text    func(pane int, history bool) string
	attach  []string // the command that shows the first pane
}

func (w *world) wavedeckPanes(n int) *side {
	s := &side{world: w, workers: w.dispatch(n, "Echo.", append([]string{"--"}, echoer...)...)}
	s.servers, s.attach = hosts(s.workers), []string{"wavedeck", "attach", s.workers[0].Name}
	for _, worker := range s.workers {
		s.adopt(worker.Launch.Agent.PID)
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
		s.adopt(must(strconv.Atoi(w.run("tmux", append([]string{verb, "-dPF", "#{pane_pid}"}, echoer...)...))))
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

func (s *side) adopt(pid int) {
	s.until("a pane's program", func() bool { return read(procFile(pid, "comm")) == "cat\n" })
	// Not os.OpenFile, whose writes would not block as a program's do.
	tty := os.NewFile(uintptr(must(syscall.Open(procFile(pid, "fd/0"), syscall.O_WRONLY|syscall.O_NOCTTY|syscall.O_CLOEXEC, 0))), "tty")
	s.ttys, s.open = append(s.ttys, tty), append(s.open, tty)
}

// finish prints a line that no pane has had, waits until it is on the screen, and returns it.
func (s *side) finish(pane int) string {
	mark := "end of " + s.name() + "."
	must(s.ttys[pane].WriteString("\x1b[m\n" + mark))
	s.until("the last line", func() bool { return strings.Contains(s.text(pane, false), mark) })
	return mark
}
