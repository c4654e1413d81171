package worktree

import (
	"os"
	"path/filepath"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// gitCryptKeys is where git-crypt looks for its keys. It looks in a linked worktree's own admin folder, and not in the
// git folder that all checkouts share.
const gitCryptKeys = "git-crypt/keys"

// userKeys returns the folder that holds the main checkout's git-crypt keys, or "" if it has none.
func (r *Repo) userKeys() string {
	gitDirs := []string{r.Common}
	if admin := readLink(filepath.Join(r.Main, ".git"), "gitdir: "); r.Main != "" && admin != "" {
		gitDirs = append(gitDirs, admin)
	}
	for _, gitDir := range gitDirs {
		dir := filepath.Join(gitDir, gitCryptKeys)
		if keys, _ := os.ReadDir(dir); len(keys) > 0 {
			return dir
		}
	}
	return ""
}

// copyKeys gives a new worktree the user's git-crypt keys, if there are any. They are copied and not linked, because
// "git-crypt lock" in the worktree would delete the user's keys through a link.
func (r *Repo) copyKeys(admin string) error {
	from := r.userKeys()
	if from == "" {
		return nil
	}
	to := filepath.Join(admin, gitCryptKeys)
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	return os.CopyFS(to, os.DirFS(from))
}

// checkUnlocked returns an error if the worktree was decrypted with a key that the user has since locked. Locking turns
// off encryption for every checkout, so git would then store the worktree's secrets as plain text.
func (r *Repo) checkUnlocked(admin string) error {
	keys, _ := os.ReadDir(filepath.Join(admin, gitCryptKeys)) // absent without git-crypt
	for _, key := range keys {
		dir := r.userKeys()
		if dir == "" || !exists(filepath.Join(dir, key.Name())) {
			return apperr.Errorf("git-crypt is locked, so git would store this worktree's secrets unencrypted").
				WithHint(`run "git-crypt unlock" in your checkout`)
		}
	}
	return nil
}
