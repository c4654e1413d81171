package ledger

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func init() { _ = flag.Set("rapid.seed", "1") }

type fataler interface {
	Helper()
	Fatal(...any)
}

func must(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newLedger(t *testing.T) *Ledger {
	l, err := Open(filepath.Join(t.TempDir(), "home"), "/src/Shop Ü/.git", "/src/Shop Ü")
	must(t, err)
	must(t, l.Init())
	return l
}

func file(t fataler, l *Ledger, number int, name string) WorkerDir {
	ref, err := l.CreateWorker(number, name, "", worker.Spec{TaskKeys: worker.TaskKeys{Attempts: 3, Output: 1024}}, "the brief")
	must(t, err)
	return ref
}

// typeNext does what a host does with the oldest queued message.
func typeNext(t fataler, r WorkerDir) {
	_, err := r.Update(context.Background(), func(e Edit) error {
		e.Launch = &worker.Launch{Activity: worker.Busy}
		return errors.Join(e.BeginTyping(), e.OpenRound())
	})
	must(t, err)
}

func send(t fataler, r WorkerDir) {
	_, err := r.Update(context.Background(), func(e Edit) error { _, err := e.Enqueue(worker.MessageSend, "more", worker.Effects{}); return err })
	must(t, err)
}

func TestOnlyTheCurrentRoundsLatestFinalStands(t *testing.T) {
	l, number := newLedger(t), 0
	rapid.Check(t, func(t *rapid.T) {
		number++
		r := file(t, l, number, "w")
		typeNext(t, r)
		queued, finals, want := 0, 0, ""
		for i, step := range rapid.SliceOfN(rapid.SampledFrom([]string{"send", "type", "planned", "done", "blocked"}), 1, 8).Draw(t, "steps") {
			switch note := strings.Repeat("x", i+1); step {
			case "send":
				send(t, r)
				queued++
			case "type":
				if queued > 0 {
					typeNext(t, r)
					queued, want = queued-1, ""
				}
			default:
				_, err := PublishReport(r.ReportsDir(), worker.ReportFields{Status: worker.Status(step), Note: note}, []byte(note))
				must(t, err)
				if step != "planned" {
					finals, want = finals+1, note
				}
			}
			got := ""
			if final := r.Load().Final(); final != nil {
				got = final.Note
			}
			if queued > 0 && got != "" || queued == 0 && got != want {
				t.Fatalf("after step %d the report is %q; want %q with %d queued", i, got, want, queued)
			}
		}
		w := r.Load()
		for round := range w.Rounds {
			for _, report := range w.FinalsOf(round + 1) {
				if text, err := w.ReportText(report); text != report.Note {
					t.Fatalf("the file of report %q holds %q (%v)", report.Note, text, err)
				}
				finals--
			}
		}
		if finals != 0 {
			t.Fatalf("%d final reports were lost", finals)
		}
	})
}

func TestHandWrittenReports(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{\"status\": \"done\", \"note\": \"é\"}\r\n")
	good := []string{`{"status":"done","note":"é"}`, "\ufeff\r\n{\"Status\": \"Done\",\r\n\"NOTE\": \"é\", \"pr\": null, \"more\": 1}\r\n", utf16}
	bad := map[string]string{
		``:                                      "unexpected end",
		`{"status":"do`:                         "unexpected end",
		`{"status":"done"} x`:                   "invalid character",
		`null`:                                  "not one of",
		`{"status":"finished"}`:                 "not one of",
		`{"status":"blocked"}`:                  "needs a note",
		`{"status":"done","note":"a\nb"}`:       "one line",
		`{"status":"done","note":"\u202e"}`:     "direction",
		`{"status":"done","pr":0}`:              "positive",
		`{"status":"done","pr":1.5}`:            "pr",
		`{"status":"done","file":"/etc/hosts"}`: "not in the reports folder",
		`{"status":"done","file":"../lock"}`:    "not in the reports folder",
		`{"status":"done","note":"` + strings.Repeat("é", 201) + `"}`: "limit is 200",
		`{"status":"done"}` + strings.Repeat(" ", 16<<10):             "limit is 16 KiB",
	}
	r := file(t, newLedger(t), 1, "w")
	typeNext(t, r)
	path := filepath.Join(r.ReportsDir(), "mine.json")
	for _, content := range good {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		if w := r.Load(); w.State() != worker.Done || w.Report().Note != "é" {
			t.Errorf("%q: state %s, malformed %v", content, w.State(), w.Malformed)
		}
	}
	refused := func(what, why string) {
		t.Helper()
		if w := r.Load(); w.Report() != nil || len(w.Malformed) != 1 || !strings.Contains(w.Malformed[0].Reason, why) {
			t.Errorf("%.60q: report %v, malformed %v; want %q", what, w.Report(), w.Malformed, why)
		}
		must(t, os.Remove(path))
	}
	for content, why := range bad {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		refused(content, why)
	}
	must(t, syscall.Mkfifo(path, 0o600))
	refused("a pipe", "not a regular file")
	elsewhere := filepath.Join(t.TempDir(), "done.json")
	must(t, errors.Join(os.WriteFile(elsewhere, []byte(good[0]), 0o600), os.Symlink(elsewhere, path)))
	refused("a link", "not a regular file")
	must(t, errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 8<<30)))
	refused("8 GiB", "limit is 16 KiB")
}

