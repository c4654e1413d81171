//go:build tools

package land

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func runIn(t *testing.T, repo *gittest.Repo, argv ...string) {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = repo.Dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", argv[0], err, out)
	}
}

// expectManagedHooks tries hooks that refuse LEAK in a commit, "vague" in a message and TOKEN in a push, and that put
// text files in upper case.
func expectManagedHooks(t *testing.T, x *world, disarm ...string) {
	origin := withOrigin(t, x)
	x.Must(landWith(t, x.Done("good", checked("grep -q ONE a.txt"), "a.txt", "one\n"), pushing()))
	equal(t, origin.Git("show", "wave/good:a.txt"), "ONE")
	wantErr(t, land(t, x.Done("commit", checked("true"), "b.txt", "LEAK\n")), verify.ErrRejected, "pre-commit")
	wantErr(t, land(t, x.Done("vague", checked("true"), "b.txt", "1\n")), verify.ErrRejected, "commit-msg")
	wantErr(t, landWith(t, x.Done("push", checked("true"), "b.txt", "TOKEN\n"), pushing()), verify.ErrRejected, "pre-push")
	wantErr(t, land(t, x.Done("disarm", checked("true"), append(disarm, "b.txt", "LEAK\n")...)), verify.ErrRejected, "hook")
}

func TestToolsHusky(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t, ".wavedeck.toml", "setup = 'husky'\n",
		".husky/pre-commit", "if git diff --cached -- '*.txt' | grep -q LEAK; then exit 1; fi\n"+upperCases+"\ngit add -u\n",
		".husky/commit-msg", `! grep -q vague "$1"`,
		".husky/pre-push", `while read -r _ commit _; do if git grep -q TOKEN $commit -- '*.txt'; then exit 1; fi; done`)
	runIn(t, x.User, "husky")
	expectManagedHooks(t, x, ".husky/pre-commit", "true\n")
	equal(t, x.User.Git("config", "core.hooksPath"), ".husky/_")
}

func TestToolsHuskyThatOnlySetupHasInstalled(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t, ".husky/pre-commit", "! test -e leak\n")
	w := x.Done("w", checked("true"), "leak", "1")
	runIn(t, w.Tree, "husky")
	wantErr(t, land(t, w), verify.ErrRejected, "pre-commit")
	x.Must(land(t, x.Done("clean", checked("true"), "a", "1")))
}

func TestToolsHuskysEmptyStubsDoNotCount(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t, ".husky/pre-commit", "true\n")
	runIn(t, x.User, "husky")
	hooks, err := x.Repo.Hooks(t.Context(), x.User.Dir)
	x.Must(err)
	equal(t, hooks.Has("pre-commit"), true)
	equal(t, len(hooks.ByName), 1)
}

func TestToolsLefthook(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t, "lefthook.yml", `
pre-commit:
  commands:
    scan: {glob: "*.txt", run: "! grep LEAK {staged_files}"}
    format: {glob: "*.txt", run: "sed -i 's/one/ONE/' {staged_files}", stage_fixed: true}
commit-msg:
  commands:
    clear: {run: "! grep vague {1}"}
pre-push:
  commands:
    scan: {glob: "*.txt", run: "! grep TOKEN {push_files}"}
`)
	runIn(t, x.User, "lefthook", "install")
	expectManagedHooks(t, x, "lefthook.yml", "{}\n")
}

func withLFS(t *testing.T) (*world, *gittest.Repo) {
	x := verifytest.New(t, ".gitattributes", "*.bin filter=lfs diff=lfs merge=lfs -text\n")
	x.User.Git("lfs", "install", "--local")
	return x, withOrigin(t, x)
}

// cloneWithLFS checks out a branch of a remote, with the content of its Git LFS files.
func cloneWithLFS(t *testing.T, remote *gittest.Repo, branch string) *gittest.Repo {
	clone := gittest.At(t, t.TempDir())
	clone.Git("clone", "-q", "--no-checkout", "-b", branch, "file://"+remote.Dir, ".")
	clone.Git("lfs", "install", "--local")
	clone.Git("reset", "-q", "--hard")
	return clone
}

func readFile(t *testing.T, repo *gittest.Repo, name string) string {
	content, err := os.ReadFile(repo.Path(name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestToolsLFSContentIsPushedWithOrWithoutHooks(t *testing.T) {
	t.Parallel()
	x, origin := withLFS(t)
	hooks, err := x.Repo.Hooks(t.Context(), x.User.Dir)
	x.Must(err)
	equal(t, len(hooks.ByName), 0)
	for name, noHooks := range map[string]bool{"with": false, "without": true} {
		o := pushing()
		o.NoHooks = noHooks
		x.Must(landWith(t, x.Done(name, checked("true"), "a.bin", name), o))
		equal(t, strings.HasPrefix(origin.Git("show", "wave/"+name+":a.bin"), "version "), true)
		equal(t, readFile(t, cloneWithLFS(t, origin, "wave/"+name), "a.bin"), name)
	}
}

func TestToolsAnLFSPointerIsNotPushedWithoutItsContent(t *testing.T) {
	t.Parallel()
	x, origin := withLFS(t)
	w := x.Done("w", checked("true"), "a.bin", "content")
	v := w.Verify()
	x.Must(os.RemoveAll(x.User.Path(".git/lfs/objects")))
	err := x.Repo.Push(t.Context(), "origin", "wave/w", v.Commit)
	if err == nil || !strings.Contains(err.Error(), "Git LFS") {
		t.Fatalf("got: %v", err)
	}
	equal(t, origin.Git("branch", "--list", "wave/*"), "")
}

func TestToolsLFSFilesOfTheUpstreamReachAFork(t *testing.T) {
	t.Parallel()
	x, fork := withLFS(t)
	upstream := gittest.At(t, t.TempDir())
	upstream.Git("clone", "-q", "--bare", fork.Dir, ".")
	x.User.Git("remote", "add", "upstream", "file://"+upstream.Dir)
	x.User.Git("config", "branch.main.remote", "upstream")
	w := x.Done("w", checked("grep -q theirs old.bin"), "new.bin", "ours")

	colleague := cloneWithLFS(t, upstream, "main")
	colleague.Write("old.bin", "theirs")
	colleague.Git("add", "old.bin")
	colleague.Git("commit", "-qm", "Add a large file")
	colleague.Git("push", "-q")

	x.Must(landWith(t, w, pushing()))
	clone := cloneWithLFS(t, fork, "wave/w")
	equal(t, readFile(t, clone, "old.bin")+" "+readFile(t, clone, "new.bin"), "theirs ours")
}
