package pane

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/wavedeck/wavedeck/internal/socket"
	"github.com/wavedeck/wavedeck/panes/screen"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// address has a socket path too long for a socket address.
func address(t testing.TB) Address {
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	return Address{filepath.Join(dir, "socket"), filepath.Join(dir, "log")}
}

func open(t testing.TB, a Address) *Pane {
	p := must(Open(a))
	t.Cleanup(func() { _ = p.Close() })
	return p
}

func run(t testing.TB, p *Pane, script string) {
	t.Helper()
	if err := p.Start(exec.Command("sh", "-c", script)); err != nil {
		t.Fatal(err)
	}
	if err := p.Wait(); err != nil {
		t.Fatal(err)
	}
}

// running returns a pane whose script runs until the test ends.
func running(t testing.TB, script string) *Pane {
	p := open(t, address(t))
	cmd := exec.Command("sh", "-c", script)
	if err := p.Start(cmd); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = p.Wait()
	})
	return p
}

func await(t testing.TB, p *Pane, what string, ok func(*screen.Screen) bool) {
	t.Helper()
	deadline := time.After(30 * time.Second)
	for {
		var met bool
		var text string
		p.Look(func(s *screen.Screen) { met, text = ok(s), s.Text() })
		if met {
			return
		}
		select {
		case <-p.Changed():
		case <-deadline:
			t.Fatalf("never saw %s; the screen is:\n%s", what, text)
		}
	}
}

func awaitText(t testing.TB, p *Pane, text string) {
	t.Helper()
	await(t, p, text, func(s *screen.Screen) bool { return strings.Contains(s.Text(), text) })
}

func awaitSize(t testing.TB, p *Pane, cols, rows int) {
	t.Helper()
	await(t, p, fmt.Sprint(cols, "x", rows), func(s *screen.Screen) bool { return sizeOf(s) == size{cols, rows} })
}

func numbers(from, to int) string {
	var b strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintln(&b, i)
	}
	return strings.TrimSpace(b.String())
}

func TestTextIsTheSameLiveKilledAndClosed(t *testing.T) {
	for _, n := range []int{3, 39, 40, 41, 3000} {
		p := open(t, address(t))
		run(t, p, fmt.Sprint("seq ", n))
		check := func(when string, a Address) {
			if got := must(a.Text(true)); got != numbers(1, n) {
				t.Errorf("%d lines, %s: history is %.40q, %d bytes", n, when, got, len(got))
			}
			if got := must(a.Text(false)); got != numbers(max(1, n-38), n) {
				t.Errorf("%d lines, %s: screen is %q", n, when, got)
			}
		}
		check("live", Address{Socket: p.addr.Socket})
		check("from the log alone", Address{Log: p.addr.Log})
		if err := p.Close(); err != nil {
			t.Fatal(err)
		}
		check("closed", p.addr)
	}
}

func TestALogTornAnywhereStillReads(t *testing.T) {
	p := open(t, address(t))
	run(t, p, "echo one")
	log := must(os.ReadFile(p.addr.Log))
	torn := address(t)
	for n := range len(log) + 1 {
		_ = os.WriteFile(torn.Log, log[:n], 0o400)
		if got, err := torn.Text(true); err != nil || !strings.HasPrefix("one", got) || n == len(log) && got != "one" {
			t.Fatalf("cut at %d: %q, %v", n, got, err)
		}
		_ = os.Remove(torn.Log)
	}
	if _, err := torn.Text(true); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with no log: %v", err)
	}
}

func TestTheLogIsCappedAndKeepsTheEnd(t *testing.T) {
	p := open(t, address(t))
	run(t, p, "yes "+strings.Repeat("x", 99)+" | head -c 6000000; echo; echo last")
	if size := must(os.Stat(p.addr.Log)).Size(); size > logCap+(2<<20) {
		t.Errorf("the log holds %d bytes", size)
	}
	lines := strings.Split(must(Address{Log: p.addr.Log}.Text(true)), "\n")
	if len(lines) < 10000 || lines[len(lines)-1] != "last" {
		t.Errorf("%d lines, ending %q", len(lines), lines[len(lines)-1])
	}
}

