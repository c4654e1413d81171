package e2e_test

import (
	"testing"

	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
)

// More calls whose exit codes and JSON are pinned; see contract_test.go.

func TestContractOfAPullRequest(t *testing.T) {
	f := newForge(t)
	c := contractIn(f.world, "pull-request.txt")
	f.hub.Issue(githubtest.Writer, "Make it new", "Please.", "agent")
	f.failUnless("fixed")
	c.call("dispatch --issue", "dispatch", "--issue=1", "--name=a", "--hold", "--check=true", "--", "sh", "-c", "echo new > file; "+done)
	c.Expect(exitOK, "dispatch", "--ready")
	c.ended("a")
	c.call("land --pr", "land", "a", "--pr")
	c.call("sync, CI has failed", "sync")
	c.call("show", "show", "a")
	c.call("prune, kept", "prune", "--apply")
	f.hub.Merge(f.onlyPull().Number, "squash")
	c.call("sync, merged", "sync")
	c.call("summary", "summary")
	c.call("prune --apply", "prune", "--apply")

	c.plain("b", "touch b; "+done, "--check=true")
	c.ended("b")
	c.call("land --push", "land", "b", "--push")
}

func TestContractOfASandbox(t *testing.T) {
	c := contractIn(newWorld(t).withSandbox("network = ['example.invalid']"), "sandbox.txt")
	c.call("dispatch, refused", plainArgs("a", "true", "--sandbox", "--interns")...)
	c.call("dispatch, held", plainArgs("a", "touch f; "+done, "--sandbox", "--hold", "--check=test -e f")...)
	c.Expect(exitOK, "dispatch", "--ready")
	c.ended("a")
	c.call("gate --verify", "gate", "a", "--verify")
	c.call("show", "show", "a")
	c.call("land", "land", "a")
	c.call("prune --apply", "prune", "--apply")
}

func TestContractOfAMachine(t *testing.T) {
	withStandIns(t, "", func(f fleet) {
		c := contractIn(f.world, "machine.txt")
		c.call("dispatch, unknown machine", plainArgs("a", "true", "--machine=nowhere")...)
		c.call("dispatch, held", plainArgs("a", "touch f; "+done, "--machine=alpha", "--hold", "--check=test -e f")...)
		c.Expect(exitOK, "dispatch", "--ready")
		c.Expect(exitOK, "gate", "a", "--timeout=80s")
		c.ended("a")
		c.call("gate --verify", "gate", "a", "--verify")
		c.call("ls", "ls")
		c.call("show", "show", "a")
		c.call("path", "path", "a")
		c.call("diff", "diff", "a")
		c.call("read", "read", "a")
		c.call("land", "land", "a")
		c.call("prune --apply", "prune", "--apply")
	})
}
