package gitea

import (
	"context"
	"sync"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
)

// blockers remembers which of the last list's issues depend on nothing, since asking costs a call for each issue.
// A new dependency changes an issue's time.
type blockers struct {
	mu   sync.Mutex
	free map[string]freeIssue
}

type freeIssue struct {
	updatedAt time.Time // by the forge's clock, in whole seconds
	seenAt    time.Time // when it first had that time
	isSettled bool      // it was asked about after that second had passed
}

func (c *Client) setBlockers(ctx context.Context, issues []forge.Issue) (err error) {
	c.blockers.mu.Lock()
	defer c.blockers.mu.Unlock()
	free, newest := map[string]freeIssue{}, time.Time{}
	for _, issue := range issues {
		if issue.UpdatedAt.After(newest) {
			newest = issue.UpdatedAt
		}
	}
	for i, issue := range issues {
		known, all := c.blockers.free[issue.ID], 0
		if !known.updatedAt.Equal(issue.UpdatedAt) {
			known = freeIssue{updatedAt: issue.UpdatedAt, seenAt: time.Now()}
		}
		if !known.isSettled {
			known.isSettled = issue.UpdatedAt.Before(newest) || time.Since(known.seenAt) > time.Second
			if issues[i].OpenBlockers, all, err = c.countBlockers(ctx, issue.ID); err != nil {
				return err
			}
		}
		if all == 0 {
			free[issue.ID] = known
		}
	}
	c.blockers.free = free
	return nil
}

func (c *Client) countBlockers(ctx context.Context, id string) (open, all int, _ error) {
	docs, err := list(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		return c.api(ctx).ListIssueDependencies(c.owner, c.name, index(id), sdk.ListIssueDependenciesOptions{ListOptions: page})
	})
	for _, doc := range docs {
		if doc.State != sdk.StateClosed {
			open++
		}
	}
	return open, len(docs), rest.UnlessRefused(err) // a repository may have turned dependencies off
}