func TestALaterCommandStartsOnABlankScreen(t *testing.T) {
	p := open(t, address(t))
	run(t, p, `printf '\033]7501;state=idle\007\033]2;old\007\033[?2004hsetup\n'`)
	run(t, p, "echo agent")
	p.Look(func(s *screen.Screen) {
		if s.Signals() != screen.New(1, 1).Signals() || strings.TrimSpace(s.Text()) != "agent" {
			t.Errorf("signals %+v, screen %q", s.Signals(), s.Text())
		}
	})
	_ = p.Close()
	again := open(t, p.addr)
	if got := must(p.addr.Text(false)); got != "" {
		t.Errorf("a reopened pane shows %q", got)
	}
	run(t, again, "echo resumed")
	if got := must(p.addr.Text(true)); got != "setup\nagent\nresumed" {
		t.Errorf("history is %q", got)
	}
}

func TestWaitIgnoresAGrandchildThatHoldsThePty(t *testing.T) {
	p := open(t, address(t))
	// Both end once Wait has closed the pty.
	run(t, p, `trap "" HUP; cat <&2 & echo bye`)
	if got := must(p.addr.Text(false)); got != "bye" {
		t.Errorf("screen is %q", got)
	}
	run(t, p, `trap "" HUP; yes & head -c 100000 /dev/zero`)
	if err := p.Type(t.Context(), []byte("x")); !errors.Is(err, ErrEnded) {
		t.Errorf("typing after the end: %v", err)
	}
}

func TestQueriesAreAnswered(t *testing.T) {
	p := running(t, `stty raw -echo; printf '\033[6n'; head -c 6 | tr '\033' E; cat`)
	awaitText(t, p, "E[1;1R")
}

func TestTypeArrivesWholeAndCanBeCancelled(t *testing.T) {
	p := running(t, "stty raw -echo; echo ready; head -c 300000 | wc -c; exec sleep 60")
	awaitText(t, p, "ready")
	big := []byte(strings.Repeat("x", 300000))
	if err := p.Type(t.Context(), big); err != nil {
		t.Fatal(err)
	}
	awaitText(t, p, "300000")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := p.Type(ctx, big); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("typing at a program that reads nothing: %v", err)
	}
}

func TestHeldInputFollowsTheOwnersTyping(t *testing.T) {
	p := running(t, "cat")
	seen := make(chan string, 2)
	p.OnInput(func(b []byte) { seen <- string(b) })
	tile := must(p.addr.Watch(80, 24))
	defer tile.Close()

	release := p.Hold()
	_ = tile.Input([]byte("person"))
	must(tile.Next()) // Requests are served in order, so the input has arrived.
	_ = p.Type(t.Context(), []byte("owner,"))
	if len(seen) > 0 {
		t.Error("held input was shown to the owner")
	}
	release()
	release()
	awaitText(t, p, "owner,person")
	if got := <-seen; got != "person" {
		t.Errorf("the owner saw %q", got)
	}
}

func TestPokeAndSocketMode(t *testing.T) {
	p := open(t, address(t))
	if mode := must(os.Stat(p.addr.Socket)).Mode().Perm(); mode != 0o600 {
		t.Errorf("the socket's mode is %v", mode)
	}
	if err := p.addr.Poke(); err != nil {
		t.Fatal(err)
	}
	<-p.Poked()
	_ = p.Close()
	if err := p.addr.Poke(); !errors.Is(err, ErrEnded) {
		t.Errorf("poking a closed pane: %v", err)
	}
}

func TestAnotherProtocolIsRefused(t *testing.T) {
	p := open(t, address(t))
	conn := must(socket.Dial(p.addr.Socket))
	defer conn.Close()
	must(conn.Write(appendRecord(nil, kindHello, []byte{version + 1})))
	_, _, err := readRecords(conn).next()
	err = ended(err)
	if err == nil || !strings.Contains(err.Error(), "speaks protocol 2") {
		t.Errorf("got %v", err)
	}
}

