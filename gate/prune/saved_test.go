package prune

import (
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree"
)

func TestWhatPruneSavesExpires(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t, ".gitignore", "*.log\n")
	w := x.Done("w", checked("true"), "notes.log", "mine")
	stop(w)
	prune(x, Options{Apply: true})
	for _, days := range []int{29, 31} {
		then := time.Now().AddDate(0, 0, -days)
		w.Edit(func(e ledger.Edit) { e.PrunedAt = then })
		ref := "refs/wavedeck/dropped-stash/" + then.UTC().Format(time.DateOnly) + "/entry"
		x.User.Git("update-ref", ref, "HEAD")
		prune(x, Options{Apply: true})
		equal(t, len(worktree.SavedFiles(w.SavedDir())) == 1, days < savedDays)
		equal(t, x.User.Git("for-each-ref", ref) != "", days < savedDays)
	}
}
