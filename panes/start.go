package panes

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/gate/changes"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/panes/host"
)

// Start gives a waiting worker its worktree and its host, with this process's environment. It does nothing if the
// worker has been started, by whomever, and it finishes a start that was cut short.
func (d *Deck) Start(ctx context.Context, w *ledger.Worker) error { return d.start(ctx, w, "") }

// Launch is Start, and waits until the host has recorded its run. One that cannot would leave the worker waiting.
func (d *Deck) Launch(ctx context.Context, w *ledger.Worker) error {
	if err := d.Start(ctx, w); err != nil {
		return err
	}
	err := poll(ctx, func() bool { w = w.Load(); return w.Launch != nil || !w.Live })
	if err == nil && w.State() == ledger.Waiting {
		err = StartError(w)
	}
	return err
}

// start is Start for a caller that may know the commit to fork from already.
func (d *Deck) start(ctx context.Context, w *ledger.Worker, fork string) error {
	lock, err := w.TryHost()
	if errors.Is(err, ledger.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Unlock()
	if w = w.Load(); w.LoadErr != nil || w.Launch != nil || w.Closed() {
		return w.LoadErr
	}
	if w.Fork == "" && fork == "" {
		if fork, err = changes.Fork(ctx, w); err != nil {
			return err
		}
	}
	if err := d.makeWorktree(ctx, w, fork); err != nil {
		return fmt.Errorf("worker %q %w: %w", w.Name, ErrStart, err)
	}
	return host.Spawn(w.WorkerDir, lock)
}

// makeWorktree makes sure that the worker's worktree is there. Its branch and fork are on record before git hears of
// them, so there is never a branch that no worker accounts for.
func (d *Deck) makeWorktree(ctx context.Context, w *ledger.Worker, fork string) error {
	err := d.Ledger.WithRepoLock(ctx, func() error {
		if w.Fork == "" {
			branch, err := d.Repo.FreeBranch(ctx, w.Name)
			if err != nil {
				return err
			}
			w, err = w.Update(ctx, func(e ledger.Edit) error {
				e.Branch, e.Fork = branch, fork
				return d.initReview(e)
			})
			if err != nil {
				return err
			}
		}
		defer crashpoint.Hit("worktree")
		return d.Repo.Create(ctx, w.Worktree(), w.Branch, w.Fork)
	})
	if err != nil {
		return err
	}
	return d.Repo.CopyIncluded(ctx, w.Worktree())
}

// initReview fixes the snapshot that a paired review starts on, and names it in the brief.
func (d *Deck) initReview(e ledger.Edit) error {
	if e.Spec.Subject == 0 {
		return nil
	}
	commits, err := d.SetReviewTarget(e)
	if err != nil {
		return err
	}
	text, err := e.Text(e.Queue[0])
	if err != nil {
		return err
	}
	e.Fork = commits.Snapshot
	rest := e.Queue[1:]
	e.Queue = nil
	_, err = e.Enqueue(ledger.MessageBrief, strings.NewReplacer(unknownCommits.Base, commits.Base, unknownCommits.Snapshot, commits.Snapshot).Replace(text))
	e.Queue = append(e.Queue, rest...)
	return err
}

// SetReviewTarget records that a paired review is about its subject's verified snapshot, and returns what it should compare.
func (d *Deck) SetReviewTarget(e ledger.Edit) (briefs.Commits, error) {
	subject, err := d.Ledger.Get(e.Spec.Subject)
	if err != nil {
		return briefs.Commits{}, err
	}
	v := subject.LastVerdict()
	if v == nil {
		return briefs.Commits{}, fmt.Errorf("worker %q has not been verified", subject.Name)
	}
	e.Reviewing, e.SubjectRound = &v.Snapshot, subject.RoundNumber()
	base := subject.Fork
	if landing := subject.LastLanding(); landing != nil {
		base = landing.Snapshot.Commit
	}
	return briefs.Commits{Base: base, Snapshot: v.Commit}, nil
}
