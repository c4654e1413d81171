package worktree

import "context"

// Init makes dir a repository on branch main. The files that are there become its first commit.
func Init(ctx context.Context, dir string) error {
	return git{dir: dir}.runAll(ctx,
		[]string{"init", "--initial-branch=main"},
		[]string{"add", "--all"},
		[]string{"commit", "--message=First commit"},
	)
}
