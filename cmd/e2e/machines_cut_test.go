package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The other end of a link is killed before and after each call that it answers, which loses a request or a reply.
func TestMachinesLoseNothingWhenTheConnectionDrops(t *testing.T) {
	withFleet(t, "", func(f fleet) { f.killAtEachStep(filepath.Join(f.homes, "alpha", "crash")) })
}

func TestMachinesLoseNothingWhenTheLinkIsKilled(t *testing.T) {
	withFleet(t, "", func(f fleet) { f.killAtEachStep(filepath.Join(f.Tmp, "crash")) })
}

// killAtEachStep takes one worker after another from dispatch to prune. For worker N, whichever process logs its steps in
// the crash folder is killed at the Nth step of each operation. Without the rig, only one N is tried.
func (f fleet) killAtEachStep(crash string) {
	f.must(os.MkdirAll(crash, 0o700))
	for step, killed := map[bool]int{true: 1, false: 6}[hasRig], true; killed; step++ {
		killed = false
		during := func(what string, operation func()) {
			f.must(os.WriteFile(crash+"/steps", nil, 0o600))
			f.must(os.WriteFile(crash+"/at", fmt.Append(nil, step), 0o600))
			defer func() {
				f.must(os.Remove(crash + "/at"))
				if steps := strings.Split(f.read(crash+"/steps"), "\n"); step < len(steps) {
					killed = true
					f.T.Logf("%s: killed at step %d, %s", what, step, steps[step-1])
				}
			}()
			operation()
		}
		f.goFromDispatchToPrune(fmt.Sprint("w", step), during)
		if !hasRig {
			equal(f.world, "something was killed", killed, true)
			return
		}
	}
}

func (f fleet) goFromDispatchToPrune(name string, during func(what string, operation func())) {
	release := filepath.Join(f.homes, "alpha", name+".go")
	script := asks(fmt.Sprintf("touch %s; until [ -e ~/%[1]s.go ]; do sleep 0.05; done", name))
	during("dispatch", func() {
		f.eventually("the worker", func() bool {
			f.Run(agentArgsOn(name, "alpha", script, "--check=echo >>~/"+name+".checks")...)
			return f.Run("show", name).Code == exitOK
		})
		f.gate(exitPerson, "blocked", name)
	})
	during("send", func() { f.persist("send", name, "The answer.") })
	during("report", func() {
		f.must(os.WriteFile(release, nil, 0o600))
		f.gate(exitOK, "released", name)
	})
	during("verify", func() { f.gate(exitOK, "released", name, "--verify") })
	equal(f.world, "briefs", f.timesTold(name, "the goal of"), 1)
	equal(f.world, "answers", f.timesTold(name, "The answer."), 1)
	during("land", func() { f.persist("land", name) })
	during("prune", func() { f.persist("prune", "--apply") })
	equal(f.world, "runs of the check", f.read(filepath.Join(f.homes, "alpha", name+".checks")), "\n")
	equal(f.world, "commits", f.Repo.Git("rev-list", "--count", "--grep=^Wavedeck-Worker: "+name+"$", "main"), "1")
	equal(f.world, "workers here", len(f.JSON(exitOK, "ls").Workers), 0)
	equal(f.world, "workers there", len(f.foundOn("alpha", ".wavedeck/state/*/[wt][or]*s/*")), 0)
}
