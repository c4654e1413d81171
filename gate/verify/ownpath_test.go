package verify_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
)

func TestWorkThatNamesItsOwnWorktreeIsInconclusive(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.DoneTask("w", task{Check: list("true")}, "a.sh", "cat trees/w/data")
	w.Tree.Write("a.pyc", "\x00"+w.Worktree()) // compilers note where the source was
	expect(t, w.Verify(), "pass")

	fromHome, err := filepath.Rel(x.Ledger.Home, w.Worktree())
	x.Must(err)
	w.Tree.Write("a.sh", "cat ~/state/"+fromHome+"/data")
	x.Must(os.Symlink(w.Tree.Path("data"), w.Tree.Path("link")))
	v := w.Verify()
	expect(t, v, `inconclusive artefact: its own worktree to "a.sh", "link"`)
	if !v.DoubtsWork() {
		t.Error("the worker would not be asked to mend it")
	}
}
