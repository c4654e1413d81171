package github

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

// An Issue is an issue, without its comments.
type Issue struct {
	Number      int       `json:"number"`
	URL         string    `json:"html_url"`
	Title       string    `json:"title"`
	Body        string    `json:"body"`
	State       string    `json:"state"`
	Author      User      `json:"user"`
	Comments    int       `json:"comments"`
	PullRequest *struct{} `json:"pull_request"` // GitHub lists pull requests among the issues
}

// IsOpen reports whether the issue is open.
func (i Issue) IsOpen() bool { return i.State == "open" }

// ParseIssueURL reads an issue's web address.
func ParseIssueURL(address string) (r Repository, number int, ok bool) {
	address, _, _ = strings.Cut(address, "#")
	address, _, _ = strings.Cut(address, "?")
	i := strings.LastIndex(address, "/issues/")
	if i < 0 || !strings.HasPrefix(address, "http") {
		return r, 0, false
	}
	r, ok = ParseRemote(address[:i])
	number, err := strconv.Atoi(strings.TrimSuffix(address[i+len("/issues/"):], "/"))
	return r, number, ok && err == nil && number > 0
}

// IssueNumber reads "7", "#7", or the address of an issue of this repository.
func (c *Client) IssueNumber(name string) (int, error) {
	if number, err := strconv.Atoi(strings.TrimPrefix(name, "#")); err == nil && number > 0 {
		return number, nil
	}
	r, number, ok := ParseIssueURL(name)
	switch {
	case !ok:
		return 0, fmt.Errorf("%s is neither an issue's number nor its URL", text.QuoteShort(name))
	case !r.SameName(c.Repository) || !strings.EqualFold(r.Host, c.Host):
		return 0, apperr.Errorf("%s is not an issue of %s/%s", text.QuoteShort(name), c.Host, c.FullName()).
			WithHint(`run this in that repository's checkout, or choose it with "gh repo set-default"`)
	}
	return number, nil
}

// Issue reads one issue.
func (c *Client) Issue(ctx context.Context, number int) (Issue, error) {
	issue, err := get[Issue](ctx, c, fmt.Sprintf("/issues/%d", number))
	switch {
	case IsNotFound(err):
		return issue, apperr.Errorf("%s has no issue %d: %w", c.FullName(), number, err).
			WithHint(`"gh issue list" lists them`)
	case issue.PullRequest != nil:
		return issue, fmt.Errorf("#%d of %s is a pull request, not an issue", number, c.FullName())
	}
	return issue, err
}

// OpenIssues lists the open issues that have a label, oldest first.
func (c *Client) OpenIssues(ctx context.Context, label string) ([]Issue, error) {
	issues, err := list[Issue](ctx, c, "/issues", url.Values{"labels": {label}, "state": {"open"}, "direction": {"asc"}})
	return slices.DeleteFunc(issues, func(i Issue) bool { return i.PullRequest != nil }), err
}

// LatestClosedIssues lists the hundred closed issues and pull requests that changed most recently, in one call.
func (c *Client) LatestClosedIssues(ctx context.Context) ([]Issue, error) {
	return get[[]Issue](ctx, c, fmt.Sprintf("/issues?state=closed&sort=updated&direction=desc&per_page=%d", pageSize))
}