func FuzzReport(f *testing.F) {
	f.Add([]byte(`{"status":"blocked","note":"why","pr":3}`))
	f.Add([]byte("\xff\xfe{\x00}\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, err := parseReportFields(data); err == nil && (strings.ContainsAny(s.Note, "\n\r\x1b\u202e") || len([]rune(s.Note)) > 200) {
			t.Fatalf("accepted the note %q", s.Note)
		}
	})
}

func TestADamagedRecordIsNamedAndHidesNoOther(t *testing.T) {
	l := newLedger(t)
	hurt := file(t, l, 1, "hurt")
	file(t, l, 2, "whole")
	whole, err := os.ReadFile(hurt.recordPath())
	must(t, err)
	for _, content := range [][]byte{nil, make([]byte, len(whole)), whole[:len(whole)/2], []byte("{}")} {
		must(t, os.WriteFile(hurt.recordPath(), content, 0o600))
		workers, err := l.ListOpen()
		if err != nil || len(workers) != 2 || workers[0].Name != "hurt" || workers[0].State() != worker.Unknown || workers[1].State() != worker.Waiting {
			t.Fatalf("with the record %q: %v, %v", content, workers, err)
		}
		if _, err := hurt.Update(t.Context(), func(Edit) error { return nil }); err == nil {
			t.Fatal("a damaged record was written over")
		}
	}
}

