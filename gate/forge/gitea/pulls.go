package gitea

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/secret"
)

// draftPrefix returns the start of a title that makes its pull request a draft.
func draftPrefix(doc *sdk.PullRequest) string {
	if !doc.Draft {
		return ""
	}
	return regexp.MustCompile(`^(\[[^\]]*\]|[^\s:]*:) *`).FindString(doc.Title) // "WIP:" or "[WIP]", unless the site has chosen others
}

func orZero[T any](p *T) T { return *cmp.Or(p, new(T)) }

func (c *Client) pull(doc *sdk.PullRequest) forge.Pull {
	head, base := orZero(doc.Head), orZero(doc.Base)
	pull := forge.Pull{
		Number: int(doc.Index), URL: doc.HTMLURL, Title: strings.TrimPrefix(doc.Title, draftPrefix(doc)), Body: doc.Body,
		Head: head.Sha, Author: loginOf(doc.Poster, ""), From: forge.Branch{Name: head.Name}, Base: base.Name, Labels: labelNames(doc.Labels),
		Draft: doc.Draft, Open: doc.State == sdk.StateOpen, Merged: doc.HasMerged, MergeCommit: orZero(doc.MergedCommitID),
		UpdatedAt: orZero(doc.Updated).UTC(), ClosedAt: orZero(cmp.Or(doc.Merged, doc.Closed)).UTC(),
	}
	// Gitea says the same of a conflict, of a draft, and of one that it is still checking.
	pull.MayConflict = pull.Open && !doc.Mergeable && doc.MergeBase != base.Sha
	if from := head.Repository; from != nil {
		pull.From.RemoteURL, pull.FromSSH = c.root+"/"+from.FullName+".git", from.SSHURL
	}
	return pull
}

func (c *Client) pulls(docs []*sdk.PullRequest, err error) (pulls []forge.Pull, _ error) {
	for _, doc := range docs {
		if doc != nil { // Gitea's answer for one whose repository it cannot read
			pulls = append(pulls, c.pull(doc))
		}
	}
	return pulls, err
}

func (c *Client) Pull(ctx context.Context, number int) (forge.Pull, error) {
	doc, err := result(c.api(ctx).GetPullRequest(c.owner, c.name, int64(number)))
	return c.pull(cmp.Or(doc, &sdk.PullRequest{})), err
}

func (c *Client) OpenPulls(ctx context.Context) ([]forge.Pull, error) {
	return c.pulls(list(func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		return c.api(ctx).ListRepoPullRequests(c.owner, c.name, sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateOpen})
	}))
}

func (c *Client) LatestPulls(ctx context.Context) ([]forge.Pull, error) {
	return c.pulls(result(c.api(ctx).ListRepoPullRequests(c.owner, c.name, sdk.ListPullRequestsOptions{
		ListOptions: sdk.ListOptions{PageSize: pageSize}, State: sdk.StateAll, Sort: "recentupdate",
	})))
}

// label names a branch as Gitea does: with "OWNER:" before it, if it is in a fork.
func (c *Client) label(b forge.Branch) string {
	fork, ok := forge.ParseAddress(b.RemoteURL)
	if owner, _ := ownerAndName(fork); ok && !strings.EqualFold(owner, c.owner) {
		return strings.ToLower(owner) + ":" + b.Name
	}
	return b.Name
}

// PullsFrom reads the closed pull requests back to since, because Gitea cannot search by branch.
func (c *Client) PullsFrom(ctx context.Context, head forge.Branch, since time.Time) ([]forge.Pull, error) {
	open, err := c.OpenPulls(ctx) // first, so that one which is closed meanwhile is in some list
	if err != nil {
		return nil, err
	}
	const clockError = time.Hour
	closed, err := c.pulls(list(func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		options := sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateClosed, Sort: "recentupdate"}
		docs, response, err := c.api(ctx).ListRepoPullRequests(c.owner, c.name, options)
		return slices.DeleteFunc(docs, func(d *sdk.PullRequest) bool { return since.Sub(orZero(orZero(d).Updated)) > clockError }), response, err
	}))
	all := slices.DeleteFunc(append(closed, open...), func(p forge.Pull) bool { return p.From.RemoteURL == "" || c.label(p.From) != c.label(head) })
	slices.SortStableFunc(all, func(a, b forge.Pull) int { return b.Number - a.Number })
	return slices.CompactFunc(all, func(a, b forge.Pull) bool { return a.Number == b.Number }), err
}

func (c *Client) Propose(ctx context.Context, p forge.Proposal) (forge.Pull, error) {
	options := sdk.CreatePullRequestOption{Head: c.label(p.Head), Base: p.Base, Title: string(p.Title), Body: string(p.Body)}
	if p.Draft {
		options.Title = "WIP: " + options.Title
	}
	doc, err := result(c.api(ctx).CreatePullRequest(c.owner, c.name, options))
	return c.pull(cmp.Or(doc, &sdk.PullRequest{})), err
}

// Rewrite keeps a draft a draft.
func (c *Client) Rewrite(ctx context.Context, number int, title, body secret.Masked) error {
	var options sdk.EditPullRequestOption
	if body != "" {
		options.Body = new(string(body))
	}
	if title != "" {
		doc, err := result(c.api(ctx).GetPullRequest(c.owner, c.name, int64(number)))
		if err != nil {
			return err
		}
		options.Title = draftPrefix(doc) + string(title)
	}
	_, err := result(c.api(ctx).EditPullRequest(c.owner, c.name, int64(number), options))
	return err
}

// DequeuedAt is zero, as Gitea has no merge queue.
func (c *Client) DequeuedAt(context.Context, int) (time.Time, error) { return time.Time{}, nil }
