package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// Git runs a filter in the checkout that it reads or writes. A filter such as "python -m tool" or "./scripts/clean"
// would then run a sandboxed worker's code outside its sandbox. Turning a filter off is no answer: it may encrypt. So
// on a sandboxed worker's files, any filter fails that is not known to ignore what is in the checkout.
var safeFilters = []string{"lfs", "git-crypt"}

const refusingFilter = "echo this git filter could run the code of a sandboxed worker, so wavedeck does not run it >&2; false"

// ForSandbox returns a view of the repository for making a checkout of a sandboxed worker's files.
func (r *Repo) ForSandbox() *Repo {
	view := *r
	view.refusesFilters = true
	return &view
}

// refusedFilters returns the config that makes each unsafe filter fail.
func (g git) refusedFilters(ctx context.Context) (config []string, err error) {
	g.refusesFilters, g.stdin = false, ""
	keys, err := g.list(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\..*\.(clean|smudge|process)$`)
	if exited(err, 1) {
		return nil, nil
	}
	for _, key := range keys {
		filter := key[:strings.LastIndex(key, ".")]
		name := strings.TrimPrefix(filter, "filter.")
		if !slices.Contains(safeFilters, name) && !strings.HasPrefix(name, "git-crypt-") {
			config = append(config, key+"="+refusingFilter, filter+".required=true")
		}
	}
	return config, err
}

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
