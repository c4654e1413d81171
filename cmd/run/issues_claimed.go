package run

import (
	"context"

	"github.com/wavedeck/wavedeck/cmd/app"
	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

// claimWanted claims the issues that have work under way here, and those on which work may begin. It comes before they are
// read, so that nothing which another run does is missed. It leaves alone an issue that may be for another login's run.
func (l *issueList) claimWanted(ctx context.Context, a *app.App, open []forge.Issue, bySource map[string][]*ledger.Worker, takesNew bool) error {
	var urls []string
	for _, found := range open {
		issue := l.issues[found.URL]
		own, isOthers := ownOf(a, bySource[found.URL])
		isNew := isOver(own) && !isOthers && takesNew && (!issue.isDone() || !issue.isAsRead(found))
		if issue.isWanted = !isOver(own) || isNew; isNew || isHeldBack(own) {
			obstacle, err := forge.ObstacleTo(ctx, l.tracker, found, func() ([]forge.Pull, error) { return nil, nil })
			if err != nil {
				return err
			}
			issue.isWanted = issue.isWanted && obstacle.Why == ""
		}
		if issue.isWanted {
			urls = append(urls, found.URL)
		}
	}
	won, err := l.options.claims.take(ctx, a, urls)
	for _, url := range won {
		if issue := l.issues[url]; issue != nil {
			issue.isCaughtUp, issue.readAt, issue.course, issue.status = false, issue.thread.UpdatedAt, "", ""
		}
	}
	return err
}

func (l *issueList) releaseUnwanted(ctx context.Context, a *app.App) error {
	return l.options.claims.keepOnly(ctx, a, func(url string) bool {
		_, isPull := l.pulls[url]
		issue := l.issues[url]
		return isPull || issue != nil && issue.isListed && issue.isWanted && !issue.isDone()
	})
}
