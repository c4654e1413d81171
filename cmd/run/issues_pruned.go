package run

import (
	"context"
	"time"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/prune"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// leftToPrune returns the finished workers of the run's label. It gets those whose issues the list lacks, which an
// earlier run may have left.
func (l *issueList) leftToPrune(a *app.App, bySource map[string][]*ledger.Worker) (left []*ledger.Worker) {
	for _, workers := range bySource {
		for _, w := range workers {
			isFinished := w.State() == worker.Landed || isWithdrawn(w) || w.IsNeedless() || w.InGroup() && !w.StoppedAt.IsZero()
			if w.Issue.Label == l.options.Label && w.ChildOf(a.Caller) && w.Spec.Subject == 0 && isFinished {
				left = append(left, w)
			}
		}
	}
	return left
}

// expire forgets the old workers of the issues that the list lacks. Those of a listed issue say that it has been done.
func (l *issueList) expire(ctx context.Context, a *app.App) error {
	if time.Since(l.expiredAt) < time.Hour {
		return nil
	}
	l.expiredAt = time.Now()
	return prune.Expire(ctx, a.Repo, a.Ledger, time.Now(), func(w *ledger.Worker) bool {
		issue, isOwn := l.issues[w.Spec.Source], w.Issue.Label == l.options.Label || w.Spec.Subject != 0
		return w.Spec.IsFromIssue() && isOwn && (issue == nil || !issue.isListed)
	})
}

func (l *issueList) forgetRefusals() {
	for _, issue := range l.issues {
		issue.refused = ""
	}
}
