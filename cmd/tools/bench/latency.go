package main

import (
	"bufio"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func report(b *bench) {
	w := b.world(1)
	worker := w.wavedeckPanes(1).workers[0]
	w.tmuxPanes(1)
	ours := func() float64 {
		gate := w.command("wavedeck", "gate", worker.Name)
		signal := w.command("wavedeck", "report", "--status", "done")
		signal.Env = append(slices.Clip(signal.Env), "WAVEDECK_REPORTS="+worker.ReportsDir())
		answer := bufio.NewReader(must(gate.StdoutPipe()))
		check(gate.Start())
		w.waitUntilAsleep(gate.Process.Pid)
		began := time.Now()
		check(signal.Start())
		line := must(answer.ReadString('\n'))
		took := millisecondsSince(began)
		check(signal.Wait())
		check(gate.Wait())
		expect(strings.HasPrefix(line, "released"), "the gate said %q", line)
		for _, file := range must(os.ReadDir(worker.ReportsDir())) {
			// Move the report away, so that the next gate waits.
			check(os.Rename(filepath.Join(worker.ReportsDir(), file.Name()), w.path(file.Name())))
		}
		return took
	}
	theirs := func() float64 {
		channel := w.newName()
		waiter, signal := w.command("tmux", "wait-for", channel), w.command("tmux", "wait-for", "-S", channel)
		check(waiter.Start())
		w.waitUntilAsleep(waiter.Process.Pid)
		began := time.Now()
		check(signal.Start())
		check(waiter.Wait()) // it prints nothing: its exit is its answer
		took := millisecondsSince(began)
		check(signal.Wait())
		return took
	}
	b.print(row{work: "`report` started to the gate's answer", unit: "ms", against: "`tmux wait-for`", atMost: 2},
		pairs(61, ours, theirs))
}

// attachTerminal attaches a terminal to the side's first pane.
func (s *side) attachTerminal() *terminal {
	t := s.terminal(120, 40, s.attach...)
	t.await(s.printMarker(0), t.began)
	return t
}

func echo(b *bench) {
	w := b.world(1)
	key := func(s *side) func() float64 {
		t, n := s.attachTerminal(), 0
		return func() float64 {
			// Each side's pane is asleep, as between a person's keys.
			must(s.ttys[0].WriteString("\x1b[H\x1b[2J>"))
			w.sleep(10 * time.Millisecond)
			n++
			letter := string(rune('a' + n%26))
			began := time.Now()
			must(t.keys.WriteString(letter))
			return t.await(">"+letter, began)
		}
	}
	b.print(row{work: "Key echo, attached", unit: "ms", against: "tmux", atMost: 2},
		pairs(201, key(w.wavedeckPanes(1)), key(w.tmuxPanes(1))))
}

// start dispatches a plain command, and returns when it runs.
func (w *world) start(command ...string) string {
	name := w.newName()
	w.run("wavedeck", append([]string{"dispatch", "--name", name, "--prompt", "Work.", "--"}, command...)...)
	return name
}

// addWorktree is the git part of a dispatch, done by hand.
func (w *world) addWorktree() string {
	name := w.newName()
	w.run("git", "worktree", "add", "-q", "-b", name, w.path(name))
	return w.path(name)
}

func dispatch(b *bench) {
	// A repository each, since git slows as worktrees are added.
	w, byHand := b.world(100), b.world(100)
	w.wavedeckPanes(1) // the first dispatch makes the state folder, as the first tmux starts the server
	byHand.tmuxPanes(1)
	const against = "`git worktree add`, `tmux new-window`"
	b.print(row{work: "Dispatch of a plain command, 100 files", unit: "ms", against: against, atMost: 2.5}, pairs(31,
		timed(func() { w.start("cat") }),
		timed(func() { byHand.run("tmux", "new-window", "-d", "-c", byHand.addWorktree(), "cat", "-") })))
}
