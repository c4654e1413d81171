package worktree

// A partial clone downloads each object that git reads and it lacks. So it sends another machine all the files of the
// commits that are worked on, but of their history only what it has. The mirror there then has the same gaps.

import (
	"context"
	"strings"
)

// mirrorHasGaps is the config key that marks the mirror of a partial clone.
const mirrorHasGaps = "wavedeck.partial"

func (r *Repo) isPartialClone(ctx context.Context) bool {
	_, err := r.git().run(ctx, "config", "--get-regexp", `^(extensions\.partialclone|remote\..*\.promisor)$`)
	return err == nil
}

// listForPartialPack returns pack-objects' input. The other machine has all the files of the known commits.
func (r *Repo) listForPartialPack(ctx context.Context, wanted, known []string) (string, error) {
	for _, commit := range wanted { // a treeless clone downloads the trees now
		if _, err := r.git().run(ctx, "ls-tree", "-r", "-d", commit); err != nil {
			return "", err
		}
	}
	history, err := r.git().input(revisionLines(wanted, known, "")).run(ctx, "rev-list", "--objects", "--missing=allow-any", "--stdin")
	if err != nil {
		return "", err
	}
	files, err := r.git().input(revisionLines(wanted, known, "^{tree}")).run(ctx, "rev-list", "--objects", "--missing=print", "--stdin")
	// Without their marks, the missing files are downloaded by pack-objects, in one request.
	return history + strings.ReplaceAll(files, "\n?", "\n"), err
}

// ReceivedUnder returns the received commits in the history of commit, if this is the mirror of a partial clone. A pack
// must leave those out, since their history has gaps.
func (r *Repo) ReceivedUnder(ctx context.Context, commit string) ([]string, error) {
	if r.configValue(ctx, mirrorHasGaps) == "" {
		return nil, nil
	}
	out, err := r.git().run(ctx, "for-each-ref", "--merged="+commit, "--format=%(objectname)", pins+receivedGroup)
	return strings.Fields(out), err
}
