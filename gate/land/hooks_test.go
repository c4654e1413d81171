package land

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/testkit/verifytest"
)

// withHook makes a repository that runs hooks, and has one in an ignored folder that core.hooksPath names.
func withHook(t *testing.T, name, script string) *world {
	x := verifytest.New(t, ".wavedeck.toml", "hooks = true\n", ".gitignore", ".hooks\n")
	x.User.Write(".hooks/"+name, "#!/bin/sh\n"+script+"\n")
	x.Must(os.Chmod(x.User.Path(".hooks/"+name), 0o755))
	x.User.Git("config", "core.hooksPath", ".hooks")
	return x
}

func TestThePreCommitHookSeesTheChangeStaged(t *testing.T) {
	t.Parallel()
	x := withHook(t, "pre-commit", `test "$(git diff --cached --name-only)" = a`)
	x.Must(land(t, x.Done("w", checked("git diff --quiet HEAD && test -e a"), "a", "1")))
}

func TestAHookThatFailsOrChangesAFileRejectsTheWork(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ hook, script, why string }{
		{"pre-commit", "echo ugly; exit 1", "ugly"},
		{"pre-commit", "echo 2 >a; git add a", `it changed "a"`},
		{"commit-msg", "echo vague; exit 1", "vague"},
		{"commit-msg", "echo 2 >b", `it changed "b"`},
	} {
		t.Run(c.hook+" "+c.script, func(t *testing.T) {
			t.Parallel()
			x := withHook(t, c.hook, c.script)
			w, tip := x.Done("w", checked("true"), "a", "1"), x.User.Head()
			err := land(t, w)
			if !errors.Is(err, verify.ErrRejected) || !strings.Contains(err.Error(), c.why) {
				t.Fatalf("got: %v", err)
			}
			equal(t, x.User.Head(), tip)
		})
	}
}

func TestUncheckedDoesNotSkipAHook(t *testing.T) {
	t.Parallel()
	x := withHook(t, "pre-commit", "exit 1")
	w := x.Done("w", ledger.Spec{}, "a", "1")
	_, err := Land(t.Context(), w.WorkerDir, Options{Unchecked: true})
	equal(t, errors.Is(err, verify.ErrRejected), true)
}

func TestTheCommitMsgHookMayRewriteTheMessage(t *testing.T) {
	t.Parallel()
	x := withHook(t, "commit-msg", `echo "Change-Id: I1" >>"$1"`)
	x.Must(land(t, x.Done("w", checked("true"), "a", "1")))
	equal(t, x.User.Git("log", "-1", "--format=%(trailers)"), "Wavedeck-Worker: w\nChange-Id: I1")
}
