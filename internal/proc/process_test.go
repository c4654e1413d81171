package proc

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// start runs a script that prints n pids, and returns it with those processes.
func start(t *testing.T, token, script string, n int) (Process, []Process) {
	t.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Env = append(os.Environ(), token)
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	root, err := Identify(cmd.Process.Pid)
	if err != nil {
		t.Fatal(err)
	}
	var printed []Process
	for lines := bufio.NewScanner(out); len(printed) < n && lines.Scan(); {
		pid, _ := strconv.Atoi(lines.Text())
		p, err := Identify(pid)
		if err != nil {
			t.Fatal(err)
		}
		printed = append(printed, p)
	}
	t.Cleanup(func() {
		for _, p := range append(printed, root) {
			p.signal(syscall.SIGKILL)
		}
		_ = cmd.Wait()
	})
	return root, printed
}

func token(t *testing.T) string { return fmt.Sprintf("PROCS_TEST=%s-%d", t.Name(), os.Getpid()) }

func TestAliveNeedsTheSameStartAndNoZombie(t *testing.T) {
	p, _ := start(t, token(t), "exec sleep 60", 0)
	if !p.Alive() || (Process{p.PID, p.Start + 1}).Alive() || (Process{}).Alive() {
		t.Fatal("only the process itself should be alive")
	}
	p.signal(syscall.SIGKILL)
	awaitDeath([]Process{p}, 10*time.Second)
	if again, err := Identify(p.PID); p.Alive() || err != nil || again != p {
		t.Fatalf("a zombie: alive %v, identified as %v, %v", p.Alive(), again, err)
	}
}

func TestEndReachesEveryDescendant(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip("no setsid program")
	}
	root, children := start(t, token(t), `
		(setsid sh -c 'echo $$; exec sleep 60' &)
		env -i /bin/sh -c 'trap "" TERM; echo $$; exec sleep 60' &
		sh -c 'echo $$; kill -STOP $$' &
		wait`, 3)
	stranger, _ := start(t, token(t)+"0", "exec sleep 60", 0)
	if err := (Tree{Root: root, Token: token(t)}).End(50 * time.Millisecond); err != nil {
		t.Fatal(err)
	}
	if i := slices.IndexFunc(append(children, root), Process.Alive); i >= 0 {
		t.Errorf("process %d of the family survived", i)
	}
	if !stranger.Alive() {
		t.Error("a process with a longer token was ended")
	}
}

func TestEndSparesMarkedSubtrees(t *testing.T) {
	root, kept := start(t, token(t), `sh -c 'echo $$; sleep 60 & echo $!; wait' spare-me & wait`, 2)
	family := Tree{Root: root, Token: token(t), Exclude: func(argv []string) bool { return slices.Contains(argv, "spare-me") }}
	if err := family.End(time.Second); err != nil {
		t.Fatal(err)
	}
	if root.Alive() || !kept[0].Alive() || !kept[1].Alive() {
		t.Fatalf("alive: root %v, spared %v, its child %v", root.Alive(), kept[0].Alive(), kept[1].Alive())
	}
}

func TestFindLeavesOutTheCaller(t *testing.T) {
	child, _ := start(t, token(t), "exec sleep 60", 0)
	self, _ := Identify(os.Getpid())
	found, err := Tree{Root: self}.Find()
	if err != nil || !slices.Equal(found, []Process{child}) {
		t.Fatalf("found %v, %v; want only %v", found, err, child)
	}
}

// An empty environment looks the same as one that macOS hides.
func TestDirFindsOnlyOrphansWithNoVisibleEnvironment(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	root, started := start(t, "PROCS_TEST=other", `hidden() { env -i /bin/sleep 60 >/dev/null & echo $!; }
		cd '`+elsewhere+`'; first=$(hidden)
		cd '`+dir+`'; second=$(hidden); echo $first; echo $second`, 2)
	hasParent, _ := start(t, "PROCS_TEST=other", "cd '"+dir+"'; exec env -i /bin/sleep 60", 0)
	if e, _ := lookup(started[1].PID); e.parent != 1 {
		t.Skip("orphans are not given to process 1 here")
	}
	tree := Tree{Root: root, Token: token(t), Dir: dir}
	for range 100 { // until env has replaced itself with sleep
		if tree.End(time.Second) != nil || !started[1].Alive() {
			break
		}
		awaitDeath(started[1:], 100*time.Millisecond)
	}
	if started[1].Alive() || !started[0].Alive() || !hasParent.Alive() {
		t.Fatalf("alive: the orphan %v, an orphan elsewhere %v, a process with a parent %v",
			started[1].Alive(), started[0].Alive(), hasParent.Alive())
	}
}
