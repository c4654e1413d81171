package land

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

const apiKey = "FAKE-0123456789-abcdefghij"

func worldWithKey(t *testing.T, files ...string) *verifytest.World {
	t.Helper()
	x := verifytest.New(t, append(files, ".gitignore", ".env\n", ".worktreeinclude", ".env\n")...)
	x.User.Write(".env", "API_KEY="+apiKey+"\n")
	return x
}

func TestWorkThatAddsASecretIsRejectedWithoutTheValue(t *testing.T) {
	t.Parallel()
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(apiKey)))
	for shown, files := range map[string][]string{
		`"a.bin"`:   {"a.bin", "\x00\xff" + apiKey},
		`"***.txt"`: {apiKey + ".txt", "1"},
		`"own"`:     {".env", "NEW_TOKEN=made-by-the-worker-123\n", "own", "made-by-the-worker-123"},
		`"large"`:   {"large", "version https://git-lfs.github.com/spec/v1\noid sha256:" + id + "\nsize 26\n"},
	} {
		t.Run(shown, func(t *testing.T) {
			t.Parallel()
			x := worldWithKey(t)
			x.User.Write(filepath.Join(".git/lfs/objects", id[:2], id[2:4], id), apiKey)
			w := x.Done("w", checked("true"), files...)
			err := land(t, w)
			if !errors.Is(err, verify.ErrRejected) || !strings.Contains(err.Error(), shown+" holds a secret") {
				t.Fatalf("landing gave %v", err)
			}
			x.Must(filepath.WalkDir(w.Path(), func(path string, _ fs.DirEntry, err error) error {
				if content, _ := os.ReadFile(path); strings.Contains(string(content), apiKey) {
					t.Errorf("the value is in %s", path)
				}
				return err
			}))
		})
	}
}

func TestAValueThatTheBaseHasIsNoSecret(t *testing.T) {
	t.Parallel()
	x := worldWithKey(t, ".env.example", "API_KEY="+apiKey)
	w := x.Done("w", checked("true"))
	w.Tree.Commit("Test with "+apiKey, "a", apiKey)
	x.Must(land(t, w))
	equal(t, x.User.Git("log", "-1", "--format=%s"), "Test with "+apiKey)
}

func TestASecretInTheWorkersOwnCommitsDoesNotLand(t *testing.T) {
	t.Parallel()
	x := worldWithKey(t)
	w := x.Done("w", checked("true"))
	w.Tree.Commit("Try "+apiKey, "a", apiKey)
	w.Tree.Commit("Read it at run time", "a", "1")
	w.Edit(func(e ledger.Edit) { e.Spec.Title = strings.Repeat("a", 60) + " " + apiKey })
	x.Must(land(t, w))
	log := x.User.Git("log", "-p", "main")
	equal(t, strings.Contains(log, "Try ***") && !strings.Contains(log, "FAKE"), true)
}

func TestABatchLeavesOutWorkThatAddsASecret(t *testing.T) {
	t.Parallel()
	x := worldWithKey(t)
	var workers []*ledger.Worker
	for _, content := range []string{"a", apiKey, "c"} {
		workers = append(workers, x.Done(strings.ToLower(content[:1]), checked("true"), content[:1], content).Load())
	}
	_, err := All(t.Context(), workers, Options{Batch: true})
	equal(t, errors.Is(err, verify.ErrRejected), true)
	equal(t, x.User.Git("ls-files", "?"), "a\nc")
}

func TestOnlyAPersonOverrulesASecret(t *testing.T) {
	t.Parallel()
	x := worldWithKey(t)
	w, other := x.Done("w", checked("true"), "a", apiKey), x.File("other", worker.Spec{})
	agree := func(string, string) error { return nil }
	refuse := func(string, string) error { return verify.ErrRejected }
	for _, o := range []Options{
		{Unchecked: true}, {Confirm: agree}, {Unchecked: true, Confirm: refuse}, {Unchecked: true, Confirm: agree, Caller: &other.WorkerDir},
	} {
		_, err := Land(t.Context(), w.WorkerDir, o)
		equal(t, errors.Is(err, verify.ErrRejected), true)
	}
	failing := x.Done("failing", checked("false"), "b", apiKey)
	_, err := Land(t.Context(), failing.WorkerDir, Options{Unchecked: true, Confirm: agree})
	equal(t, errors.Is(err, verify.ErrRejected), true)

	_, err = Accept(t.Context(), w.WorkerDir, Options{Unchecked: true, Confirm: agree})
	x.Must(err)
	x.User.Commit("Newer", "c", "1")
	x.Must(land(t, w))
	equal(t, strings.Contains(x.User.Git("log", "-1"), "Wavedeck-Unchecked"), true)
}

func TestASecretIsKnownFromAnEnvFileThatIsNotCopied(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t, ".gitignore", "*.env\n.env*\n")
	for i, name := range []string{".env", ".env.production", "deploy/prod.env", "apps/web/.env.local"} {
		value := fmt.Sprint(apiKey, "-", i)
		x.User.Write(name, "API_KEY="+value+"\n")
		w := x.Done(fmt.Sprint("w", i), checked("true"), "copy", value)
		if err := land(t, w); !errors.Is(err, verify.ErrRejected) || !strings.Contains(err.Error(), name) {
			t.Errorf("with the secret in %s, landing gave %v", name, err)
		}
	}
}
