package e2e_test

import (
	"errors"
	"os/exec"
	"testing"

	"github.com/wavedeck/wavedeck/panes/pool"
)

// The install puts a new word in mods/id each time, and its own path in mods/path. It works out the name of a file
// that it reads, which is therefore no input.
const countedDeps = `deps = 'mkdir mods; od -An -N8 -tx8 /dev/urandom > mods/id; pwd -P > mods/path; cat yarn.lock $(echo install)-reads > mods/from'` + "\n"

// reuseAnInstall has workers note which install they got, and spoil it. Their checks must get that install, whole.
func reuseAnInstall(w world, flags ...string) {
	w.Repo.Commit("A project", ".wavedeck.toml", countedDeps, ".gitignore", "mods\n", "yarn.lock", "1\n", "install-reads", "base\n")
	const isOwn = `test "$(cat mods/path)" = "$(pwd -P)"`
	work := func(name, script, check string) {
		w.T.Helper()
		script = isOwn + " && cp mods/id " + name + " && " + script + " && echo spoilt > mods/id && " + done
		w.plain(name, script, append([]string{"--check=" + isOwn + " && " + check + " && echo spoilt > mods/id"}, flags...)...)
		w.gate(exitOK, "released", name, "--verify")
	}
	work("a", "echo edited > install-reads", "cmp a mods/id && grep base mods/from")
	w.Expect(exitOK, "land", "a", "--prune")
	work("b", "true", "cmp b mods/id && cmp a b")
	work("c", "echo 2 > yarn.lock", "cmp a c && ! cmp c mods/id && grep 2 mods/from")
	again := w.Run("verify", "b", "--again")
	w.contains(again.Stdout+again.Stderr, "differ")
	w.Expect(exitOK, "prune", "--pool", "--apply")
}

func TestAnInstallIsReused(t *testing.T) {
	for name, open := range map[string]func(*testing.T, ...string) world{"unconfined": newWorld, "in a sandbox": newSandboxedWorld} {
		t.Run(name, func(t *testing.T) {
			w := open(t)
			reuseAnInstall(w)
			equal(w, "the pool's size", pool.Size(w.Ledger()), 0)
		})
	}
}

func TestMachinesReuseAnInstall(t *testing.T) {
	withFleet(t, "", func(f fleet) {
		reuseAnInstall(f.world, "--machine=alpha")
		equal(f.world, "what the pool on alpha has left", len(f.foundOn("alpha", ".wavedeck/state/*/pool/*/*/tree")), 0)
	})
}

func TestAShellInAPrunedWorktreeCannotWriteIntoThePool(t *testing.T) {
	w := newWorld(t)
	w.plain("a", writesPage, "--check=true")
	w.released("a")
	shell := exec.Command("sh", "-c", "read line; echo note > mine")
	shell.Dir = w.Worker("a").Worktree()
	input, err := shell.StdinPipe()
	w.must(errors.Join(err, shell.Start()))
	w.Expect(exitOK, "land", "a", "--prune")
	w.must(input.Close())
	equal(w, "the write failed", shell.Wait() != nil, true)
}