func TestWhatAProcessWritesAfterTheStateFolderIsLostIsNoWorker(t *testing.T) {
	l := newLedger(t)
	lost := file(t, l, 7, "lost")
	must(t, os.RemoveAll(l.Home))
	if lost.KeepVerdict(&worker.Verdict{Key: "k"}) == nil || exists(lost.Path()) {
		t.Error("a verdict was kept")
	}
	must(t, os.MkdirAll(lost.Path("sandbox"), 0o700))
	must(t, l.Init())
	must(t, os.Remove(file(t, l, 8, "hurt").recordPath()))
	for _, list := range []func() ([]*Worker, error){l.List, l.ListOpen, l.ListUnpruned} {
		if workers, err := list(); err != nil || len(workers) != 1 || workers[0].Name != "hurt" {
			t.Errorf("the workers are %v: %v", Names(workers), err)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	l := newLedger(t)
	must(t, os.WriteFile(l.path("format"), fmt.Appendln(nil, format+1), 0o600))
	if _, err := Open(l.Home, "/src/Shop Ü/.git", l.Checkout); !errors.Is(err, ErrFormat) || !strings.Contains(apperr.Text(err), "upgrade") {
		t.Fatal(err)
	}
}

func TestProbesNeverKeepAHostOut(t *testing.T) {
	r := file(t, newLedger(t), 1, "w")
	ctx, cancel := context.WithCancel(t.Context())
	var probers sync.WaitGroup
	probers.Go(func() {
		for ctx.Err() == nil {
			r.Hosted()
		}
	})
	defer probers.Wait()
	defer cancel()
	for range 500 {
		lock, err := r.TryHost()
		must(t, err)
		if _, err := r.TryHost(); !errors.Is(err, ErrLocked) || !r.Hosted() {
			t.Fatalf("a second host got %v", err)
		}
		lock.Unlock()
	}
}

func TestAWatchSeesEveryKindOfChange(t *testing.T) {
	for _, deaf := range []bool{false, true} {
		l := newLedger(t)
		watch := NewWatch()
		defer watch.Close()
		watch.waited = deaf // as if the system had no watcher to give
		// Short of the slow rescan, which would hide a missed event.
		sees := func(want worker.State, change func()) {
			t.Helper()
			watch.scanned = time.Now().Add(time.Hour)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			for change(); ; must(t, watch.Wait(ctx)) {
				workers, err := watch.List(l)
				must(t, err)
				if len(workers) == 1 && workers[0].State() == want {
					break
				}
			}
			for added := true; added; added, _ = watch.addWatches() {
				_, _ = watch.List(l)
			}
		}
		var r WorkerDir
		var host *Lock
		if !deaf {
			must(t, func() error { _, _ = watch.List(l); return watch.Wait(t.Context()) }())
		}
		sees(worker.Waiting, func() { r = file(t, l, 1, "w") })
		sees(worker.Starting, func() { host, _ = r.TryHost() })
		sees(worker.Working, func() { typeNext(t, r) })
		sees(worker.Gone, func() { host.Unlock() })
		sees(worker.Done, func() { _, _ = PublishReport(r.ReportsDir(), worker.ReportFields{Status: worker.StatusDone}, nil) })
		sees(worker.Accepted, func() {
			_, _ = r.Update(t.Context(), func(e Edit) error { e.Current().Accepted = &worker.Acceptance{}; return nil })
		})
		if open, _ := l.ListOpen(); len(open) != 0 {
			t.Fatal("an accepted worker is listed as open")
		}
		sees(worker.Landed, func() {
			_, _ = r.Update(t.Context(), func(e Edit) error { e.Current().Landed = &worker.Landing{}; return nil })
		})
		sees(worker.Gone, func() { send(t, r) })
		if open, _ := l.ListOpen(); len(open) != 1 {
			t.Fatal("a reopened worker is not listed as open")
		}
	}
}

func TestLiveWorkersNeverSharePorts(t *testing.T) {
	l, seen := newLedger(t), map[int]bool{}
	for _, number := range []int{1, 1 + workerBlocks, 2} {
		port, lock, err := WorkerDir{l, number, "w"}.WorkerPort()
		must(t, err)
		defer lock.Unlock()
		if seen[port] || port%PortsEach != 0 {
			t.Fatalf("port %d after %v", port, seen)
		}
		seen[port] = true
	}
}

func TestAWorkerKeepsItsPortsBetweenLaunchesUntilItsWorktreeIsGone(t *testing.T) {
	l := newLedger(t)
	launch := func(dir WorkerDir) int {
		must(t, os.MkdirAll(dir.Worktree(), 0o700))
		port, lock, err := dir.WorkerPort()
		must(t, err)
		lock.Unlock()
		return port
	}
	// All of them prefer the same block.
	a, b, c := WorkerDir{l, 1, "a"}, WorkerDir{l, 1 + workerBlocks, "b"}, WorkerDir{l, 1 + 2*workerBlocks, "c"}
	ofA, ofB := launch(a), launch(b)
	if ofA == ofB {
		t.Fatalf("both have port %d", ofA)
	}
	must(t, os.Remove(a.Worktree()))
	if again := launch(b); again != ofB {
		t.Errorf("port %d became %d", ofB, again)
	}
	if ofC := launch(c); ofC != ofA {
		t.Errorf("port %d was leased, though %d is free again", ofC, ofA)
	}
}

func TestPortsAreLeasedThoughEachNearBlockHasAnOwner(t *testing.T) {
	l := newLedger(t)
	for i := range nearBlocks + 1 {
		dir := WorkerDir{l, 1, fmt.Sprint("w", i)}
		must(t, os.MkdirAll(dir.Worktree(), 0o700))
		_, lock, err := dir.WorkerPort()
		must(t, err)
		lock.Unlock()
	}
}

func TestPortsThatAServerHasAreNotLeased(t *testing.T) {
	dir := WorkerDir{newLedger(t), 1, "w"}
	for _, lease := range []func() (int, *Lock, error){dir.WorkerPort, dir.CheckPort} {
		usual, lock, err := lease()
		must(t, err)
		lock.Unlock()
		server, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", usual+PortsEach-1))
		must(t, err)
		port, lock, err := lease()
		must(t, errors.Join(err, server.Close()))
		lock.Unlock()
		if port == usual {
			t.Errorf("the ports from %d were leased, though a server has one", port)
		}
	}
}

func TestOnlyALockThatWasHandedDownOutlivesUnlock(t *testing.T) {
	r := file(t, newLedger(t), 1, "w")
	for _, handDown := range []bool{false, true} {
		lock, err := r.TryHost()
		must(t, err)
		copied, err := syscall.Dup(int(lock.File.Fd())) // as a fork does
		must(t, err)
		if handDown {
			lock.ShareWithChild()
		}
		if lock.Unlock(); r.Hosted() != handDown {
			t.Errorf("handed down: %v; held: %v", handDown, r.Hosted())
		}
		syscall.Close(copied)
	}
}
