package land

import (
	"context"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

// commitWork returns a commit that has exactly the checked tree, on top of parent. Tip is the base that it was checked on,
// and merged lists further parents.
func (l *landing) commitWork(ctx context.Context, c *candidate, tip, parent string, merged ...string) (_ string, err error) {
	options := &l.Options
	if l.KeepCommits {
		options = new(l.Options)
		if parent, options.Message, err = l.replay(ctx, c, tip, parent); err != nil {
			return "", err
		}
	}
	repo := l.repo.ForCommit(ctx)
	message, err := commitMessage(ctx, repo, c.worker, c.verdict, tip, options)
	if err != nil {
		return "", err
	}
	c.at = time.Now() // just before the author's date, by which a rewritten landing is found
	return repo.UserCommit(ctx, c.verdict.Merged, parent, message, merged...)
}

// replay copies the worker's own commits onto parent. It returns the parent and the message for the top commit, which is
// the last of them if that has all the work, and otherwise holds the rest. The message is "" if it has no commits.
func (l *landing) replay(ctx context.Context, c *candidate, tip, parent string) (top, message string, err error) {
	w, v := c.worker, c.verdict
	own, err := l.commitsToKeep(ctx, c, tip)
	if err != nil || len(own) == 0 {
		return parent, "", err
	}
	for i, commit := range own {
		tree, isEmpty, err := l.pick(ctx, w, commit, tip, parent)
		if err != nil {
			return "", "", err
		}
		secrets, err := secretsToMask(ctx, l.repo, w, v, commit.Message)
		if err != nil {
			return "", "", err
		}
		message := cleanMessage(string(secrets.Mask(commit.Message)))
		if !w.Spec.Interactive { // otherwise a person may have written it
			message = ownersTextOf(w).defuse(message)
		}
		message = withoutEndorsements(message)
		if i == len(own)-1 && tree == v.Merged && !isEmpty {
			return parent, message, nil
		}
		if !isEmpty {
			if parent, err = l.repo.Recommit(ctx, commit.ID, tree, parent, message+"\n"); err != nil {
				return "", "", err
			}
		}
	}
	rest, err := l.repo.Changes(ctx, parent, v.Merged)
	if err != nil {
		return "", "", err
	}
	message, err = messageParts{title: w.Spec.Title}.withWork(w, nil, rest).messageFor(ctx, l.repo, w, v)
	return parent, message, err
}

// commitsToKeep lists, oldest first, the worker's commits that have been neither landed nor pushed.
func (l *landing) commitsToKeep(ctx context.Context, c *candidate, tip string) (keep []worktree.LoggedCommit, err error) {
	w := c.worker
	own, err := changes.OwnCommits(ctx, l.repo, w, c.verdict.Commit, tip)
	if err != nil || len(own) == 0 {
		return nil, err
	}
	if push := w.Pushed.LastPush(); push != nil {
		newer, err := l.repo.CommitsBetween(ctx, c.verdict.Commit, push.Snapshot.Commit)
		return slices.DeleteFunc(own, func(commit worktree.LoggedCommit) bool { return !slices.Contains(newer, commit) }), err
	}
	if seed := w.Spec.Seed; seed != "" && w.LastLanding() == nil && !w.Pushed.HasBranch() {
		message, err := l.repo.Message(ctx, seed)
		return slices.Insert(own, 0, worktree.LoggedCommit{ID: seed, Message: message}), err
	}
	return own, nil
}

// pick returns the tree that one commit's change makes of parent. No verdict has seen that tree, so it is searched for
// secrets: history keeps what a later commit removes.
func (l *landing) pick(
	ctx context.Context, w *ledger.Worker, commit worktree.LoggedCommit, tip, parent string,
) (tree string, isEmpty bool, err error) {
	refuse := func(why string) error {
		return apperr.Errorf("commit %.12s of %q %s", commit.ID, w.Name, why).
			WithHint("leave out --keep-commits, or have the worker rewrite its commits")
	}
	tree, err = l.repo.Merge(ctx, parent, commit.ID+"^", commit.ID)
	if worktree.IsConflict(err) {
		return "", false, refuse("does not apply to " + w.BaseName() + " by itself")
	} else if err != nil {
		return "", false, err
	}
	changed, err := l.repo.Changes(ctx, parent, tree)
	if err != nil {
		return "", false, err
	}
	known, err := changes.KnownSecrets(ctx, l.repo, w)
	if err != nil {
		return "", false, err
	}
	added, err := changes.AddedSecrets(ctx, l.repo, known, tip, tree, changed)
	if len(added) > 0 {
		err = refuse("has the value of " + added[0].Name + " in " + text.Quote(added[0].Path))
	}
	return tree, len(changed) == 0, err
}
