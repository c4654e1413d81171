package e2e_test

import (
	"os"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/panes/machine"
)

func TestMachinesGetTheirLinkBackFromACommandButNotFromAReader(t *testing.T) {
	withStandIns(t, "", func(f fleet) {
		f.agentOn("a", "alpha", "RUN: until [ -e ~/go ]; do sleep 0.05; done; "+done)
		link := f.Worker("a").Link()
		process := proc.Tree{Include: func(argv []string) bool {
			return len(argv) > 2 && argv[1] == machine.LinkVerb && argv[2] == link.Ledger.Dir()
		}}
		f.must(process.End(time.Second))
		f.eventually("the end of the link", func() bool { return !link.IsRunning() })
		equal(f.world, "the worker's machine", f.Worker("a").PlacedOn(), "alpha")
		equal(f.world, "a link after reading", link.IsRunning(), false)

		gate := f.Start("gate", "a")
		f.eventually("a link from the command", link.IsRunning)
		f.must(process.End(time.Second))
		f.writeOn("alpha", "go", "")
		equal(f.world, "the gate, whose link was killed as it waited", gate.Wait().Code, exitOK)
	})
}

func TestMachinesEndTheAgentsOfALostStateFolder(t *testing.T) {
	onlyExhaustive(t)
	withStandIns(t, "", func(f fleet) {
		other := fleet{world{f.With("WAVEDECK_HOME=" + f.Tmp + "/other")}, f.homes}
		other.agentOn("elsewhere", "alpha", "RUN: "+forever)
		f.agentOn("lost", "alpha", "RUN: "+forever)
		host := proc.Process(f.Worker("lost").Launch.Host)
		run := f.Start("run", "--watch")
		f.eventually("the run's log", func() bool { logs, _ := os.ReadDir(f.Ledger().Dir() + "/runs"); return len(logs) > 0 })
		f.must(os.Rename(f.Home, f.Home+".lost"))
		f.contains(run.Expect(exitMachine).Stderr, "the state folder has been deleted")

		f.Start("run", "--watch")
		f.eventually("the end of the lost worker's host", func() bool { return !host.Alive() })
		other.Expect(exitOK, "send", "elsewhere", "--interrupt", "RUN: "+blocked)
		other.gate(exitPerson, "blocked", "elsewhere")
	})
}
