package prune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/worktree"
)

// A keepReason says why prune keeps a worker. It travels as an error, but it is not a failure.
type keepReason string

func (reason keepReason) Error() string { return string(reason) }

func keepf(format string, args ...any) error { return keepReason(fmt.Sprintf(format, args...)) }

func keepAsOpen(w *ledger.Worker) error {
	return keepf("it is %s, and not accepted, landed or stopped", w.State())
}

// checkUnused returns a keepReason if the worker must stay whatever its worktree holds.
func (p *pruner) checkUnused(w *ledger.Worker) error {
	atPrompt := w.Launch != nil && (w.Launch.Activity == worker.Idle || w.Launch.Activity == worker.InError)
	mayHaveLanded := w.Landing != nil
	switch {
	case w.LoadErr != nil:
		return keepReason("its record is damaged")
	case w.Unreachable && p.ByRun: // a run tries again after a failure, but leaves what is kept
		return w.LinkErr()
	case w.Unreachable:
		return keepf("machine %q is unreachable", w.PlacedOn())
	case w.Checking:
		return keepReason("it is being checked")
	case w.Live && !atPrompt:
		return keepReason("it is busy")
	case !w.Closed() && !p.Discard && !mayHaveLanded:
		return keepAsOpen(w)
	case land.Awaited(w) != "" && !p.Discard:
		return keepReason(land.Awaited(w))
	case isInside(p.CallerDir, w.Worktree()):
		return keepReason("the current directory is in its worktree")
	}
	for _, other := range p.remaining {
		if err := p.checkNotNeededBy(w, other); err != nil {
			return err
		}
	}
	return nil
}

// checkNotNeededBy returns a keepReason if other, which stays for now, needs w.
func (p *pruner) checkNotNeededBy(w, other *ledger.Worker) error {
	if w.Branch != "" && other.Spec.BaseBranch == w.Branch {
		return keepf("its branch is the base of %q", other.Name)
	}
	mayDiscardReview := p.Discard && other.Closed()
	if other.Number == w.Spec.Subject && !mayDiscardReview {
		return keepf("it reviews %q, which is kept", other.Name)
	}
	losesWork := (p.Discard && w.State() != worker.Landed) || p.isGivenUp(w)
	otherGoesOn := other.StoppedAt.IsZero() && other.State() != worker.Landed
	if losesWork && otherGoesOn && slices.Contains(other.Predecessors(), w.Number) {
		return keepf("%q is after it; stop or discard that first", other.Name)
	}
	return nil
}

// isGivenUp reports whether a run may remove the worker although the base lacks its work.
func (p *pruner) isGivenUp(w *ledger.Worker) bool {
	return p.ByRun && w.IsGivenUp()
}

// isInside reports whether path is dir or a folder in it, however the two are spelled.
func isInside(path, dir string) bool {
	outer, err := os.Stat(dir)
	if err != nil || path == "" {
		return false
	}
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path) // "" if it is gone
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, outer) {
			return true
		}
	}
	return false
}

// removable describes a worktree that may be removed.
type removable struct {
	worktree.Inventory
	matchesBase bool // its files are exactly as they were forked or landed
	isGivenUp   bool // the base lacks some of its work
}

// inspect looks at the worker's worktree and branch. It returns a keepReason if they hold something that must stay.
func (p *pruner) inspect(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) (found removable, err error) {
	if w.Fork == "" {
		return found, nil // it never had a worktree
	}
	found.Inventory, err = machine.TreeOf(repo, w).Inspect(ctx, w.Fork, changes.StartCommit(w))
	switch {
	case errors.Is(err, worktree.ErrUnlinked):
		return found, keepf("%v; copy what you need, and delete that folder", err)
	case err != nil:
		return found, err
	case len(found.Uncaptured) > 0:
		return found, keepReason(found.Uncaptured[0])
	case found.Gone && hasTrash(w.WorkerDir): // an earlier prune has inspected it and saved its work
		found.matchesBase = true
		return found, nil
	case found.KeepReason != "" && !p.Discard:
		return found, keepReason(found.KeepReason)
	}
	if found.Gone {
		if err := useLastSnapshot(ctx, repo, w, &found.Snapshot); err != nil {
			return found, err
		}
	}
	if found.Tree == "" || p.Discard {
		return found, nil
	}
	found.matchesBase, err = checkOnBase(ctx, repo, w, found.Snapshot)
	if _, isKept := errors.AsType[keepReason](err); isKept && p.isGivenUp(w) {
		found.isGivenUp, err = true, nil
	}
	return found, err
}

// useLastSnapshot replaces the last commit of a deleted worktree by its last verified snapshot, if that is newer.
func useLastSnapshot(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, last *worktree.Snapshot) error {
	v := w.LastVerdict()
	if v == nil {
		return nil
	}
	// A repository that was cloned again does not have the snapshot.
	if has, err := repo.HasCommit(ctx, v.Commit); err != nil || !has {
		return err
	}
	if last.Head != "" {
		if newer, err := repo.Contains(ctx, v.Commit, last.Head); err != nil || !newer {
			return err
		}
	}
	last.Tree, last.Head = v.Tree, v.Commit
	return nil
}

// checkOnBase returns a keepReason if the base lacks any of the worker's change, as captured in now. Otherwise it
// reports whether the files are exactly as they were forked or landed.
func checkOnBase(
	ctx context.Context, repo *worktree.Repo, w *ledger.Worker, now worktree.Snapshot,
) (exactly bool, err error) {
	missing, err := changes.MissingFromBase(ctx, repo, w, now)
	if err != nil && baseIsGone(ctx, repo, w) {
		return false, keepReason(err.Error())
	} else if err != nil {
		return false, err
	}
	landedThisRound := missing.Landing != nil && missing.Landing.Round == w.RoundNumber()
	if !w.Closed() && !landedThisRound {
		return false, keepAsOpen(w)
	}
	if len(missing.Paths) == 0 {
		return missing.Exact, nil
	}
	problem := "its work is not on the base"
	if missing.Landing != nil {
		problem = "it has edits made after landing"
	}
	return false, keepf("%s, uncommitted and untracked files included: %s", problem, text.QuoteList(missing.Paths))
}

// baseIsGone tells a base that was deleted, which is a reason to keep the worker, from a git that fails.
func baseIsGone(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) bool {
	_, err := repo.Resolve(ctx, cmp.Or(w.BaseRef(), w.Spec.Base))
	return errors.Is(err, worktree.ErrUnknownBase)
}
