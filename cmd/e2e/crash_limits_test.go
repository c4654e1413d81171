package e2e_test

import (
	"path/filepath"
	"testing"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// However the host dies, the worker is either gone or stopped with its reason, and the limit still holds afterwards.
func TestCrashAtADeadline(t *testing.T) {
	crash{
		onlyVerb: "_host",
		sample:   []int{3},
		prepare: func(w world) {
			w.plain("a", "echo half > file; "+forever, "--deadline=200ms", "--hold")
		},
		act: func(w world) { w.Run("dispatch", "--ready"); w.rests("a") },
		recover: func(w world) {
			if k := w.rests("a"); k.State() == worker.Waiting {
				w.Expect(exitOK, "dispatch", "--ready")
			} else if k.State() == worker.Gone {
				w.Expect(exitOK, "resume", "a")
			}
			k := w.rests("a")
			if k.LimitStop() == nil {
				w.T.Fatalf("it is %s, and not stopped at its limit", k.State())
			}
			equal(w, "its work", w.read(filepath.Join(k.Worktree(), "file")), "half\n")
		},
	}.test(t)
}
