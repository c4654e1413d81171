package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/wavedeck/wavedeck/internal/secret"
)

// A Pull is a pull request.
type Pull struct {
	Number int    `json:"number"`
	URL    string `json:"html_url"`
	State  string `json:"state"` // "open" or "closed"
	Draft  bool   `json:"draft"`
	Body   string `json:"body"`
	Head   struct {
		Commit string `json:"sha"`
	} `json:"head"`
	UpdatedAt   time.Time `json:"updated_at"`
	MergedAt    time.Time `json:"merged_at"`        // zero unless it was merged
	MergeCommit string    `json:"merge_commit_sha"` // once it is merged, the last commit that this added to the base
	Mergeable   *bool     `json:"mergeable"`        // nil in a list, and while GitHub works it out
}

// IsOpen reports whether the pull request is neither merged nor closed.
func (p Pull) IsOpen() bool { return p.State == "open" }

// A NewPull describes a pull request to open.
type NewPull struct {
	Title secret.Masked `json:"title"`
	Body  secret.Masked `json:"body"`
	Head  string        `json:"head"` // OWNER:BRANCH
	Base  string        `json:"base"`
	Draft bool          `json:"draft"`
}

// Pull reads one pull request.
func (c *Client) Pull(ctx context.Context, number int) (Pull, error) {
	return get[Pull](ctx, c, fmt.Sprintf("/pulls/%d", number))
}

// PullsFrom lists the pull requests, open or not, whose head is OWNER:BRANCH. The newest is first.
func (c *Client) PullsFrom(ctx context.Context, head string) ([]Pull, error) {
	return list[Pull](ctx, c, "/pulls", url.Values{"head": {head}, "state": {"all"}})
}

// OpenPulls lists the open pull requests.
func (c *Client) OpenPulls(ctx context.Context) ([]Pull, error) {
	return list[Pull](ctx, c, "/pulls", url.Values{"state": {"open"}})
}

// LatestPulls lists the hundred pull requests that changed most recently, in one call.
func (c *Client) LatestPulls(ctx context.Context) ([]Pull, error) {
	return get[[]Pull](ctx, c, fmt.Sprintf("/pulls?state=all&sort=updated&direction=desc&per_page=%d", pageSize))
}

// OpenPull opens a pull request. If another process has just opened one from the same head, it returns that one.
func (c *Client) OpenPull(ctx context.Context, p NewPull) (Pull, error) {
	pull, err := send[Pull](ctx, c, http.MethodPost, "/pulls", p)
	if !hasStatus(err, http.StatusUnprocessableEntity) {
		return pull, err
	}
	others, _ := c.PullsFrom(ctx, p.Head) // the first error says more
	if len(others) > 0 && others[0].IsOpen() {
		return others[0], nil
	}
	return pull, err
}

// SetBody replaces a pull request's description.
func (c *Client) SetBody(ctx context.Context, number int, body secret.Masked) (Pull, error) {
	return send[Pull](ctx, c, http.MethodPatch, fmt.Sprintf("/pulls/%d", number), map[string]secret.Masked{"body": body})
}
