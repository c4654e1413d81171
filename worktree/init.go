package worktree

// Init makes a repository of dir, on branch main, with the files that are there as its first commit.
func Init(dir string) error {
	for _, args := range [][]string{{"init", "--initial-branch=main"}, {"add", "--all"}, {"commit", "--message=First commit"}} {
		if _, err := (git{dir: dir}).run(args...); err != nil {
			return err
		}
	}
	return nil
}
