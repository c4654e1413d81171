package e2e_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// These tests need the faults of the rig's real SSH servers.
func withRealHosts(t *testing.T, test func(f fleet)) {
	if !hasRig {
		inRig(t, "ssh", nil)
	}
	withFleet(t, "", test)
}

// do runs one of the rig's programs, and returns what it printed.
func (f fleet) do(argv ...string) string {
	f.T.Helper()
	out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		f.T.Fatalf("%q: %v\n%s", argv, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestMachinesWorkOnWhileTheWireIsCut(t *testing.T) {
	withRealHosts(t, func(f fleet) {
		const wait = "until [ -e ~/go ]; do sleep 0.05; done"
		f.agentOn("working", "alpha", "RUN: "+wait+"; touch working; "+done+"; touch ~/reported", "--check=true")
		f.agentOn("checked", "alpha", "RUN: touch checked; "+done, "--check=echo >>~/checks; "+wait)
		f.agentOn("asking", "alpha", asks("touch asking"), "--check=true")
		f.gate(exitPerson, "blocked", "asking")
		verifying := f.Start("gate", "checked", "--verify")
		f.eventually("the check", func() bool { return len(f.foundOn("alpha", "checks")) > 0 })

		f.do("wire", "cut", "alpha")
		f.contains(f.Expect(exitRetry, "send", "asking", "The answer.").Stderr, `machine "alpha" is unreachable`)
		f.writeOn("alpha", "go", "")
		f.eventually("the report", func() bool { return len(f.foundOn("alpha", "reported")) > 0 })
		f.becomes("working", "unreachable")
		f.contains(f.Expect(exitOK, "ls").Stdout, "last heard at")
		diff := f.Expect(exitOK, "diff", "checked")
		f.contains(diff.Stdout+diff.Stderr, "b/checked", "as it was")
		equal(f.world, "a gate", f.JSON(exitRetry, "gate", "--any", "working,asking", "--timeout=1ms").Outcome, "timeout")
		for _, verb := range []string{"resume", "land", "stop"} {
			f.Expect(exitRetry, verb, "checked")
		}
		f.contains(f.Run("prune", "working", "--discard", "--apply").Stderr, "unreachable")
		f.agentOn("other", "any", "RUN: "+blocked)
		equal(f.world, "the machine that answers", f.show("other").Machine, "beta")
		f.Expect(exitOK, "stop", "other", "--force")

		f.do("wire", "restore", "alpha")
		f.gate(exitOK, "released", "working")
		verifying.Expect(exitOK)
		equal(f.world, "runs of the check", f.read(f.foundOn("alpha", "checks")[0]), "\n")
		f.persist("send", "asking", "The answer.")
		f.Expect(exitOK, "run", "--land", "--timeout=80s")
		equal(f.world, "answers", f.timesTold("asking", "The answer."), 1)
	})
}

func TestMachinesAreResumedAfterAReboot(t *testing.T) {
	withRealHosts(t, func(f fleet) {
		f.File("wave/a.md", "---\nmachine: alpha\nagent: scripted\ncheck: test -f before -a -f after\n---\n"+
			"the goal\nRUN: touch before ~/began; sleep 600\n")
		run := f.Start("run", f.Tmp+"/wave", "--land", "--unattended", "--timeout=3m")
		f.eventually("the work", func() bool { return len(f.foundOn("alpha", "began")) > 0 })
		f.do("power", "off", "alpha")
		f.becomes("a", "unreachable")
		f.do("power", "on", "alpha")
		f.eventually("the second round", func() bool { w := f.show("a"); return w.Round == 2 && w.Delivery == "started" })
		f.Expect(exitOK, "send", "a", "RUN: touch after; "+done)
		run.Expect(exitOK)
		equal(f.world, "briefs", f.timesTold("a", "the goal"), 1)
	})
}

func TestMachinesThatLoseTheirFilesLoseNothingThatWasReported(t *testing.T) {
	withRealHosts(t, func(f fleet) {
		f.agentOn("a", "alpha", "RUN: echo only-copy >work; echo findings | "+done+" --file -")
		f.gate(exitOK, "released", "a")
		f.eventually("the snapshot", func() bool { return f.Repo.Git("log", "--all", "--oneline", "--", "work") != "" })
		f.do("power", "off", "alpha")
		f.do("mv", f.homes+"/alpha/.wavedeck", f.homes+"/lost")
		f.do("power", "on", "alpha")
		f.eventually("the machine", func() bool { w := f.show("a"); return !w.Live && w.State != "unreachable" })
		equal(f.world, "the report's file", f.read(f.gate(exitOK, "released", "a").Report.File), "findings\n")
		f.persist("stop", "a")
		f.contains(f.Expect(exitOK, "prune", "--apply").Stdout, "its work is not on the base")
		f.Expect(exitOK, "prune", "a", "--discard", "--apply")
		refs := f.Repo.Git("for-each-ref", "--format=%(refname)", "refs/wavedeck", "refs/heads/wave")
		equal(f.world, "the discarded work", f.Repo.Git("show", refs+":work"), "only-copy")
	})
}

func TestMachinesFindAnAgentOnTheInteractivePathOnly(t *testing.T) {
	withRealHosts(t, func(f fleet) {
		f.writeOn("alpha", ".bashrc", "printf 'No line break'\ncase $- in *i*) ;; *) return;; esac\nPATH=~/nvm:$PATH\n")
		f.writeOn("alpha", "nvm/helper", "#!/bin/sh\ntouch work; "+done+"\n")
		f.Expect(exitOK, "dispatch", "--name=a", "--prompt=Work.", "--machine=alpha", "--check=command -v helper", "--", "helper")
		f.gate(exitOK, "released", "a", "--verify")
		f.contains(f.Expect(exitMachine, "dispatch", "--prompt=Work.", "--machine=beta", "--", "helper").Stderr, "not found on machine")
	})
}

func TestMachinesNeverPromptForALogin(t *testing.T) {
	withRealHosts(t, func(f fleet) {
		f.writeOn("alpha", ".sshd/authorized", "")
		hosts := f.homes + "/known_hosts"
		first, _, _ := strings.Cut(f.read(hosts), "\n")
		f.must(os.WriteFile(hosts, []byte(first+"\n"), 0o600))
		f.contains(f.Expect(exitMachine, agentArgsOn("a", "alpha", "")...).Stderr, "Permission denied", "ssh-agent")
		f.contains(f.Expect(exitMachine, agentArgsOn("a", "beta", "")...).Stderr, "Host key verification failed", `"ssh beta" once`)
		f.contains(f.Expect(exitMachine, "doctor").Stdout, "Permission denied", "Host key verification failed")
	})
}
