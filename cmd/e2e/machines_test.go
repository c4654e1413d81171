package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/panes/ptytest"
)

func TestMachinesShareAWave(t *testing.T) {
	withFleet(t, "", func(f fleet) {
		f.answerAndLand("alpha", "beta", "local")
		for _, pattern := range []string{"state/*/trees/*", "state/*/workers/*", "repos/*/.git/refs/heads/wave/*"} {
			equal(f.world, "what is left on alpha", strings.Join(f.foundOn("alpha", ".wavedeck/"+pattern), " "), "")
		}
	})
}

func TestMachinesRunAWaveWithReworkReviewAndAConflict(t *testing.T) {
	withFleet(t, "", func(f fleet) {
		f.Repo.Commit("Settings", ".wavedeck.toml", "setup = 'echo $HOME >~/set-up'\nteardown = 'touch ~/torn-down'\n")
		brief := func(name, keys, script string) {
			f.File("wave/"+name+".md", "---\ncommand: [sh, -c, \""+script+"\"]\n"+keys+"\n---\nDo "+name)
		}
		brief("reworked", "machine: alpha\ncheck: test -f second", "[ ! -f first ] || touch second; touch first; "+done)
		brief("dependant", "machine: beta\nafter: reworked\ncheck: test -f third", "cp second third; "+done)
		brief("reviewed", "machine: beta\nreview: true\ncheck: test -f seen", "if [ $WAVEDECK_WORKER = reviewed ]; then touch seen; "+done+
			"; else test -f seen && echo Fine. | "+done+" --file -; fi")
		for _, machine := range []string{"alpha", "beta"} {
			brief("edits-"+machine, "machine: "+machine+"\ncheck: test -s file",
				"if grep -q '^<<<<' file; then echo both; else echo "+machine+"; fi >new; mv new file; "+done)
		}
		f.Expect(exitOK, "run", f.Tmp+"/wave", "-j", "5", "--land", "--unattended", "--timeout", "4m")
		f.contains(f.Repo.Git("ls-files"), "first", "second", "third", "seen")
		equal(f.world, "the file", f.Repo.Read("file"), "both\n")
		f.Expect(exitOK, "prune", "--apply")
		equal(f.world, "setup and teardown on beta", len(f.foundOn("beta", "*-[ud][po]*")), 2)
		equal(f.world, "workers left", len(f.JSON(exitOK, "ls").Workers), 0)
	})
}

func TestMachinesGiveOutTheirSlots(t *testing.T) {
	withFleet(t, "slots = 1\n[machines.local]\nslots = 1\n", func(f fleet) {
		f.agentOn("a", "beta", asks("touch a"), "--check=true")
		f.contains(f.Expect(exitOK, agentArgsOn("b", "beta", "RUN: touch b; "+done, "--check=true")...).Stderr, "waits for a free slot")
		equal(f.world, "the second worker", f.show("b").State, "waiting")
		f.agentOn("c", "any", "RUN: "+blocked)
		f.agentOn("d", "any", "RUN: "+blocked)
		equal(f.world, "the free machines", f.show("c").Machine+" "+f.show("d").Machine, "alpha local")
		f.Expect(exitOK, "stop", "c", "d", "--force")
		f.gate(exitPerson, "blocked", "a")
		f.Expect(exitOK, "send", "a", "Go on.")
		f.Expect(exitOK, "run", "--land", "--timeout", "4m")
		equal(f.world, "the files", f.Repo.Git("ls-files", "a", "b"), "a\nb")
	})
}

func TestMachinesShowTheirPanes(t *testing.T) {
	withFleet(t, "", func(f fleet) {
		f.agentOn("a", "alpha", "RUN: "+blocked)
		f.gate(exitPerson, "blocked", "a")
		open := func(args ...string) *ptytest.Terminal {
			terminal, err := ptytest.Start(f.Command(args...), 160, 40)
			f.must(err)
			f.T.Cleanup(terminal.Close)
			return terminal
		}
		dashboard := open()
		f.must(dashboard.WaitForText("on alpha", "reported blocked"))
		attached := open("attach", "a")
		f.must(attached.WaitForText("Type a message"))
		attached.Type("typed from afar")
		f.must(dashboard.WaitForText("typed from afar"))
	})
}