func TestViewersSettleOnOneSize(t *testing.T) {
	p := running(t, "while read x; do stty size; done")
	large := must(p.addr.Watch(100, 30))
	awaitSize(t, p, 100, 30)
	small := must(p.addr.Watch(10, 3))
	defer small.Close()
	if picture := must(small.Next()); len(picture.Lines) != 3 || picture.Cols != 100 {
		t.Errorf("the small tile got %d lines of a pane %d wide", len(picture.Lines), picture.Cols)
	}
	_ = large.Close()
	awaitSize(t, p, 60, 12)
	p.SetMinSize(80, 24)
	_ = small.Input([]byte("\r"))
	awaitText(t, p, "24 80")
	_ = small.Close()
	awaitSize(t, p, 120, 40)
}

func TestAViewerThatStopsReadingSlowsNobodyAndIsRepainted(t *testing.T) {
	p := running(t, "read x; seq 400000; echo finished; cat")
	tile := must(p.addr.Watch(120, 40))
	defer tile.Close()
	for range 2000 {
		_ = tile.conn.request(kindNext, nil)
	}
	conn := must(dial(p.addr.Socket, kindAttach, defaultSize.encode()))
	defer conn.Close()
	records := readRecords(conn)
	_, _, _ = records.next()
	_ = conn.request(kindInput, []byte("\r"))
	awaitText(t, p, "finished")

	outer, received := screen.New(120, 40), 0
	for !strings.Contains(outer.Text(), "finished") {
		_, out, err := records.next()
		if err != nil {
			t.Fatal(err)
		}
		received += must(outer.Write(out))
	}
	if got, want := strings.TrimSpace(outer.Text()), must(p.addr.Text(false)); got != want || received > int(p.Output())/2 {
		t.Errorf("after %d of %d bytes the viewer shows:\n%s", received, p.Output(), got)
	}
}

func TestATileIsNotLeftWaitingOnAnUnfinishedUpdate(t *testing.T) {
	p := running(t, `printf '\033[?2026hhalf'; cat`)
	awaitText(t, p, "half")
	tile := must(p.addr.Watch(60, 12))
	defer tile.Close()
	if line := must(tile.Next()).Lines[0]; !strings.HasPrefix(line, "half") {
		t.Errorf("the first line is %q", line)
	}
	_ = p.Close()
	if _, err := tile.Next(); !errors.Is(err, ErrEnded) {
		t.Errorf("after Close: %v", err)
	}
}

func BenchmarkOutput(b *testing.B) {
	file := filepath.Join(b.TempDir(), "text")
	text := strings.Repeat("\x1b[32mok\x1b[m  the quick brown fox jumps over the lazy dog, again and again and again\n", 400000)
	_ = os.WriteFile(file, []byte(text), 0o600)
	p := open(b, address(b))
	b.SetBytes(int64(len(text)))
	cpu := func() float64 {
		var u syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u)
		return float64(u.Utime.Nano()+u.Stime.Nano()) / 1e9
	}
	before := cpu()
	for b.Loop() {
		run(b, p, "exec cat "+file)
	}
	b.ReportMetric(float64(p.Output())/1e6/(cpu()-before), "MB/cpu-s")
}

func TestAHoldSeesOutputThatBatchingHasLeftUnread(t *testing.T) {
	written := filepath.Join(t.TempDir(), "written")
	p := running(t, "while :; do echo . ; [ -e "+written+".go ] && break; sleep 0.02; done; echo dialog; : > "+written+"; cat")
	await(t, p, "batching", func(*screen.Screen) bool { return p.program.batching })
	_ = os.WriteFile(written+".go", nil, 0o600)
	for _, err := os.Stat(written); err != nil; _, err = os.Stat(written) {
		runtime.Gosched()
	}
	defer p.Hold()()
	p.Look(func(s *screen.Screen) {
		if !strings.Contains(s.Text(), "dialog") {
			t.Error("the screen is out of date during a hold")
		}
	})
}
