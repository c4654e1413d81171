package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fingerprint changes when any file under the folders does, or one comes or goes.
func fingerprint(dirs ...string) (print string) {
	for _, dir := range dirs {
		ok(filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				print += fmt.Sprintf("%s %x\n", name, must(os.ReadFile(name)))
			}
			return err
		}))
	}
	return print
}

func described(changes []Change) string {
	var words []string
	for _, c := range changes {
		words = append(words, c.Status[:1]+":"+c.Path)
	}
	return strings.Join(words, " ")
}

func TestSnapshotHoldsEveryKindOfEditAndDisturbsNothing(t *testing.T) {
	repo, user, tree := fork(t, "assumed", "1", "skipped", "1", "both", "1", "gone", "1", "file", "1", "dir/f", "1", "mode", "1", "link", "1", ".gitignore", "*.log\n")
	user.Git("config", "status.showUntrackedFiles", "no")
	user.Git("config", "core.splitIndex", "true")
	tree.Commit("Committed", "committed", "1")
	tree.Write("staged", "1", "intended", "1", "forced.log", "1")
	tree.Git("add", "-f", "staged", "forced.log")
	tree.Git("add", "-N", "intended")
	tree.Git("update-index", "--assume-unchanged", "assumed", "both")
	tree.Git("update-index", "--skip-worktree", "skipped", "both")
	for _, name := range []string{"gone", "file", "dir", "link"} {
		tree.Remove(name)
	}
	tree.Write("assumed", "2", "skipped", "2", "both", "2", "staged", "2", "file/f", "2", "x.log", "2", ":é *\n", "2")
	ok(errors.Join(os.Symlink("file", tree.Path("dir")), os.Symlink("file", tree.Path("link")), os.Chmod(tree.Path("mode"), 0o755)))
	const want = "a::é *\n m:assumed m:both a:committed a:dir d:dir/f d:file a:file/f a:forced.log d:gone a:intended m:link m:mode m:skipped a:staged"

	before := fingerprint(repo.Common, tree.Dir)
	var peeked Snapshot
	ok(repo.ReadOnly(func(view *Repo) error {
		peeked = must(view.Capture(t.Context(), tree.Dir))
		changes := must(view.Diff(t.Context(), "main", peeked.Tree))
		equal(t, described(changes), want)
		for _, c := range changes[1:] {
			equal(t, strings.HasPrefix(c.Patch, "diff --git a/"+c.Path+" "), true)
		}
		return nil
	}))
	equal(t, fingerprint(repo.Common, tree.Dir), before)

	admin := repo.adminDir(tree.Dir)
	ok(os.WriteFile(filepath.Join(admin, "index.lock"), nil, 0o600)) // the worker is in the middle of a commit
	before = fingerprint(admin, tree.Dir, user.Path(".git/refs/heads"))
	s := must(repo.Snapshot(t.Context(), tree.Dir, "w"))
	equal(t, fingerprint(admin, tree.Dir, user.Path(".git/refs/heads")), before)
	equal(t, s.Tree, peeked.Tree)
	equal(t, must(repo.Snapshot(t.Context(), tree.Dir, "w")).Commit, s.Commit)
	ok(os.Remove(filepath.Join(admin, "index.lock")))
	user.Git("gc", "-q", "--prune=now")
	equal(t, must(repo.Read(t.Context(), s.Commit, "staged")), "2")
}

func TestSnapshotOfAConflictedMerge(t *testing.T) {
	repo, user, tree := fork(t, "a", "1", "b", "1")
	user.Commit("Theirs", "a", "2", "b", "2")
	tree.Commit("Ours", "a", "3", "b", "3")
	_, _ = tree.Try("merge", "main")
	tree.Write("a", "resolved")
	tree.Remove("b")
	equal(t, described(must(repo.Changes(t.Context(), "main", must(repo.Capture(t.Context(), tree.Dir)).Tree))), "m:a d:b")
}

func TestSnapshotOfASparseWorktreeDeletesNothing(t *testing.T) {
	repo, user, tree := fork(t, "in/a", "1", "out/b", "1")
	tree.Git("sparse-checkout", "set", "--sparse-index", "in")
	tree.Write("in/a", "2", "elsewhere/c", "1")
	equal(t, described(must(repo.Changes(t.Context(), "main", must(repo.Capture(t.Context(), tree.Dir)).Tree))), "a:elsewhere/c m:in/a")

	user.Git("sparse-checkout", "set", "in")
	clean := filepath.Join(t.TempDir(), "check")
	ok(repo.Checkout(t.Context(), clean, user.Head(), func(_ context.Context, do func() error) error { return do() }))
	equal(t, exists(filepath.Join(clean, "out/b")), true)
}

func TestCopiesNeverEnterASnapshot(t *testing.T) {
	repo, user, tree := fork(t, ".gitignore", ".env\n", ".worktreeinclude", ".env\n")
	user.Write(".env", "secret")
	ok(repo.CopyIncluded(t.Context(), tree.Dir))
	tree.Write(".gitignore", "")
	for range 2 {
		equal(t, described(must(repo.Changes(t.Context(), "main", must(repo.Snapshot(t.Context(), tree.Dir, "w")).Commit))), "m:.gitignore")
		tree.Commit("Everything")
	}
}

func TestSnapshotSaysWhatItCannotHold(t *testing.T) {
	repo, user, tree := fork(t)
	tree.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", user.Dir, "mod")
	tree.Git("init", "-q", "nested")
	tree.Write("mod/new", "", "huge", "")
	ok(os.Truncate(tree.Path("huge"), maxFile+1))
	equal(t, strings.Join(must(repo.Capture(t.Context(), tree.Dir)).Uncaptured, "; "), `"mod" is a changed submodule; "huge" is larger than 100 MiB; "nested" is a nested repository`)

	tree.Remove("")
	_, err := repo.Capture(t.Context(), tree.Dir)
	equal(t, errors.Is(err, ErrMissing), true)
}

func BenchmarkFiftyThousandFiles(b *testing.B) {
	var files []string
	for i := range 50000 {
		files = append(files, fmt.Sprintf("d%d/f%d", i/100, i), fmt.Sprint(i%100))
	}
	repo, _, tree := fork(b, files...)
	tree.Write("d1/f100", "edited", "new", "")
	b.Run("git-status", func(b *testing.B) {
		for b.Loop() {
			tree.Git("--no-optional-locks", "status", "--short")
		}
	})
	b.Run("peek", func(b *testing.B) {
		for b.Loop() {
			ok(repo.ReadOnly(func(view *Repo) error {
				_, err := view.Changes(context.Background(), "main", must(view.Capture(context.Background(), tree.Dir)).Tree)
				return err
			}))
		}
	})
	b.Run("snapshot", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			tree.Write("new", fmt.Sprint(i))
			must(repo.Snapshot(context.Background(), tree.Dir, "w"))
		}
	})
}
