package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

const sshWorkers = 50

// machines runs this program again beside the rig's SSH servers, and there measures the host alpha.
func machines(b *bench) {
	if os.Getenv("RIG") == "" {
		inside := exec.CommandContext(b.ctx, "internal/testkit/remoterig/rig", "ssh", must(os.Executable()), "-bin", b.bin, "machines")
		inside.Stdout, inside.Stderr = b.out, os.Stderr
		check(inside.Run())
		return
	}
	linked := b.world(1)
	check(os.MkdirAll(linked.path(".config", "wavedeck"), 0o700))
	linked.write(".config/wavedeck/config.toml", "[machines.alpha]\nssh = 'alpha'\n")
	linked.env = append(linked.env, "RIG="+os.Getenv("RIG"))
	echoOverSSH(linked)
	reportOverSSH(linked, b.world(1))
	linked.run("wavedeck", "stop", "--all", "--force")
	linked.run("wavedeck", "prune", "--apply")
	manyWorkersOverSSH(linked, b.world(1))
}

func alphaHome(name string) string { return filepath.Join(os.Getenv("RIG"), "alpha", name) }

func echoOverSSH(w *world) {
	const script = "stty -icanon -echo; printf '>'; exec cat"
	worker := w.dispatch(1, "Echo.", "--machine=alpha", "--", "sh", "-c", script)[0]
	check(os.WriteFile(alphaHome(".tmux.conf"), []byte(tmuxConfig), 0o600))
	linked := w.terminal(120, 40, "ssh", "-t", "alpha", fmt.Sprintf("LANG=C.UTF-8 tmux new-session %q", script))
	attached := w.terminal(120, 40, "wavedeck", "attach", worker.Name)
	defer linked.quit()
	defer attached.quit()
	key := func(t *terminal) func() float64 {
		line := ">"
		t.await(line, t.began)
		return func() float64 {
			w.sleep(10 * time.Millisecond)
			line += "x"
			began := time.Now()
			must(t.keys.WriteString("x"))
			return t.await(line, began)
		}
	}
	w.print(row{work: "Over SSH: key echo, attached", unit: "ms", against: "tmux over the same ssh", atMost: 2},
		pairs(101, key(attached), key(linked)))
}

func reportOverSSH(linked, local *world) {
	// The worker reports each time that a line comes down a named pipe in its home.
	const script = "while read _ <~/go; do wavedeck report --status done; done"
	measure := func(w *world, home, reports string, flags ...string) func() float64 {
		check(syscall.Mkfifo(filepath.Join(home, "go"), 0o666))
		measured := w.dispatch(1, "Report.", append(flags, "--", "sh", "-c", script)...)[0]
		return func() float64 {
			gate := w.command("wavedeck", "gate", measured.Name)
			answer := bufio.NewReader(must(gate.StdoutPipe()))
			check(gate.Start())
			w.waitUntilAsleep(gate.Process.Pid)
			began := time.Now()
			check(os.WriteFile(filepath.Join(home, "go"), []byte("\n"), 0o600))
			line := must(answer.ReadString('\n'))
			took := millisecondsSince(began)
			check(gate.Wait())
			expect(strings.HasPrefix(line, "released"), "the gate said %q", line)
			w.sleep(300 * time.Millisecond) // the link fetches the work
			for _, file := range must(filepath.Glob(filepath.Join(reports, "*", "workers", measured.FolderName(), "drop", "*"))) {
				check(os.Remove(file))
			}
			w.waitUntil("the report to go", func() bool { return measured.Load().State() == worker.Working })
			return took
		}
	}
	linked.print(row{work: "Over SSH: `report` started to the gate's answer", unit: "ms", against: "local", ceiling: 50}, pairs(21,
		measure(linked, alphaHome(""), alphaHome(".wavedeck/state"), "--machine=alpha"), measure(local, local.dir, local.path("state"))))
}

func manyWorkersOverSSH(linked, local *world) {
	// Each pane prints for as long as the file "busy" is in its home.
	const script = "while sleep 0.5; do [ ! -e ~/busy ] || seq 200; done"
	workers := linked.dispatch(sshWorkers, "Print.", "--wait=5m", "--machine=alpha", "--", "sh", "-c", script)
	connections := strings.Count(linked.run("ip", "netns", "exec", "alpha", "ss", "-Htn", "state", "established")+"\n", "\n")
	linked.print(row{work: "Over SSH: connections for 50 workers", unit: "", against: "workers", ceiling: 1}, []pair{{float64(connections), sshWorkers}})

	bytesPerSecond := func() float64 {
		const seconds = 6
		received := func() float64 {
			return must(strconv.ParseFloat(strings.Fields(field("/proc/net/dev", "to-alpha"))[0], 64))
		}
		before := received()
		linked.sleep(seconds * time.Second)
		return (received() - before) / seconds
	}
	linked.sleep(2 * time.Second)
	silent := bytesPerSecond()
	check(os.WriteFile(alphaHome("busy"), nil, 0o600))
	busy := bytesPerSecond()
	linked.expectOutput("200", "wavedeck", "read", workers[0].Name)
	check(os.Remove(alphaHome("busy")))
	linked.print(row{work: "Over SSH: traffic from 50 hidden panes that print", unit: "B/s", against: "silent"}, []pair{{busy, silent}})

	local.dispatch(sshWorkers, "Print.", "--", "sh", "-c", script)
	compareLs := func(state, when string) {
		linked.print(row{work: "Over SSH: `ls` at 50 workers, " + when, unit: "ms", against: "local"}, pairs(41,
			timed(func() { linked.expectOutput(state, "wavedeck", "ls") }), timed(func() { local.expectOutput("working", "wavedeck", "ls") })))
	}
	compareLs("working", "link up")
	linked.run("wire", "cut", "alpha")
	began := time.Now()
	linked.waitUntil("an unreachable worker", func() bool { return workers[0].Load().Unreachable })
	linked.print(row{work: "Over SSH: a silent cut to `unreachable`", unit: "s", against: "the limit", ceiling: 20}, []pair{{time.Since(began).Seconds(), 20}})
	compareLs("unreachable", "link down")
}
