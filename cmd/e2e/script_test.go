package e2e_test

// TestScripts runs each file of testdata/script. The README there describes the commands that a script can use.

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                "testdata/script",
		Setup:              setUpScript,
		RequireUniqueNames: true,
		Condition: func(name string) (bool, error) {
			if name != "exhaustive" {
				return false, errors.New("unknown condition")
			}
			return exhaustive, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"wavedeck":     scriptCommand(0, script.wavedeck),
			"exits":        scriptCommand(2, script.exits),
			"gate":         scriptCommand(1, script.gate),
			"plain":        scriptCommand(2, script.plain),
			"agent":        scriptCommand(2, script.agent),
			"brief":        scriptCommand(3, script.brief),
			"await":        scriptCommand(2, script.await),
			"inside":       scriptCommand(1, script.inside),
			"outside":      scriptCommand(0, script.outside),
			"keys":         scriptCommand(2, script.keys),
			"crash":        scriptCommand(2, script.crash),
			"latch":        scriptCommand(1, script.latch),
			"open":         scriptCommand(1, script.open),
			"agent-log":    scriptCommand(1, script.agentLog),
			"no-processes": scriptCommand(0, script.noProcesses),
			"json-env":     scriptCommand(2, script.jsonEnv),
			"json":         checkJSON,
		},
	})
}

var exitCodes = map[string]int{
	"ok": exitOK, "usage": exitUsage, "machine": exitMachine,
	"person": exitPerson, "retry": exitRetry, "rejected": exitRejected,
}

// outcomeExits has the name of the exit code that goes with each outcome of a gate.
var outcomeExits = map[string]string{
	"released": "ok", "empty": "usage", "blocked": "person", "stalled": "person",
	"timeout": "retry", "worker_gone": "retry", "silent": "retry", "message": "retry",
	"failed": "rejected", "rejected": "rejected", "inconclusive": "rejected",
}

type worldKey struct{}

// isNeedless reports whether a variable is inherited and of no use to a script. With -v, a script logs its environment.
func isNeedless(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	isNeeded := slices.Contains([]string{"PATH", "HOME", "TMPDIR", "TERM"}, name) || strings.HasPrefix(name, "GIT")
	return !isNeeded && slices.Contains(os.Environ(), entry)
}

// setUpScript gives a script a world. The script's files under repo/ are committed there, and the rest go in $T.
func setUpScript(env *testscript.Env) error {
	t := env.T().(testing.TB)
	var committed []string
	others := map[string]string{}
	archive := os.DirFS(env.WorkDir)
	err := fs.WalkDir(archive, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(archive, path)
		if name, inRepo := strings.CutPrefix(path, "repo/"); inRepo {
			committed = append(committed, name, string(content))
		} else {
			others[path] = string(content)
		}
		return err
	})
	w := world{clitest.New(t, committed...)}
	for name, content := range others {
		w.File(name, content)
	}
	env.Cd, env.Values[worldKey{}] = w.Dir, w
	env.Vars = append(slices.DeleteFunc(slices.Clone(w.Env), isNeedless), "$=$", "REPO="+w.Dir,
		"DONE="+done, "BLOCKED=wavedeck report --status blocked --note which-one")

	// A command that hangs is ended, so that its script fails with a log.
	watchdog := time.AfterFunc(3*clitest.Patience, func() { _ = proc.Tree{Token: "T=" + w.Tmp}.End(0) })
	env.Defer(func() { watchdog.Stop() })
	return err
}

// A script is one running file. Its methods are the commands.
type script struct {
	*testscript.TestScript
	w world
}

func scriptCommand(minArgs int, run func(script, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < minArgs {
			ts.Fatalf("this command takes no !, and needs at least %d arguments", minArgs)
		}
		run(script{ts, ts.Value(worldKey{}).(world)}, args)
	}
}

