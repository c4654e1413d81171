package github

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"github.com/wavedeck/wavedeck/internal/apperr"
)

type issueDoc struct {
	Number, Comments   int
	Title, Body, State string
	URL                string    `json:"html_url"`
	Author             user      `json:"user"`
	PullRequest        *struct{} `json:"pull_request"` // GitHub lists pull requests among the issues
	UpdatedAt          time.Time `json:"updated_at"`
	Labels             []struct{ Name string }
	Assignees          []user
	Type               struct{ Name string }
	Repository         string              `json:"repository_url"`
	Parent             string              `json:"parent_issue_url"`
	Children           struct{ Total int } `json:"sub_issues_summary"`
	Dependencies       struct {
		OpenBlockers int `json:"blocked_by"`
	} `json:"issue_dependencies_summary"`
}

func (d issueDoc) issue() forge.Issue {
	issue := forge.Issue{
		ID: strconv.Itoa(d.Number), URL: d.URL, Title: d.Title, Body: d.Body, Author: d.Author.Login,
		Open: d.State == "open", CommentCount: d.Comments, UpdatedAt: d.UpdatedAt.UTC(),
		Type: d.Type.Name, HasChildren: d.Children.Total > 0, OpenBlockers: d.Dependencies.OpenBlockers,
	}
	if id, isHere := strings.CutPrefix(d.Parent, d.Repository+"/issues/"); isHere {
		issue.ParentID = id
	}
	for _, label := range d.Labels {
		issue.Labels = append(issue.Labels, label.Name)
	}
	for _, assignee := range d.Assignees {
		issue.Assignees = append(issue.Assignees, assignee.Login)
	}
	return issue
}

func asIssues(docs []issueDoc, err error) (issues []forge.Issue, _ error) {
	for _, doc := range docs {
		if doc.PullRequest == nil {
			issues = append(issues, doc.issue())
		}
	}
	return issues, err
}

func (c *Client) IssueID(name string) (string, error) {
	return forge.Address{Host: c.Host, Path: c.FullName()}.IssueID(name)
}

func (c *Client) Issue(ctx context.Context, id string) (forge.Issue, error) {
	doc, err := rest.Get[issueDoc](ctx, c, "/issues/"+id)
	switch {
	case errors.Is(err, forge.ErrNotFound):
		err = apperr.Errorf("%s has no issue %s: %w", c.FullName(), id, err).WithHint(`"gh issue list" lists them`)
	case doc.PullRequest != nil:
		err = fmt.Errorf("#%s of %s is a pull request, not an issue", id, c.FullName())
	}
	return doc.issue(), err
}

func (c *Client) OpenIssues(ctx context.Context, label string) ([]forge.Issue, error) {
	return asIssues(rest.List[issueDoc](ctx, c, "/issues", url.Values{"labels": {label}, "state": {"open"}, "direction": {"asc"}}))
}

// LatestClosedIssues lists the issues among the hundred closed issues and pull requests that changed most recently.
func (c *Client) LatestClosedIssues(ctx context.Context) ([]forge.Issue, error) {
	return asIssues(rest.Get[[]issueDoc](ctx, c, fmt.Sprintf("/issues?state=closed&sort=updated&direction=desc&per_page=%d", rest.PageSize)))
}

func (c *Client) Closes(id string) string { return "Closes #" + id }

func (c *Client) IsClosedBy(id, description string) bool {
	return forge.SaysCloses(description, c.FullName(), id)
}

func (c *Client) MayComment(ctx context.Context) (bool, error) {
	doc, err := rest.Get[struct{ Permissions struct{ Push bool } }](ctx, c, "")
	return doc.Permissions.Push, err
}
