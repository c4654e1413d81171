package e2e_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/testkit/slow"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

// A fleet is a world with the machines alpha and beta. Under the tag machines they are real SSH servers that share no
// file with it. Otherwise a script stands in for ssh, and gives each a home folder on this machine.
//
// Its tests look at workers only through commands. Reading one in this process could start a link with the wrong
// environment.
type fleet struct {
	world
	homes string // has a folder for each machine
}

// In a machine's home, the files .login-shell and .path replace those two settings.
const standInSSH = `#!/bin/sh
[ "$1" != -G ] || exec echo hostname "$2" # gh asks this
while [ "$1" != -- ]; do shift; done
[ ! -e "$T/$2.refusal" ] || { cat "$T/$2.refusal" >&2; exit 255; }
mkdir -p "$T/$2" && cd "$T/$2" || exit
shell=$(cat .login-shell 2>/dev/null)
exec env -i HOME="$PWD" PATH="$(cat .path 2>/dev/null || echo "$PATH")" SHELL="${shell:-false}" CLITEST_WORLD="$CLITEST_WORLD" GORACE="$GORACE" \
	WAVEDECK_CRASH="$PWD/crash" WAVEDECK_CRASH_VERB=_far "${shell:-sh}" -c "$3"
`

const twoMachines = "[machines.alpha]\nssh = 'alpha'\n[machines.beta]\nssh = 'beta'\n"

// withFleet runs a test on a fleet. settings are added to those of the two machines.
func withFleet(t *testing.T, settings string, test func(f fleet)) {
	if !hasRig {
		withStandIns(t, settings, test)
		return
	}
	inRig(t, "ssh", func() {
		f := newFleet(t, twoMachines+settings)
		f.homes = os.Getenv("RIG")
		for _, machine := range []string{"alpha", "beta"} {
			f.writeOn(machine, ".bashrc", "echo Welcome; export WAVEDECK_CRASH=~/crash WAVEDECK_CRASH_VERB=_far\n")
		}
		test(f)
	})
}

func withStandIns(t *testing.T, settings string, test func(f fleet)) {
	t.Parallel()
	f := newFleet(t, twoMachines+settings)
	f.File("shim/ssh", standInSSH)
	f.world, f.homes = world{f.With("PATH=" + f.Tmp + "/shim:" + os.Getenv("PATH"))}, f.Tmp
	test(f)
}

func newFleet(t *testing.T, settings string) fleet {
	slow.Test(t)
	w := clitest.New(t, "file", "old\n", ".gitignore", ".env\n", ".worktreeinclude", ".env\n")
	w.Repo.Write(".env", "SECRET=1\n")
	w.File("config/wavedeck/config.toml", settings)
	return fleet{world: world{w.With(
		"XDG_CONFIG_HOME="+w.Tmp+"/config", "WAVEDECK_CRASH="+w.Tmp+"/crash", "WAVEDECK_CRASH_VERB=_link", "ONLY_HERE=1",
	)}}
}

func (f fleet) editSettings(old, replacement string) {
	const name = "config/wavedeck/config.toml"
	f.must(os.Rename(f.File(name+".new", strings.Replace(f.read(name), old, replacement, 1)), filepath.Join(f.Tmp, name)))
}

// writeOn writes a file in a machine's home.
func (f fleet) writeOn(machine, name, content string) string {
	path := filepath.Join(f.homes, machine, name)
	f.must(os.MkdirAll(filepath.Dir(path), 0o700))
	f.must(os.WriteFile(path, []byte(content), 0o700))
	return path
}

// foundOn lists the files in a machine's home that match a pattern.
func (f fleet) foundOn(machine, pattern string) []string {
	found, err := filepath.Glob(filepath.Join(f.homes, machine, pattern))
	f.must(err)
	return found
}

func agentArgsOn(name, machine, script string, flags ...string) []string {
	return append([]string{
		"dispatch", "--name", name, "--machine", machine, "--agent", "scripted", "--wait", "80s",
		"--prompt", "the goal of " + name + "\n" + script,
	}, flags...)
}

func (f fleet) agentOn(name, machine, script string, flags ...string) {
	f.T.Helper()
	f.Expect(exitOK, agentArgsOn(name, machine, script, flags...)...)
}

// eventually polls for what makes no file event here.
func (w world) eventually(what string, ok func() bool) {
	w.T.Helper()
	for began := time.Now(); !ok(); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > clitest.Patience {
			logs, _ := filepath.Glob(w.Home + "/*/links/*/link.log")
			for _, log := range logs {
				w.T.Log(w.read(log))
			}
			w.T.Fatalf("gave up waiting for %s\n%s", what, w.Run("ls").Stdout)
		}
	}
}

func (f fleet) show(name string) clitest.Worker { return f.JSON(exitOK, "show", name).Worker }

func (f fleet) becomes(name, state string) {
	f.T.Helper()
	f.eventually(name+" to be "+state, func() bool { return f.show(name).State == state })
}

// persist repeats a command for as long as it says to try again, as a user would.
func (f fleet) persist(args ...string) string {
	f.T.Helper()
	var result clitest.Result
	f.eventually(fmt.Sprint(args), func() bool {
		result = f.Run(args...)
		return result.Code == exitOK || !strings.Contains(result.Stderr, "unreachable")
	})
	if result.Code != exitOK {
		f.T.Fatalf("wavedeck %q: exit %d\n%s%s", args, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// timesTold counts the messages to an agent that contain the words.
func (f fleet) timesTold(name, words string) (times int) {
	for _, entry := range strings.Split(f.persist("read", name, "--transcript"), "[user]\n")[1:] {
		if message, _, _ := strings.Cut(entry, "\n[tool]"); strings.Contains(message, words) {
			times++
		}
	}
	return times
}

// asks is the script of an agent that is blocked until it gets any message.
func asks(then string) string { return "RUN: " + blocked + "\nNEXT: RUN: " + then + "; " + done }

// answerAndLand takes workers from their question to a commit, on whichever machines. Each is named for its machine.
func (f fleet) answerAndLand(machines ...string) {
	for _, machine := range machines {
		f.agentOn(machine, machine, asks("echo $HOME$ONLY_HERE >"+machine+"; git add .; git commit -qm 'On "+machine+"'"),
			// The check passes only where the work was done, with the included file.
			"--check", "grep -x \"$HOME$ONLY_HERE\" "+machine+" && grep SECRET .env")
	}
	for _, machine := range machines {
		equal(f.world, "the machine", f.gate(exitPerson, "blocked", machine).Target.Machine, machine)
		f.Expect(exitOK, "resume", machine, "That one.")
	}
	for _, machine := range machines {
		f.gate(exitOK, "released", machine, "--verify")
		f.contains(f.Expect(exitOK, "diff", machine).Stdout, "+++ b/"+machine)
		f.contains(f.Expect(exitOK, "read", machine).Stdout, "reported done")
		f.contains(f.Expect(7, "exec", machine, "--", "sh", "-c", `echo "in $WAVEDECK_WORKER"; exit 7`).Stdout, "in "+machine)
		equal(f.world, "the local branch", f.Repo.Git("log", "-1", "--format=%s", "wave/"+machine), "On "+machine)
		f.Expect(exitOK, "land", machine, "--prune")
		home := strings.TrimSpace(f.Repo.Read(machine))
		equal(f.world, machine+" got this machine's environment", home == os.Getenv("HOME")+"1", machine == "local")
	}
	equal(f.world, "the branches", cmp.Or(f.Repo.Git("branch", "--list", "wave/*"), "none"), "none")
}
