package worktree

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A CommittedFile is a file of the caller's checkout that is as a commit left it.
type CommittedFile struct {
	Given   string // as the caller spelt it
	Path    string // from the top of the checkout
	Message string // of that commit
}

// LastCommitsOf finds the commit that last changed each file. It leaves out a file that is outside the caller's checkout,
// has been edited since that commit, or has had none since the given time.
func (r *Repo) LastCommitsOf(ctx context.Context, files []string, since time.Time) (found []CommittedFile, err error) {
	given := map[string]string{}
	top, _ := filepath.EvalSymlinks(r.Here)
	for _, file := range files {
		full, _ := filepath.Abs(file)
		folder, _ := filepath.EvalSymlinks(filepath.Dir(full))
		if path, err := filepath.Rel(top, filepath.Join(folder, filepath.Base(file))); err == nil && filepath.IsLocal(path) {
			given[path] = file
		}
	}
	if len(given) == 0 {
		return nil, nil
	}
	_, edited, err := r.Uncommitted(ctx)
	if err != nil {
		return nil, err
	}
	args := []string{"log", "-z", "--no-show-signature", "--no-renames", "--name-only", "--format=/%B", fmt.Sprint("--max-age=", since.Unix()), "--"}
	for path := range given {
		args = append(args, ":(top,literal)"+path)
	}
	fields, err := git{dir: r.Here}.list(ctx, args...)
	message := ""
	for _, field := range fields {
		field = strings.TrimPrefix(field, "\n")
		if text, isCommit := strings.CutPrefix(field, "/"); isCommit { // no path begins so
			message = text
		} else if file := given[field]; file != "" && !slices.Contains(edited, field) {
			found = append(found, CommittedFile{file, field, message})
			delete(given, field)
		}
	}
	return found, err
}
