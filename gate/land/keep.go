package land

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"

	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree"
)

// inUse returns the reason to keep a worker whatever its worktree holds.
func (p *pruner) inUse(w *ledger.Worker) error {
	switch {
	case w.LoadErr != nil:
		return errors.New("its record is damaged")
	case w.Checking:
		return errors.New("it is being checked")
	case w.Live && (w.Launch == nil || w.Launch.Activity != ledger.Idle && w.Launch.Activity != ledger.InError):
		return errors.New("it is busy")
	case !w.Closed() && !p.Discard && w.Landing == nil:
		return fmt.Errorf("it is %s, and not accepted, landed or stopped", w.State())
	case callerIn(w.Worktree()):
		return errors.New("the current directory is in its worktree")
	}
	for _, other := range p.standing {
		switch {
		case w.Branch != "" && other.Spec.BaseBranch == w.Branch:
			return fmt.Errorf("its branch is the base of %q", other.Name)
		case other.Number == w.Spec.Subject && (!p.Discard || !other.Closed()):
			return fmt.Errorf("it reviews %q, which is kept", other.Name)
		case p.Discard && w.State() != ledger.Landed && slices.Contains(other.Spec.After, w.Number) && other.StoppedAt.IsZero() && other.State() != ledger.Landed:
			return fmt.Errorf("%q is after it; stop or discard that first", other.Name)
		}
	}
	return nil
}

func callerIn(dir string) bool {
	here, _ := os.Getwd()
	here, _ = filepath.EvalSymlinks(here)
	return here == dir || strings.HasPrefix(here, dir+"/")
}

// A judgement lets a worktree be removed.
type judgement struct {
	worktree.Inventory
	onBaseExactly bool // its files are as they were forked or landed
}

// judge returns the reason to keep a worktree as its error.
func (p *pruner) judge(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) (j judgement, err error) {
	if w.Fork == "" {
		return j, nil
	}
	start := w.Fork
	if w.Reviewing != nil {
		start = w.Reviewing.Commit
	}
	if j.Inventory, err = repo.Inspect(ctx, w.Worktree(), w.Branch, w.Fork, start); err != nil {
		return j, err
	}
	switch {
	case len(j.Uncaptured) > 0:
		return j, errors.New(j.Uncaptured[0])
	case halfPruned(w, j.Inventory):
		j.onBaseExactly = true
		return j, nil
	case j.KeepReason != "" && !p.Discard:
		return j, errors.New(j.KeepReason)
	}
	// Of a worktree that was deleted by hand, a snapshot may be all that is left.
	if v := w.LastVerdict(); j.Gone && v != nil {
		if newer, err := repo.Contains(ctx, v.Commit, j.Head); err != nil {
			return j, err
		} else if newer || j.Head == "" {
			j.Tree, j.Head = v.Tree, v.Commit
		}
	}
	if j.Tree == "" || p.Discard {
		return j, nil
	}
	j.onBaseExactly, err = onBase(ctx, repo, w, start, j.Snapshot)
	return j, err
}

// onBase returns an error that says what the base lacks, if it lacks any of now.
func onBase(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, from string, now worktree.Snapshot) (exactly bool, err error) {
	trees, err := repo.Trees(ctx, from)
	if err != nil || trees[0] == now.Tree && w.LastLanding() == nil && w.Landing == nil {
		return true, err
	}
	tip, err := changes.Tip(ctx, repo, w)
	if err != nil {
		return false, err
	}
	landing, err := changes.LastLanding(ctx, repo, w, tip)
	if err != nil {
		return false, err
	}
	if !w.Closed() && (landing == nil || landing.Round != w.RoundNumber()) {
		return false, fmt.Errorf("it is %s, and not accepted, landed or stopped", w.State())
	}
	// A landing counts only while the base has it: the user may have undone it.
	standing := landing != nil
	for _, round := range append(slices.Clone(w.Rounds), ledger.Round{Landed: landing}) {
		if standing && round.Landed != nil {
			if standing, err = repo.Contains(ctx, tip, round.Landed.Commit); err != nil {
				return false, err
			}
		}
	}
	what, after := "its work is not on the base", from
	if standing {
		if landing.Snapshot.Tree == now.Tree {
			return true, nil
		}
		what, from, after = "it has edits made after landing", landing.Snapshot.Commit, landing.Commit
	}
	if from, err = repo.DiffBase(ctx, from, now.Head, tip); err != nil {
		return false, err
	}
	if merged, err := repo.ContainsChange(ctx, tip, after, from, now.Tree); err != nil || merged {
		return false, err
	}
	changes, err := repo.Changes(ctx, from, now.Tree)
	if err != nil {
		return false, err
	}
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return false, fmt.Errorf("%s, uncommitted and untracked files included: %s", what, text.QuoteList(paths))
}
