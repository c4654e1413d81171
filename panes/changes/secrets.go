package changes

import (
	"context"
	"io"
	"slices"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/worktree"
)

// SecretsNow returns the secrets in this process's environment, in the main checkout's .env files, and in the files that
// .worktreeinclude copies. Of those it also reads the copies in the worktree at path, if there is one.
func SecretsNow(ctx context.Context, repo *worktree.Repo, path string) (secret.Set, error) {
	found := secret.InProcess()
	add := func(name, content string) { found = append(found, secret.InFile(name, content)...) }
	repo.ReadEnvFiles(secret.MaxFile, add)
	included, err := repo.Included(ctx, path)
	included.ReadSmall(path, secret.MaxFile, add)
	return found, err
}

// KnownSecrets returns the secrets that there are now, and those that there were whenever the worker was dispatched,
// started or verified.
func KnownSecrets(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) (secret.Set, error) {
	now, err := SecretsNow(ctx, repo, w.Worktree())
	if err != nil {
		return nil, err
	}
	return w.LearnSecrets(now)
}

// SecretsIn returns those of the known secrets that text holds, and that the commit or tree base does not.
func SecretsIn(ctx context.Context, repo *worktree.Repo, known secret.Set, base, text string) (found secret.Set, err error) {
	for _, match := range known.Find(text) {
		isOnBase, err := repo.HasText(ctx, base, match.Value)
		if err != nil {
			return nil, err
		}
		if !isOnBase {
			found = append(found, match.Digest)
		}
	}
	return found, nil
}

// An AddedSecret is a secret that a change puts in a file, or in its name.
type AddedSecret struct{ Path, Name string }

// AddedSecrets finds the known secrets that the tree merged has, and that the commit base does not. Changed is the
// difference between the two.
func AddedSecrets(
	ctx context.Context, repo *worktree.Repo, known secret.Set, base, merged string, changed []worktree.Change,
) (added []AddedSecret, err error) {
	found, err := scanFiles(ctx, repo, known, changed)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	// Git's own search of the base sees neither names, nor UTF-16, nor Git LFS. So the old versions are scanned too.
	undone, err := repo.Changes(ctx, merged, base)
	if err != nil {
		return nil, err
	}
	before, err := scanFiles(ctx, repo, known, undone)
	if err != nil {
		return nil, err
	}
	isOnBase := map[string]bool{}
	for _, old := range before {
		isOnBase[old.Value] = true
	}
	for _, match := range found {
		if _, isKnown := isOnBase[match.Value]; !isKnown {
			if isOnBase[match.Value], err = repo.HasText(ctx, base, match.Value); err != nil {
				return nil, err
			}
		}
		one := AddedSecret{string(known.Mask(match.path)), match.Name}
		if !isOnBase[match.Value] && !slices.Contains(added, one) {
			added = append(added, one)
		}
	}
	return added, nil
}

type matchInFile struct {
	secret.Match
	path string
}

func scanFiles(ctx context.Context, repo *worktree.Repo, known secret.Set, changed []worktree.Change) (found []matchInFile, err error) {
	if len(known) == 0 {
		return nil, nil
	}
	err = repo.ReadChanged(ctx, changed, func(path string, content io.Reader) error {
		matches, err := known.Scan(content)
		for _, match := range append(matches, known.Find(path)...) {
			found = append(found, matchInFile{match, path})
		}
		return err
	})
	return found, err
}
