package worktree

import "context"

// Init makes a repository of dir, on branch main, with the files that are there as its first commit.
func Init(ctx context.Context, dir string) error {
	for _, args := range [][]string{{"init", "--initial-branch=main"}, {"add", "--all"}, {"commit", "--message=First commit"}} {
		if _, err := (git{dir: dir}).run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}
