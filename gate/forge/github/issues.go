package github

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

type issueDoc struct {
	Number, Comments   int
	Title, Body, State string
	URL                string    `json:"html_url"`
	Author             user      `json:"user"`
	PullRequest        *struct{} `json:"pull_request"` // GitHub lists pull requests among the issues
}

func (d issueDoc) issue() forge.Issue {
	return forge.Issue{
		ID: strconv.Itoa(d.Number), URL: d.URL, Title: d.Title, Body: d.Body, Author: d.Author.Login,
		Open: d.State == "open", HasComments: d.Comments > 0,
	}
}

func asIssues(docs []issueDoc, err error) (issues []forge.Issue, _ error) {
	for _, doc := range docs {
		if doc.PullRequest == nil {
			issues = append(issues, doc.issue())
		}
	}
	return issues, err
}

// parseIssueURL reads an issue's web address.
func parseIssueURL(address string) (r Repository, number int, ok bool) {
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

// IssueID reads "7", "#7", or the address of an issue of this repository.
func (c *Client) IssueID(name string) (string, error) {
	if number, err := strconv.Atoi(strings.TrimPrefix(name, "#")); err == nil && number > 0 {
		return strconv.Itoa(number), nil
	}
	r, number, ok := parseIssueURL(name)
	switch {
	case !ok:
		return "", fmt.Errorf("%s is neither an issue's number nor its URL", text.QuoteShort(name))
	case !r.sameName(c.Repository) || !strings.EqualFold(r.Host, c.Host):
		return "", apperr.Errorf("%s is not an issue of %s/%s", text.QuoteShort(name), c.Host, c.FullName()).
			WithHint(`run this in that repository's checkout, or choose it with "gh repo set-default"`)
	}
	return strconv.Itoa(number), nil
}

func (c *Client) Issue(ctx context.Context, id string) (forge.Issue, error) {
	doc, err := get[issueDoc](ctx, c, "/issues/"+id)
	switch {
	case errors.Is(err, forge.ErrNotFound):
		err = apperr.Errorf("%s has no issue %s: %w", c.FullName(), id, err).WithHint(`"gh issue list" lists them`)
	case doc.PullRequest != nil:
		err = fmt.Errorf("#%s of %s is a pull request, not an issue", id, c.FullName())
	}
	return doc.issue(), err
}

func (c *Client) OpenIssues(ctx context.Context, label string) ([]forge.Issue, error) {
	return asIssues(list[issueDoc](ctx, c, "/issues", url.Values{"labels": {label}, "state": {"open"}, "direction": {"asc"}}))
}

// LatestClosedIssues lists the issues among the hundred closed issues and pull requests that changed most recently.
func (c *Client) LatestClosedIssues(ctx context.Context) ([]forge.Issue, error) {
	return asIssues(get[[]issueDoc](ctx, c, fmt.Sprintf("/issues?state=closed&sort=updated&direction=desc&per_page=%d", pageSize)))
}

func (c *Client) Closes(id string) string { return "Closes #" + id }
