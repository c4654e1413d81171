//go:build tools

package e2e_test

import "testing"

func TestToolsLFSContentLeavesASandboxAndIsPushed(t *testing.T) {
	w := newWorld(t, ".gitattributes", "*.bin filter=lfs -text\n").withSandbox("")
	origin, clone := w.Tmp+"/origin.git", w.Tmp+"/clone"
	w.Repo.Git("lfs", "install", "--local")
	w.Repo.Git("clone", "-q", "--bare", ".", origin)
	w.Repo.Git("remote", "add", "origin", "file://"+origin)
	w.Expect(exitOK, "dispatch", "--name=a", "--sandbox", "--check=grep -q large a.bin", "--",
		"sh", "-c", "echo large >a.bin; git add a.bin; git commit -qm Large; echo loose >b.bin; "+done)
	w.Expect(exitOK, "gate", "a", "--timeout=1m")
	w.Expect(exitOK, "land", "a", "--push")
	w.Repo.Git("clone", "-q", "--no-checkout", "-b", "wave/a", "file://"+origin, clone)
	w.Repo.Git("-C", clone, "lfs", "install", "--local")
	w.Repo.Git("-C", clone, "reset", "-q", "--hard")
	equal(w, "the files", w.read("clone/a.bin")+w.read("clone/b.bin"), "large\nloose\n")
}
