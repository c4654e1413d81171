package worktree

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func withReaders(t *testing.T) context.Context {
	ctx, end := KeepReaders(t.Context())
	t.Cleanup(end)
	return ctx
}

func TestReadersAnswerAsGitDoes(t *testing.T) {
	repo, user, _ := fork(t, "file", "1\n", "gone", "1\n")
	ctx, from := withReaders(t), user.Head()
	user.Remove("gone")
	to := user.Commit("Odd", "\nfirst", "1\n", ":colon", "", "binary", "\x00", "file", "<<<<<<< ours\n", "large", strings.Repeat("x", 2<<20), "z", "path")
	describe := func(ctx context.Context) (text string) {
		changes := must(repo.Changes(ctx, from, to))
		ok(repo.ReadChanged(ctx, changes, func(path string, content io.Reader) error {
			text += fmt.Sprintln(path, len(must(io.ReadAll(content))))
			return nil
		}))
		_, noTree := repo.Changes(ctx, from, strings.Repeat("1", len(from)))
		return text + fmt.Sprint(changes, noTree, must(repo.Changes(ctx, to, to)), must(repo.Trees(ctx, from, "main")),
			must(repo.AddedMarkers(ctx, from, to)), must(repo.AddedText(ctx, from, to, "path")), must(repo.ResolveRef(ctx, heads+"main")))
	}
	equal(t, describe(ctx), describe(t.Context()))
	_, answered := repo.askChanges(ctx, from, to)
	equal(t, answered, true)

	for _, p := range ctx.Value(readersKey{}).(*readers).byCommand {
		ok(p.in.Close()) // git exits
	}
	equal(t, describe(ctx), describe(t.Context()))
}

func TestReadersSeeRefsMove(t *testing.T) {
	repo, user, _ := fork(t, "file", "1")
	ctx := withReaders(t)
	for i := range 4 {
		user.Commit("Next", "file", fmt.Sprint("version ", i))
		if i%2 == 1 {
			user.Git("gc", "--quiet", "--prune=now")
		}
		tip, answered := repo.peek(ctx, heads+"main^{commit}")
		equal(t, answered, true)
		equal(t, tip, user.Head())
	}
}

func TestMergeWithReadersStillIgnoresHistory(t *testing.T) {
	repo, user, tree := fork(t, "file", "1")
	ctx, from := withReaders(t), user.Head()
	work := tree.Commit("Work", "new", "1")
	for _, takeWork := range [][]string{{"status"}, {"reset", "--hard", work}, {"merge", "--no-ff", "--no-edit", work}} {
		user.Git("reset", "--hard", from)
		user.Git(takeWork...)
		user.Git("rm", "--ignore-unmatch", "new")
		onto := user.Commit("Without the work", "file", "2")
		equal(t, described(must(repo.Changes(ctx, onto, must(repo.Merge(ctx, onto, from, work))))), "a:new")
	}
}

func TestALastCaptureIsUsedOnlyWhileNothingHasChanged(t *testing.T) {
	repo, _, tree := fork(t, "file", "1", "other", "1", ".gitignore", "*.log\n")
	ctx := withReaders(t)
	repo = repo.NotingCaptures(filepath.Join(t.TempDir(), "captured"))
	tree.Write("file", "2", "new", "1", "x.log", "1")
	for _, edit := range []func(){
		func() {
			before := must(os.Stat(tree.Path("file"))).ModTime()
			tree.Write("file", "3")
			ok(os.Chtimes(tree.Path("file"), before, before))
		},
		func() { ok(os.Chmod(tree.Path("new"), 0o755)) },
		func() { tree.Remove("new") },
		func() { tree.Git("add", "--force", "x.log") },
		func() { tree.Git("update-index", "--assume-unchanged", "other"); tree.Write("other", "22") },
		func() { tree.Write("other", "333") },
	} {
		before := must(repo.Capture(ctx, tree.Dir)).Tree
		equal(t, must(repo.SinceLastCapture().Capture(ctx, tree.Dir)).Tree, before)
		edit()
		after := must(repo.SinceLastCapture().Capture(ctx, tree.Dir)).Tree
		equal(t, after != before, true)
		equal(t, after, must(repo.Capture(ctx, tree.Dir)).Tree)
	}
}
