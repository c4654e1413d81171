package worktree

import "context"

// Init makes dir a repository on branch main. The files that are there become its first commit.
func Init(ctx context.Context, dir string) error {
	g := git{dir: dir}
	for _, args := range [][]string{
		{"init", "--initial-branch=main"},
		{"add", "--all"},
		{"commit", "--message=First commit"},
	} {
		if _, err := g.run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}
