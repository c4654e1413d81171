package panes

import (
	"context"
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/briefs"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// PlaceholderCommits stand in a review's brief until the reviewed worker has a snapshot.
var PlaceholderCommits = briefs.Commits{Base: "<base-commit>", Snapshot: "<snapshot-commit>"}

// initReview chooses the snapshot that a paired review starts on, and puts its commits in the review's brief. It does
// nothing for a worker that is not a review.
func initReview(e ledger.Edit) error {
	if e.Spec.Subject == 0 {
		return nil
	}
	reviewed, commits, err := setReviewTarget(e)
	if err != nil {
		return err
	}
	brief, err := e.Text(e.Queue[0])
	if err != nil {
		return err
	}
	brief = strings.NewReplacer(
		PlaceholderCommits.Base, commits.Base,
		PlaceholderCommits.Snapshot, commits.Snapshot,
	).Replace(brief)
	brief = strings.TrimSpace(brief + "\n\n" + briefs.LaterMessages(reviewed.Said(0)))
	brief = strings.TrimSpace(brief + "\n\n" + briefs.OwnJudgesForReview(&reviewed.Facts))
	e.Fork = commits.Snapshot
	later := e.Queue[1:]
	e.Queue = nil
	_, err = e.Enqueue(worker.MessageBrief, brief, worker.Effects{})
	e.Queue = append(e.Queue, later...)
	return err
}

// MoveReview puts a paired review's worktree on the reviewed worker's latest snapshot. It returns the message that
// tells the review so.
func (l Lifecycle) MoveReview(ctx context.Context, e ledger.Edit) (string, error) {
	seenRound := e.SubjectRound
	reviewed, commits, err := setReviewTarget(e)
	if err != nil {
		return "", err
	}
	defer crashpoint.Hit("move review")
	if err := machine.TreeOf(l.Repo, e.Worker).Move(ctx, commits.Snapshot); err != nil {
		return "", err
	}
	message := briefs.NewSnapshot(reviewed.Name, commits, reviewed.Said(seenRound), l.Ledger.BinPath())
	return strings.TrimSpace(message + "\n\n" + briefs.OwnJudgesForReview(&reviewed.Facts)), nil
}

// setReviewTarget records that a paired review is about the reviewed worker's verified snapshot. It returns that
// worker, and the commits that the review should compare.
func setReviewTarget(e ledger.Edit) (*ledger.Worker, briefs.Commits, error) {
	reviewed, err := e.Ledger.Get(e.Spec.Subject)
	if err != nil {
		return nil, briefs.Commits{}, err
	}
	verdict := reviewed.LastVerdict()
	if verdict == nil {
		return nil, briefs.Commits{}, fmt.Errorf("worker %q has not been verified", reviewed.Name)
	}
	e.Reviewing, e.SubjectRound, e.ToldOfJudges = &verdict.Snapshot, reviewed.RoundNumber(), verdict.Judges
	commits := briefs.Commits{Base: reviewed.Fork, Snapshot: verdict.Commit}
	if landing := reviewed.LastLanding(); landing != nil {
		commits.Base = landing.Snapshot.Commit
	}
	return reviewed, commits, nil
}