// expect runs wavedeck and checks its exit code. With --json, it also checks the fields that every document has.
func (s script) expect(exitName string, args ...string) {
	want, known := exitCodes[exitName]
	if !known {
		s.Fatalf("%q is not one of %q", exitName, slices.Sorted(maps.Keys(exitCodes)))
	}
	got := exitOK
	err := s.Exec(s.w.Bin, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		s.Check(err)
	}
	if got != want {
		s.Fatalf("exit %d, want %d (%s)", got, want, exitName)
	}
	if slices.Contains(args, "--json") {
		checkJSON(s.TestScript, false, []string{"exit_code", strconv.Itoa(want)})
		checkJSON(s.TestScript, want != exitOK, []string{"error", "null"})
	}
}

func (s script) wavedeck(args []string) { s.expect("ok", args...) }

func (s script) exits(args []string) {
	if args[1] != "wavedeck" {
		s.Fatalf("usage: exits NAME wavedeck ARGS")
	}
	s.expect(args[0], args[2:]...)
}

func (s script) gate(args []string) {
	exitName, known := outcomeExits[args[0]]
	if !known {
		s.Fatalf("%q is not one of %q", args[0], slices.Sorted(maps.Keys(outcomeExits)))
	}
	s.expect(exitName, append([]string{"gate", "--json", "--timeout=80s"}, args[1:]...)...)
	checkJSON(s.TestScript, false, []string{"outcome", args[0]})
}

// unescape lets one line of a script hold several lines of text, and the Enter key.
var unescape = strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace

func (s script) plain(args []string) {
	s.wavedeck(append([]string{"--json"}, plainArgs(args[0], args[1], args[2:]...)...))
}

func (s script) agent(args []string) {
	s.wavedeck(append([]string{"--json"}, s.w.agentArgs(args[0], unescape(args[1]), args[2:]...)...))
}

func (s script) brief(args []string) { s.w.brief(args[0], unescape(args[1]), args[2]) }

func (s script) await(args []string) {
	name, what := args[0], args[1]
	s.Logf("waiting for %s to be %s", name, what)
	switch what {
	case "idle":
		s.w.idle(name)
	case "ended":
		s.w.ended(name)
	case "saved":
		s.w.saved(name)
	default:
		s.w.Await(name, worker.State(what))
	}
}

func (s script) inside(args []string) {
	worker := s.w.Worker(args[0])
	s.Setenv("WAVEDECK_WORKER", worker.Name)
	s.Setenv("WAVEDECK_REPORTS", worker.ReportsDir())
	s.Check(s.Chdir(worker.Worktree()))
}

func (s script) outside([]string) {
	s.Setenv("WAVEDECK_WORKER", "")
	s.Setenv("WAVEDECK_REPORTS", "")
	s.Check(s.Chdir(s.w.Dir))
}

func (s script) keys(args []string) { s.w.keys(args[0], unescape(args[1])) }

func (s script) crash(args []string) {
	launch := s.w.Worker(args[0]).Launch
	switch {
	case launch == nil:
		s.Fatalf("%s has not started", args[0])
	case args[1] == "agent":
		s.w.kill(launch.Agent.PID)
	case args[1] == "host":
		s.w.kill(launch.Host.PID)
	default:
		s.Fatalf("usage: crash NAME agent|host")
	}
}

func (s script) latch(args []string) { s.w.makeLatch(filepath.Join(s.w.Tmp, args[0])) }
func (s script) open(args []string)  { s.w.openLatch(filepath.Join(s.w.Tmp, args[0])) }

func (s script) agentLog(args []string) {
	events := map[string][]string{}
	for _, event := range []string{"start", "resume", "message", "dialog-input", "ignored"} {
		events[event] = append([]string{}, s.w.logged(args[0], event)...)
	}
	s.Check(json.NewEncoder(s.Stdout()).Encode(events))
}

func (s script) noProcesses([]string) {
	if left := s.w.processes(); len(left) > 0 {
		s.Fatalf("still running: %v", left)
	}
}

func (s script) jsonEnv(args []string) { s.Setenv(args[0], jsonText(s.TestScript, args[1])) }
