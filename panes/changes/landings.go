package changes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

// WorkerTrailer starts the line of a landed commit's message that names its worker.
const WorkerTrailer = "Wavedeck-Worker: "

// revertPhrase is what "git revert" writes before the id of the commit that it reverts.
const revertPhrase = "This reverts commit "

// LastLanding returns the worker's newest landing that the base, at tip, still has. It passes over one that the user
// has undone. It counts one that was killed between moving the base and recording that.
func LastLanding(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, tip string) (*worker.Landing, error) {
	return (&baseLog{repo: repo, tip: tip, since: w.CreatedAt}).lastLanding(ctx, w)
}

func (l *baseLog) lastLanding(ctx context.Context, w *ledger.Worker) (*worker.Landing, error) {
	if w.Landing != nil {
		if moved, err := l.repo.Contains(ctx, l.tip, w.Landing.Commit); err != nil || moved {
			return w.Landing, err
		}
	}
	for _, round := range slices.Backward(w.Rounds) {
		if round.Landed == nil {
			continue
		}
		if has, err := l.has(ctx, w, round.Landed); err != nil || has {
			return round.Landed, err
		}
	}
	return nil, nil
}

// ObserveLandings returns the workers as the repository shows them: one whose landing the user has undone is accepted,
// and has UndoneLanding set. The records stay as they are, so the landing counts again if the user restores it.
// It makes two git calls for each base, and none if no worker has landed. The workers are valid with an error too.
func ObserveLandings(ctx context.Context, workers []*ledger.Worker) ([]*ledger.Worker, error) {
	type base struct{ repo, branch string }
	byBase := map[base][]int{}
	for i, w := range workers {
		if w.State() == worker.Landed {
			key := base{w.Ledger.Checkout, w.Current().Landed.Branch}
			byBase[key] = append(byBase[key], i)
		}
	}
	observed := slices.Clone(workers)
	var errs []error
	for key, indexes := range byBase {
		err := readRepo(ctx, workers[indexes[0]], func(view *worktree.Repo) error { return observeOnBase(ctx, view, observed, indexes) })
		if err != nil {
			errs = append(errs, fmt.Errorf("cannot tell whether the landings in %s were undone: %w", key.repo, err))
		}
	}
	return observed, errors.Join(errs...)
}

// observeOnBase replaces each undone one among the workers at the given indexes, which share a base.
func observeOnBase(ctx context.Context, repo *worktree.Repo, workers []*ledger.Worker, indexes []int) error {
	tip, err := Tip(ctx, repo, workers[indexes[0]])
	if err != nil {
		return nil //nolint:nilerr // the base was deleted, most likely after a merge, which undoes nothing
	}
	log := &baseLog{repo: repo, tip: tip, since: time.Now()}
	for _, i := range indexes {
		if created := workers[i].CreatedAt; created.Before(log.since) {
			log.since = created
		}
	}
	for _, i := range indexes {
		has, err := log.has(ctx, workers[i], workers[i].Current().Landed)
		if err != nil {
			return err
		}
		if !has {
			workers[i] = withoutLanding(workers[i])
		}
	}
	return nil
}

func withoutLanding(w *ledger.Worker) *ledger.Worker {
	undone := *w
	undone.Rounds = slices.Clone(w.Rounds)
	round := undone.Current()
	undone.UndoneLanding, round.Landed = round.Landed, nil
	if round.Verdict != nil && round.Verdict.Result == worker.Fail {
		round.Accepted = nil // it was verified again after the undo
	}
	return &undone
}

// baseLog holds the landings and the reverts on a base. It reads them when it first needs them.
type baseLog struct {
	repo  *worktree.Repo
	tip   string
	since time.Time

	landings map[string][]worktree.LoggedCommit // by worker name, newest first
	reverts  map[string]string                  // the commit that reverts each commit
}

func (l *baseLog) read(ctx context.Context) error {
	if l.landings != nil {
		return nil
	}
	const clockError = 24 * time.Hour // other people's commits are dated by their own clocks
	commits, err := l.repo.CommitsSince(ctx, l.tip, l.since.Add(-clockError), WorkerTrailer, revertPhrase)
	if err != nil {
		return err
	}
	l.landings, l.reverts = map[string][]worktree.LoggedCommit{}, map[string]string{}
	for _, commit := range slices.Backward(commits) {
		for line := range strings.Lines(commit.Message) {
			if name, found := strings.CutPrefix(strings.TrimSpace(line), WorkerTrailer); found {
				l.landings[name] = slices.Insert(l.landings[name], 0, commit)
			}
			if _, rest, found := strings.Cut(line, revertPhrase); found {
				id := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789abcdef"))]
				l.reverts[id] = commit.ID
			}
		}
	}
	return nil
}

// has reports whether the base has a landing. The user may have amended, rebased or squashed it; those undo nothing.
// A reset or a revert does.
func (l *baseLog) has(ctx context.Context, w *ledger.Worker, landing *worker.Landing) (bool, error) {
	if landing.Commit == l.tip {
		return true, nil
	}
	if landing.Empty {
		return l.hasEmpty(ctx, w, landing)
	}
	if err := l.read(ctx); err != nil {
		return false, err
	}
	commit := l.find(w.Name, landing)
	if commit == "" { // the commit that merged a pull request need not name the worker
		merged, err := l.repo.Contains(ctx, l.tip, landing.Commit)
		if err != nil {
			return false, err
		}
		if !merged {
			return l.repo.ContainsCommitChange(ctx, l.tip, "", landing.Commit)
		}
		commit = landing.Commit
	}
	if !l.isReverted(commit) {
		return true, nil
	}
	return l.repo.ContainsCommitChange(ctx, l.tip, l.reverts[commit], commit)
}

// hasEmpty is has for a landing that added nothing to the base.
func (l *baseLog) hasEmpty(ctx context.Context, w *ledger.Worker, landing *worker.Landing) (bool, error) {
	if !w.Spec.Kind.MustChange() || w.Pruned() {
		return true, nil
	}
	if has, err := l.repo.Contains(ctx, l.tip, landing.Commit); err != nil || has {
		return has, err
	}
	return l.repo.ContainsChange(ctx, l.tip, w.Fork, w.Fork, landing.Snapshot.Commit)
}

// find returns the commit that is the landing, or what the user has rewritten it to. It returns "" if there is none.
func (l *baseLog) find(worker string, landing *worker.Landing) string {
	rewritten := ""
	for _, commit := range l.landings[worker] {
		if commit.ID == landing.Commit {
			return commit.ID
		}
		// A rewrite keeps the author's date, which git took just after the landing's.
		sinceLanding := commit.Authored.Sub(landing.At.Truncate(time.Second))
		if rewritten == "" && sinceLanding >= 0 && sinceLanding <= 2*time.Second {
			rewritten = commit.ID
		}
	}
	return rewritten
}

// isReverted reports whether a commit has a revert that has not been reverted in turn.
func (l *baseLog) isReverted(commit string) bool {
	revert := l.reverts[commit]
	return revert != "" && !l.isReverted(revert)
}

// WorkerNamedIn returns the worker whose landing has this commit message, or "". A forge's squash may indent the trailer.
func WorkerNamedIn(message string) (name string) {
	for line := range strings.Lines(message) {
		if rest, isTrailer := strings.CutPrefix(strings.TrimSpace(line), WorkerTrailer); isTrailer {
			name, _, _ = strings.Cut(rest, " ")
		}
	}
	return name
}
