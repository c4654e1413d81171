package e2e_test

import (
	"os"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

// bareLayout clones the repository as a bare one with a worktree. It returns that worktree, and a world that runs there.
func (w world) bareLayout() (world, *gittest.Repo) {
	top := gittest.At(w.T, gittest.TempDir(w.T))
	top.Git("clone", "--quiet", "--bare", w.Repo.Dir, ".bare")
	top.Write(".git", "gitdir: ./.bare\n")
	top.Git("worktree", "add", "--quiet", "main", "main")
	return world{w.In(top.Path("main"))}, gittest.At(w.T, top.Path("main"))
}

func TestABareRepositoryGetsItsSettingsAndIncludedFiles(t *testing.T) {
	w, checkout := newWorld(t,
		".wavedeck.toml", "[defaults]\nprotect = ['README.md']\n", ".gitignore", ".env\n", ".worktreeinclude", ".env\n",
	).bareLayout()
	checkout.Write(".env", "A=1")
	worker := w.plain("a", "echo more >> README.md; "+done, "--check=true")
	equal(w, "the included file", gittest.At(t, worker.Worktree).Read(".env"), "A=1")
	w.JSON(exitRejected, "gate", "a", "--verify", "--timeout=80s")
}

func TestABareRepositoryGetsInitsFilesInItsMainCheckout(t *testing.T) {
	w, checkout := newWorld(t).bareLayout()
	w.Expect(exitOK, "init")
	equal(w, "the settings were written", checkout.Has(".wavedeck.toml"), true)
}

// finishAndStay dispatches a worker that writes a file, reports done and goes on running.
func (w world) finishAndStay(name string) {
	w.plain(name, "touch new; "+done+"; "+forever, "--check=true")
	w.Expect(exitOK, "gate", name, "--timeout=80s")
}

func TestAMovedRepositoryKeepsItsWorkers(t *testing.T) {
	w := newWorld(t)
	w.finishAndStay("a")
	w.must(os.Rename(w.Dir, w.Dir+"-moved"))
	w.contains(w.In(w.Tmp).Expect(exitOK, "doctor").Stdout, "which is gone", "is still running")

	moved := w.In(w.Dir + "-moved")
	w.contains(moved.Expect(exitOK, "doctor").Stdout, "was moved", "worktree repair")
	moved.Expect(exitOK, "land", "a")
	equal(w, "the work landed", gittest.At(t, moved.Dir).Has("new"), true)
	moved.Expect(exitOK, "stop", "a", "--force")
	equal(w, "live", moved.JSON(exitOK, "show", "a").Worker.Live, false)
}

func TestARepositoryThatWasClonedAgainIsExplainedAndItsWorkersStop(t *testing.T) {
	w := newWorld(t)
	w.finishAndStay("a")
	w.must(os.Rename(w.Dir, w.Dir+"-old"))
	gittest.At(t, w.Tmp).Git("clone", "--quiet", w.Dir+"-old", w.Dir)

	w.contains(w.Run("land", "a").Stderr, "cloned again")
	w.contains(w.Expect(exitOK, "doctor").Stdout, "cloned again")
	w.Expect(exitOK, "stop", "a", "--force")
	equal(w, "live", w.Worker("a").Live, false)

	w.must(os.RemoveAll(w.Worker("a").Worktree()))
	w.Expect(exitOK, "prune", "a", "--discard", "--apply")
}

func TestARepositoryAndItsStateAreFoundThroughABindMount(t *testing.T) {
	w := newWorld(t)
	w.finishAndStay("a")
	w.confined(`
mkdir "$T/repo" "$T/state"
mount --bind "$PWD" "$T/repo"
mount --bind "$WAVEDECK_HOME" "$T/state"
cd "$T/repo"
WAVEDECK_HOME="$T/state" wavedeck land a`)
	equal(w, "the work landed", w.Repo.Has("new"), true)
}

func TestPruneWorksOnAFullDisk(t *testing.T) {
	newWorld(t).confined(`
mkdir "$WAVEDECK_HOME"
mount -t tmpfs -o size=128m,mode=700 none "$WAVEDECK_HOME"
wavedeck dispatch --name a --check true -- sh -c 'touch new; ` + done + `'
wavedeck run --land
wavedeck stop a
expect 1 sh -c 'cat /dev/zero > "$WAVEDECK_HOME/filler"'
wavedeck prune --apply
test ! -e "$WAVEDECK_HOME"/*/trees/a`)
}
