package worktree

import (
	"path/filepath"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func TestNoHookRuns(t *testing.T) {
	t.Parallel()
	for name, install := range map[string]func(user *gittest.Repo, event, command string){
		"a file": func(user *gittest.Repo, event, command string) {
			user.Write(".git/hooks/"+event, "#!/bin/sh\n"+command+"\n")
		},
		"in git's config": func(user *gittest.Repo, event, command string) {
			user.Git("config", "hook.mine.command", command+" #")
			user.Git("config", "--add", "hook.mine.event", event)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			user, outside := gittest.New(t), gittest.At(t, gittest.TempDir(t))
			events := []string{"post-checkout", "post-merge", "post-index-change", "reference-transaction"}
			for _, event := range events {
				install(user, event, shellquote.Join("touch", outside.Path("ran")))
			}
			user.Git("branch", "probe")
			if !outside.Has("ran") {
				t.Skip("this git has no such hooks")
			}
			outside.Remove("ran")

			repo, path := must(Open(t.Context(), user.Dir)), filepath.Join(outside.Dir, "w")
			ok(repo.Create(t.Context(), path, "wave/w", user.Head()))
			outside.Write("w/new", "1")
			snapshot := must(repo.Snapshot(t.Context(), path, "test"))
			ok(repo.Move(t.Context(), path, "wave/w", snapshot.Commit, "test"))
			must(repo.git().run(t.Context(), "merge", "--ff-only", snapshot.Commit))
			equal(t, outside.Has("ran"), false)
		})
	}
}