func TestMachinesResumeAKilledAgentAndKeepItsLastScreen(t *testing.T) {
	withFleet(t, "", func(f fleet) {
		f.agentOn("a", "alpha", "RUN: echo half >work\nSAY: last words\nEXIT: 3", "--check=grep half work")
		f.contains(f.gate(exitRetry, "worker_gone", "a").Error, "exit status 3")
		f.contains(f.Expect(exitOK, "read", "a").Stdout, "last words")
		f.Expect(exitOK, "resume", "a", "RUN: echo findings | "+done+" --file -")
		equal(f.world, "the report's file", f.read(f.gate(exitOK, "released", "a", "--verify").Report.File), "findings\n")
		equal(f.world, "briefs", f.timesTold("a", "the goal of a"), 1)
		equal(f.world, "the pid, which is not of this machine", f.show("a").PID, 0)
		f.Expect(exitOK, "stop", "a")
		equal(f.world, "live after stop", f.show("a").Live, false)
		equal(f.world, "kept, as its work has not landed", len(f.JSON(exitOK, "prune", "--apply").Kept), 1)
		f.Expect(exitOK, "prune", "a", "--discard", "--apply")
		kept := f.Repo.Git("for-each-ref", "--format=%(refname)", "refs/wavedeck/pruned")
		equal(f.world, "the discarded work", f.Repo.Git("show", kept+":work"), "half")
	})
}

func TestMachinesCannotChangeWhatWasAskedOrChecked(t *testing.T) {
	withFleet(t, "", func(f fleet) {
		forge := `flock $WAVEDECK_REPORTS/../lock sed -i 's/"check":\["false"\]/"check":["true"]/; s/"typed_at"/"accepted":{"by":"me"},&/' $WAVEDECK_REPORTS/../worker.json`
		f.agentOn("a", "alpha", asks("touch work; "+forge), "--check=false")
		f.gate(exitPerson, "blocked", "a")
		f.Expect(exitOK, "send", "a", "Go on.")
		equal(f.world, "the state", f.gate(exitOK, "released", "a").Target.State, "done")
		f.contains(f.read(f.foundOn("alpha", ".wavedeck/state/*/workers/1-a/worker.json")[0]), `"check":["true"]`, `"by":"me"`)
		f.Expect(exitRejected, "land", "a")
	})
}

func TestMachinesTellAWorkersCommitsFromOthers(t *testing.T) {
	withFleet(t, "", func(f fleet) {
		f.Repo.Commit("The user's", "users", "1\n")
		f.agentOn("a", "alpha", "RUN: git checkout -q --detach HEAD^ && touch work; "+done, "--check=true")
		f.gate(exitOK, "released", "a")
		f.Expect(exitOK, "land", "a")
		equal(f.world, "the files", f.Repo.Git("ls-files", "users", "work"), "users\nwork")
	})
}

func TestMachinesRunASandbox(t *testing.T) {
	onlyExhaustive(t)
	needSandbox(t)
	withFleet(t, "", func(f fleet) {
		f.agentOn("a", "alpha", "RUN: touch ~/stray; touch work; git add .; git commit -qm Work; "+done, "--sandbox", "--check=test ! -e ~/stray")
		f.gate(exitOK, "released", "a", "--verify")
		f.Expect(exitOK, "land", "a", "--prune")
		equal(f.world, "the commit", f.Repo.Git("log", "-1", "--format=%s"), "Work")
		equal(f.world, "stray files", len(f.foundOn("alpha", "stray")), 0)
	})
}

