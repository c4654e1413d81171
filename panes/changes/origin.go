package changes

import (
	"context"
	"slices"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// Origin separates a worker's own change from the rest of its worktree.
type Origin struct {
	// From is the commit that the change is counted from. It holds the other people's commits that the worktree has,
	// and the worker's own work that has landed.
	From string
	// Unrelated means that the worktree's HEAD shares no history with the commit that it started on.
	Unrelated bool
	// Foreign lists the commits in From that are neither on the base nor in the commit that the worker started on.
	Foreign []string
	// Landing is the worker's newest landing that the base still has, or nil.
	Landing *worker.Landing

	history *worktree.History
}

// OriginOf finds the origin of the worker's change, when its worktree is on head and its base is at tip.
func OriginOf(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, head, tip string) (*Origin, error) {
	history, err := machine.TreeOf(repo, w).ReadHistory(ctx)
	if err != nil {
		return nil, err
	}
	if w.Spec.Seed != "" {
		history.CountAsOwn(w.Spec.Seed)
	}
	origin := &Origin{history: history}
	var undone []string
	if w.Reviewing == nil {
		if origin.Landing, err = LastLanding(ctx, repo, w, tip); err != nil {
			return nil, err
		}
		undone = landedAfter(w, origin.Landing)
	}
	for _, commit := range undone {
		history.CountAsOwn(commit)
	}
	start := StartCommit(w)
	found, err := history.Origin(ctx, head, start, tip)
	if err != nil {
		return nil, err
	}
	origin.From, origin.Foreign = found.Commit, found.Foreign
	if found.Commit == "" {
		origin.From, origin.Unrelated = start, true
	}
	for _, commit := range undone {
		if origin.From, err = without(ctx, repo, origin.From, commit); err != nil {
			return nil, err
		}
	}
	if origin.Landing != nil {
		origin.From, err = origin.withLandedWork(ctx, repo, start, tip)
	}
	return origin, err
}

// landedAfter lists the commits of the worker's landings that are newer than the given one, newest first.
func landedAfter(w *ledger.Worker, landing *worker.Landing) (commits []string) {
	for _, round := range slices.Backward(w.Rounds) {
		if round.Landed == nil {
			continue
		}
		if round.Landed == landing || w.Landing != nil && w.Landing == landing {
			break
		}
		if !round.Landed.Empty {
			commits = append(commits, round.Landed.Commit)
		}
	}
	return commits
}

// without takes an undone landing's change out of from, if the worker had merged it. That change can then land again.
func without(ctx context.Context, repo *worktree.Repo, from, landed string) (string, error) {
	if has, err := repo.Contains(ctx, from, landed); err != nil || !has {
		return from, err
	}
	tree, err := repo.Merge(ctx, from, landed, landed+"^")
	if worktree.IsConflict(err) {
		return from, nil // others have built on it, so it stays undone
	}
	if err != nil {
		return "", err
	}
	return repo.Commit(ctx, tree, "Origin", from)
}

// withLandedWork adds to From the worker's work that has landed, unless the worktree has since taken that from the base.
func (o *Origin) withLandedWork(ctx context.Context, repo *worktree.Repo, start, tip string) (string, error) {
	snapshot := o.Landing.Snapshot.Commit
	then, err := o.history.Origin(ctx, snapshot, start, tip)
	if err != nil || then.Commit == o.From || then.Commit == "" {
		return snapshot, err
	}
	if has, err := repo.Contains(ctx, o.From, o.Landing.Commit); err != nil || has && !o.Landing.Empty {
		return o.From, err
	}
	tree, err := repo.Merge(ctx, o.From, then.Commit, snapshot)
	if worktree.IsConflict(err) {
		return o.From, nil // the landed work is then merged again, which changes nothing or conflicts
	}
	if err != nil {
		return "", err
	}
	return repo.Commit(ctx, tree, "Origin", o.From, snapshot)
}

// DiffBase returns the commit that the worker's own change is counted from, when its files are those of tree.
func DiffBase(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, head, tree, tip string) (string, error) {
	origin, err := OriginOf(ctx, repo, w, head, tip)
	if err != nil {
		return "", err
	}
	return WithSetupFiles(ctx, repo, w, origin.From, tree, tip)
}

// OwnCommits lists, oldest first, the worker's own commits in a snapshot that have not landed. Merges are left out.
func OwnCommits(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, snapshot, tip string) ([]worktree.LoggedCommit, error) {
	if repo.IsSnapshotOn(ctx, snapshot, StartCommit(w)) {
		return nil, nil
	}
	commits, err := repo.CommitsBetween(ctx, snapshot, StartCommit(w), tip)
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	origin, err := OriginOf(ctx, repo, w, snapshot, tip)
	if err != nil {
		return nil, err
	}
	commits, err = repo.CommitsBetween(ctx, snapshot, origin.From, tip)
	return slices.DeleteFunc(commits, func(c worktree.LoggedCommit) bool { return !origin.history.Wrote(c.ID) }), err
}

// WithSetupFiles returns the commit from, with what setup changed and tree still has just so. Counted from there, those
// files are not the worker's change. Tip is the base's.
func WithSetupFiles(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, from, tree, tip string) (string, error) {
	if w.SetupTree == "" {
		return from, nil
	}
	if isKept, err := repo.HasTree(ctx, w.SetupTree); err != nil || !isKept {
		return from, err
	}
	made, err := repo.Changes(ctx, w.Fork, w.SetupTree)
	if err != nil {
		return "", err
	}
	isTouched, err := differences(ctx, repo, w.SetupTree, tree)
	if err != nil {
		return "", err
	}
	files := slices.DeleteFunc(made, func(c worktree.Change) bool { return isTouched[c.Path] })
	if w.LastLanding() != nil {
		unlanded, err := neverLanded(ctx, repo, w, from, tip)
		if err != nil {
			return "", err
		}
		files = append(files, slices.DeleteFunc(unlanded, func(c worktree.Change) bool { return !isTouched[c.Path] })...)
	}
	withFiles, err := repo.Overlay(ctx, from, files)
	if err != nil {
		return "", err
	}
	return repo.Commit(ctx, withFiles, "Origin", from)
}

// neverLanded returns the changes that take setup's files out of a snapshot that landed without them. If the worker
// edits such a file later, all of it is the worker's change.
func neverLanded(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, snapshot, tip string) ([]worktree.Change, error) {
	wasTouched, err := differences(ctx, repo, w.SetupTree, snapshot)
	if err != nil {
		return nil, err
	}
	baseLacks, err := differences(ctx, repo, w.SetupTree, tip)
	if err != nil {
		return nil, err
	}
	undo, err := repo.Changes(ctx, w.SetupTree, w.Fork)
	return slices.DeleteFunc(undo, func(c worktree.Change) bool { return wasTouched[c.Path] || !baseLacks[c.Path] }), err
}

func differences(ctx context.Context, repo *worktree.Repo, a, b string) (map[string]bool, error) {
	changed, err := repo.Changes(ctx, a, b)
	differs := map[string]bool{}
	for _, c := range changed {
		differs[c.Path] = true
	}
	return differs, err
}
