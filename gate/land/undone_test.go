package land

import (
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
)

func observedState(t *testing.T, w *member) worker.State {
	t.Helper()
	observed, err := changes.ObserveLandings(t.Context(), []*ledger.Worker{w.Load()})
	if err != nil {
		t.Fatal(err)
	}
	return observed[0].State()
}

var undoings = map[string]func(user checkout){
	"reset":  func(user checkout) { user.Git("reset", "-q", "--hard", "HEAD~") },
	"revert": func(user checkout) { user.Git("revert", "--no-edit", "HEAD") },
}

func TestAnUndoneLandingIsNotLandedAndCanLandAgain(t *testing.T) {
	t.Parallel()
	for name, undo := range undoings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := verifytest.New(t)
			w := x.Done("w", checked("true"), "n", "1\n")
			x.Must(land(t, w))
			undo(x.User)
			equal(t, observedState(t, w), worker.Accepted)
			equal(t, Pruned(x, false), "")
			x.Must(land(t, w))
			equal(t, x.User.Read("n"), "1\n")
			equal(t, observedState(t, w), worker.Landed)
		})
	}
}

func TestAnUndoneLandingThatTheWorkerHadMergedCanLandAgain(t *testing.T) {
	t.Parallel()
	for name, undo := range undoings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := verifytest.New(t)
			w := x.Done("w", checked("true"), "n", "1\n")
			x.Must(land(t, w))
			w.Tree.Git("reset", "-q", "--hard", "main")
			undo(x.User)
			x.Must(land(t, w))
			equal(t, x.User.Read("n"), "1\n")
		})
	}
}

func TestADependantForksWithWorkWhoseLandingWasUndone(t *testing.T) {
	t.Parallel()
	for name, undo := range undoings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := verifytest.New(t)
			first := x.Done("first", checked("true"), "n", "1\n")
			x.Must(land(t, first))
			undo(x.User)
			second := x.Done("second", after(first), "m", "2\n")
			equal(t, second.Tree.Read("n"), "1\n")
			refused(t, land(t, second), "wavedeck land first second")
		})
	}
}

func TestADependantDoesNotStartWithoutWorkThatWasPrunedAndUndone(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	first := x.Done("first", checked("true"), "n", "1\n")
	x.Must(land(t, first))
	equal(t, Pruned(x, true), "first")
	x.User.Git("reset", "-q", "--hard", "HEAD~")
	_, err := changes.Fork(t.Context(), x.File("second", after(first)).Load())
	refused(t, err, "git cherry-pick")
	refused(t, land(t, first), "git cherry-pick")
}

func TestRewritingALandingDoesNotUndoIt(t *testing.T) {
	t.Parallel()
	for name, rewrite := range map[string]func(user checkout){
		"a new message": func(user checkout) { user.Git("commit", "-q", "--amend", "-m", "Better words") },
		"an amendment": func(user checkout) {
			user.Write("n", "polished\n")
			user.Git("commit", "-q", "--amend", "--all", "--no-edit")
		},
		"a squash": func(user checkout) {
			user.Git("reset", "-q", "--soft", "HEAD~")
			user.Commit("Squashed", "other", "1\n")
		},
		"a later commit that deletes its file": func(user checkout) { user.Remove("n"); user.Commit("Later") },
		"a revert of its revert": func(user checkout) {
			user.Git("revert", "--no-edit", "HEAD")
			user.Git("revert", "--no-edit", "HEAD")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := verifytest.New(t)
			w := x.Done("w", checked("true"), "n", "1\n")
			x.Must(land(t, w))
			rewrite(x.User)
			tip := x.User.Head()
			equal(t, observedState(t, w), worker.Landed)
			x.Must(land(t, w))
			equal(t, x.User.Head(), tip)
		})
	}
}

func TestAVerdictKnowsWhenItsBaseHasMoved(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t)
	w := x.Done("w", checked("true"), "n", "1\n")
	v := w.Verify()
	moved := func() bool {
		moved, err := changes.BaseMoved(t.Context(), w.Load(), v)
		x.Must(err)
		return moved
	}
	equal(t, moved(), false)
	x.User.Commit("Newer", "other", "1\n")
	equal(t, moved(), true)
}
