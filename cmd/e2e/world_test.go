package e2e_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
	"github.com/wavedeck/wavedeck/panes/host"
)

// A world adds the shorthands of this package's tests.
type world struct{ *clitest.World }

func newWorld(t *testing.T, files ...string) world {
	t.Helper()
	t.Parallel()
	return world{clitest.New(t, files...)}
}

func (w world) must(err error) {
	w.T.Helper()
	if err != nil {
		w.T.Fatal(err)
	}
}

// plain dispatches a shell script as a worker.
func (w world) plain(name, script string, flags ...string) clitest.Worker {
	w.T.Helper()
	return w.JSON(exitOK, plainArgs(name, script, flags...)...).Workers[0]
}

func plainArgs(name, script string, flags ...string) []string {
	dispatch := []string{"dispatch", "--name", name, "--prompt", "the goal of " + name}
	return slices.Concat(dispatch, flags, []string{"--", "sh", "-c", script})
}

// agentArgs dispatches the scripted agent, which logs what it is given.
func (w world) agentArgs(name, script string, flags ...string) []string {
	return append([]string{
		"dispatch", "--name", name, "--agent", "scripted", "--wait", "80s",
		"--prompt", "the goal of " + name + "\n" + script,
		"--args=--log=" + filepath.Join(w.Tmp, name+".log"),
	}, flags...)
}

func (w world) agent(name, script string, flags ...string) clitest.Worker {
	w.T.Helper()
	return w.JSON(exitOK, w.agentArgs(name, script, flags...)...).Workers[0]
}

// logged returns the texts of a scripted agent's events of one kind.
func (w world) logged(name, event string) (texts []string) {
	w.T.Helper()
	f, err := os.Open(filepath.Join(w.Tmp, name+".log"))
	w.must(err)
	defer f.Close()
	for lines := json.NewDecoder(bufio.NewReader(f)); lines.More(); {
		var line struct{ Event, Text string }
		w.must(lines.Decode(&line))
		if line.Event == event {
			texts = append(texts, line.Text)
		}
	}
	return texts
}

// gate runs a gate, and expects its exit code and outcome.
func (w world) gate(code int, outcome string, args ...string) clitest.Doc {
	w.T.Helper()
	doc := w.JSON(code, append([]string{"gate", "--timeout", "80s"}, args...)...)
	if doc.Outcome != outcome {
		w.T.Fatalf("gate %q: outcome %q, want %q: %s", args, doc.Outcome, outcome, doc.Error)
	}
	return doc
}

// latch returns a shell command that waits until open is called. open waits until that command is running.
func (w world) latch(name string) (wait string, open func()) {
	path := filepath.Join(w.Tmp, name+".fifo")
	w.makeLatch(path)
	return `read -r _ < "$T/` + name + `.fifo"`, func() { w.openLatch(path) }
}

func (w world) makeLatch(path string) {
	w.T.Helper()
	w.must(syscall.Mkfifo(path, 0o600))
}

// openLatch waits for a reader of the named pipe, and gives it one line.
func (w world) openLatch(path string) {
	w.T.Helper()
	written := make(chan error, 1)
	go func() { written <- os.WriteFile(path, []byte("\n"), 0o600) }()
	select {
	case err := <-written:
		w.must(err)
	case <-time.After(clitest.Patience):
		w.T.Fatalf("nothing waited at %s", path)
	}
}

// keys types into a worker's pane as a person.
func (w world) keys(name, keys string) {
	w.T.Helper()
	tile, err := host.Address(w.Worker(name).WorkerDir).Watch(120, 40)
	w.must(err)
	w.T.Cleanup(func() { tile.Close() })
	w.must(tile.Input([]byte(keys)))
}

// idle waits until an agent is back at its prompt with a final report.
func (w world) idle(name string) *ledger.Worker {
	w.T.Helper()
	return w.Until(name, "idle", func(k *ledger.Worker) bool {
		return k.Final() != nil && k.Launch.Activity == worker.Idle
	})
}

// saved waits until an agent is at its prompt with a conversation that can be resumed.
func (w world) saved(name string) *ledger.Worker {
	w.T.Helper()
	return w.Until(name, "saved", func(k *ledger.Worker) bool {
		return k.Conversation.Transcript != "" && k.Launch.Activity == worker.Idle
	})
}

func (w world) ended(name string) *ledger.Worker {
	w.T.Helper()
	return w.Until(name, "ended", func(k *ledger.Worker) bool { return k.Launch != nil && !k.Live })
}

// kill sends SIGKILL to a process of this world, and refuses any other.
func (w world) kill(pid int) {
	w.T.Helper()
	isOurs := slices.ContainsFunc(w.processes(), func(p proc.Process) bool { return p.PID == pid })
	if pid <= 1 || !isOurs {
		w.T.Fatalf("pid %d is not a running process of this test", pid)
	}
	w.must(syscall.Kill(pid, syscall.SIGKILL))
}

func (w world) read(path string) string {
	w.T.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(w.Tmp, path)
	}
	data, err := os.ReadFile(path)
	w.must(err)
	return string(data)
}

// processes lists what runs with this world's state folder in its environment.
func (w world) processes() []proc.Process {
	found, err := proc.Tree{Token: "WAVEDECK_HOME=" + w.Home}.Find()
	w.must(err)
	return found
}

func (w world) contains(text string, wants ...string) {
	w.T.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			w.T.Fatalf("%q is not in:\n%.3000s", want, text)
		}
	}
}

func equal[T comparable](w world, what string, got, want T) {
	w.T.Helper()
	if got != want {
		w.T.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func states(workers []clitest.Worker) string {
	var all []string
	for _, k := range workers {
		all = append(all, k.Name+":"+k.State)
	}
	return strings.Join(all, " ")
}

// brief writes a brief for a shell script into the wave's folder, and returns the folder.
func (w world) brief(name, keys, script string) string {
	command := w.File("scripts/"+name+".sh", "#!/bin/sh\n"+script+"\n")
	text := fmt.Sprintf("---\ncommand: [%q]\n%s\n---\nThe goal of %s\n", command, keys, name)
	return filepath.Dir(w.File("wave/"+name+".md", text))
}

// readAll reads the wanted files under a folder.
func (w world) readAll(root string, isWanted func(path string) bool) map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // a file may go meanwhile
		if err == nil && entry.Type().IsRegular() && isWanted(path) {
			content, _ := os.ReadFile(path)
			files[path] = string(content)
		}
		return nil
	})
	return files
}