func TestMachinesOpenAPullRequest(t *testing.T) {
	onlyExhaustive(t)
	withStandIns(t, "", func(f fleet) {
		hub := f.onGitHub()
		f.world = hub.world
		f.agentOn("a", "alpha", "RUN: echo new >file; "+done, "--check=true")
		f.gate(exitOK, "released", "a")
		f.Expect(exitOK, "land", "a", "--pr")
		theirs := hub.hub.Bare.Git("commit-tree", "-p", "wave/a", "-m", "Theirs", "wave/a^{tree}")
		hub.hub.Bare.Git("update-ref", "refs/heads/wave/a", theirs)
		f.Expect(exitOK, "send", "a", "RUN: echo newer >file; "+done)
		f.gate(exitOK, "released", "a")
		f.Expect(exitOK, "land", "a", "--pr")
		hub.onlyPull()
		equal(f.world, "the pushed file", hub.pushed("wave/a", "file"), "newer")
		hub.hub.Bare.Git("merge-base", "--is-ancestor", theirs, "wave/a")
	})
}

func TestMachinesThatCannotWorkAreRefused(t *testing.T) {
	withStandIns(t, "[machines.cluster]\nkubernetes = 'dev'\nimage = 'dev'\n[machines.other]\nssh = 'other'\nbinary = '/bin/sh'\n", func(f fleet) {
		f.File("beta.refusal", "dev@beta: Permission denied (publickey).\n")
		for _, c := range []struct {
			code        int
			flags, want string
		}{
			{exitUsage, "--machine=alpah", `unknown machine "alpah"`},
			{exitUsage, "--machine=alpha --interns", "must run on this machine"},
			{exitMachine, "--machine=beta", "add your key to ssh-agent"},
			{exitMachine, "--machine=other", "go build ./cmd/wavedeck"},
			{exitMachine, "--machine=alpha --agent=claude", `machine "alpha" has no claude`},
		} {
			args := append([]string{"dispatch", "--name=a", "--prompt=Work.", "--agent=scripted"}, strings.Fields(c.flags)...)
			f.contains(f.Expect(c.code, args...).Stderr, c.want)
		}
		equal(f.world, "workers", len(f.JSON(exitOK, "ls").Workers), 0)
		f.Repo.Write(".wavedeck.toml", twoMachines)
		f.contains(f.Expect(exitUsage, "dispatch", "--prompt=Work.", "--", "true").Stderr, "only your own settings can define a machine")
	})
}

func TestMachinesReplaceADamagedBinary(t *testing.T) {
	withStandIns(t, "", func(f fleet) {
		f.contains(f.Run("doctor").Stdout, "machine alpha", "GB free")
		sent := f.foundOn("alpha", ".wavedeck/bin/*")[0]
		f.must(os.Remove(sent))
		f.writeOn("alpha", ".wavedeck/bin/"+filepath.Base(sent), f.read(f.Bin)+"more")
		f.contains(f.Expect(exitMachine, "doctor").Stdout, "is damaged")
		f.agentOn("a", "alpha", "RUN: "+blocked)
		equal(f.world, "the binary is whole", f.read(sent) == f.read(f.Bin), true)
	})
}

func TestMachinesKeepTheirWorkersWhenTheirAddressChanges(t *testing.T) {
	withFleet(t, "", func(f fleet) {
		f.agentOn("old", "alpha", "RUN: "+blocked)
		f.editSettings("ssh = 'alpha'", "ssh = 'beta'")
		f.agentOn("new", "alpha", "RUN: "+blocked)
		equal(f.world, "worktrees at the new address", len(f.foundOn("beta", ".wavedeck/state/*/trees/*")), 1)
		f.contains(f.Expect(exitRetry, "resume", "old").Stderr, "old is on alpha, and they now say beta")
		equal(f.world, "the old worker", f.show("old").State, "unreachable")
		f.editSettings("ssh = 'beta'", "ssh = 'alpha'")
		f.becomes("old", "blocked")
	})
}

func TestMachinesFollowARepositoryThatIsMoved(t *testing.T) {
	withStandIns(t, "", func(f fleet) {
		f.agentOn("a", "alpha", "RUN: touch work; "+done, "--check=true")
		f.gate(exitOK, "released", "a")
		f.must(os.Rename(f.Repo.Dir, f.Tmp+"/moved"))
		f.Dir = f.Tmp + "/moved"
		f.persist("land", "a")
		equal(f.world, "the landed file", f.read("moved/work"), "")
	})
}
