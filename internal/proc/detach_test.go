package proc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// TestMain plays a detached program that prints its pid and one variable, and then waits for descriptor 3 to end.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "detached" {
		RestoreEnv()
		fmt.Fprintln(os.Stderr, os.Getpid(), signal.Ignored(syscall.SIGINT), os.Getenv(os.Args[2]))
		_, _ = io.Copy(io.Discard, os.NewFile(3, "stay"))
		return
	}
	os.Exit(m.Run())
}

type detachedProgram struct {
	Process
	ignoresInterrupt bool
	value            string
}

// detach starts the program of TestMain, which lives until the test ends.
func detach(t *testing.T, name, value string, files ...*os.File) detachedProgram {
	t.Helper()
	self, selfErr := os.Executable()
	stay, leave, stayErr := os.Pipe()
	printed, stderr, stderrErr := os.Pipe()
	if err := errors.Join(selfErr, stayErr, stderrErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { leave.Close(); printed.Close() })
	err := Detached{
		Argv: []string{self, "detached", name}, Env: []string{name + "=" + value},
		Stderr: stderr, Files: append([]*os.File{stay}, files...),
	}.Start()
	if err := errors.Join(err, stay.Close(), stderr.Close()); err != nil {
		t.Fatal(err)
	}
	line, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
	pid, _ := strconv.Atoi(fields[0])
	process, err := Identify(pid)
	if err != nil {
		t.Fatal(err)
	}
	return detachedProgram{process, fields[1] == "true", fields[2]}
}

func TestADetachedProgramIsNoDescendant(t *testing.T) {
	program := detach(t, "A", "")
	self, _ := Identify(os.Getpid())
	descendants, err := Tree{Root: self}.Find()
	if err != nil || !program.Alive() || slices.Contains(descendants, program.Process) {
		t.Fatalf("program %v, alive %v; descendants %v, %v", program, program.Alive(), descendants, err)
	}
}

func TestADetachedProgramKeepsALock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	lock := func() (*os.File, error) {
		f, err := os.Create(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { f.Close() })
		return f, syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	}
	held, err := lock()
	if err != nil {
		t.Fatal(err)
	}
	detach(t, "A", "", held)
	held.Close()
	if _, err := lock(); !errors.Is(err, syscall.EWOULDBLOCK) {
		t.Fatalf("locking again: %v", err)
	}
}

func TestADetachedProgramGetsVariablesThatAShellDrops(t *testing.T) {
	const function = "() { echo a=b; }"
	if got := detach(t, "BASH_FUNC_f%%", function).value; got != function {
		t.Fatalf("got %q", got)
	}
}

func TestDetachingDoesNotIgnoreInterrupts(t *testing.T) {
	if got := detach(t, "A", "").ignoresInterrupt; got != signal.Ignored(syscall.SIGINT) {
		t.Fatalf("ignores SIGINT: %v, unlike its caller", got)
	}
}

func TestDetachingAMissingProgramFails(t *testing.T) {
	if err := (Detached{Argv: []string{filepath.Join(t.TempDir(), "absent")}}).Start(); !errors.Is(err, os.ErrNotExist) {
		t.Fatal(err)
	}
}

func TestCleanEnvDropsMarkersAndKeepsSettings(t *testing.T) {
	got := CleanEnv([]string{"WAVEDECK_WORKER=a", "WAVEDECK_HOME=/s", "CLAUDECODE=1", "CLAUDE_CONFIG_DIR=/c", "OLDPWD=/r"})
	if want := []string{"WAVEDECK_HOME=/s", "CLAUDE_CONFIG_DIR=/c"}; !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}
}
