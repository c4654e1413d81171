package worktree

import "context"

// SignsCommits reports whether the user's git signs their commits. Signing may ask for a passphrase on the terminal.
func (r *Repo) SignsCommits(ctx context.Context) bool {
	sign, _ := r.git().line(ctx, "config", "--type=bool", "commit.gpgSign") // It fails if the key is not set.
	return sign == "true"
}

// DiffFilter returns the shell command with which the user's git colours a diff line by line, or "".
func (r *Repo) DiffFilter(ctx context.Context) string {
	filter, _ := r.git().line(ctx, "config", "interactive.diffFilter") // It fails if the key is not set.
	return filter
}
