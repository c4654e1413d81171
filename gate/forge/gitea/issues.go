package gitea

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"github.com/wavedeck/wavedeck/internal/secret"
)

// index is the number in an ID that IssueID or an Issue gave.
func index(id string) int64 {
	number, _ := strconv.ParseInt(id, 10, 64) // nothing has the number 0
	return number
}

func labelNames(labels []*sdk.Label) (names []string) {
	for _, label := range labels {
		names = append(names, label.Name)
	}
	return names
}

// issue makes the URL itself, so that IssueID can read it even if the server goes by another name.
func (c *Client) issue(doc *sdk.Issue) forge.Issue {
	issue := forge.Issue{
		ID: strconv.FormatInt(doc.Index, 10), URL: fmt.Sprintf("%s/issues/%d", c.address, doc.Index), Title: doc.Title, Body: doc.Body,
		Author: loginOf(doc.Poster, doc.OriginalAuthor), Open: doc.State == sdk.StateOpen, CommentCount: doc.Comments,
		UpdatedAt: doc.Updated.UTC(), Labels: labelNames(doc.Labels),
	}
	for _, assignee := range doc.Assignees {
		issue.Assignees = append(issue.Assignees, assignee.UserName)
	}
	return issue
}

func (c *Client) IssueID(name string) (string, error) { return c.address.IssueID(name) }

func (c *Client) Closes(id string) string { return "Closes #" + id }

func (c *Client) IsClosedBy(id, description string) bool {
	return forge.SaysCloses(description, c.fullName(), id)
}

func (c *Client) Issue(ctx context.Context, id string) (forge.Issue, error) {
	doc, err := result(c.api(ctx).GetIssue(c.owner, c.name, index(id)))
	switch {
	case errors.Is(err, forge.ErrNotFound):
		return forge.Issue{}, fmt.Errorf("%s has no issue %s: %w", c.fullName(), id, err)
	case err != nil:
		return forge.Issue{}, err
	case doc.PullRequest != nil:
		return forge.Issue{}, fmt.Errorf("#%s of %s is a pull request, not an issue", id, c.fullName())
	}
	issue := c.issue(doc)
	issue.OpenBlockers, _, err = c.countBlockers(ctx, issue.ID)
	return issue, err
}

func (c *Client) OpenIssues(ctx context.Context, label string) (issues []forge.Issue, _ error) {
	labels, err := c.spell(ctx, forge.LabelsIn(label))
	if labels == nil {
		return nil, err
	}
	docs, err := list(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		return c.api(ctx).ListRepoIssues(c.owner, c.name, sdk.ListIssueOption{
			ListOptions: page, State: sdk.StateOpen, Type: sdk.IssueTypeIssue, Labels: labels,
		})
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(docs, func(a, b *sdk.Issue) int { return int(a.Index - b.Index) })
	for _, doc := range slices.CompactFunc(docs, func(a, b *sdk.Issue) bool { return a.Index == b.Index }) { // a new issue shifts the pages
		if issue := c.issue(doc); issue.HasLabel(label) {
			issues = append(issues, issue)
		}
	}
	return issues, c.setBlockers(ctx, issues)
}

// spell returns the labels as the repository or its organization writes them, or nil if one does not exist. Gitea ignores a
// label that it does not know, and would list every issue.
func (c *Client) spell(ctx context.Context, wanted []string) (spelled []string, _ error) {
	known, err := list(func(page sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
		return c.api(ctx).ListRepoLabels(c.owner, c.name, sdk.ListLabelsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	for _, name := range wanted {
		isIt := func(label *sdk.Label) bool { return strings.EqualFold(label.Name, name) }
		if !slices.ContainsFunc(known, isIt) {
			shared, err := list(func(page sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
				return c.api(ctx).ListOrgLabels(c.owner, sdk.ListOrgLabelsOptions{ListOptions: page})
			})
			if rest.HasStatus(err, http.StatusForbidden) { // the token may not read organizations, so the issues must tell
				shared = []*sdk.Label{{Name: name}}
			}
			if known = append(known, shared...); !slices.ContainsFunc(known, isIt) {
				return nil, rest.UnlessRefused(err)
			}
		}
		spelled = append(spelled, known[slices.IndexFunc(known, isIt)].Name)
	}
	return spelled, nil
}

// LatestClosedIssues lists the newest of those that changed in the last hour. Gitea cannot sort issues by their change.
func (c *Client) LatestClosedIssues(ctx context.Context) (issues []forge.Issue, _ error) {
	docs, err := result(c.api(ctx).ListRepoIssues(c.owner, c.name, sdk.ListIssueOption{
		ListOptions: sdk.ListOptions{PageSize: pageSize}, State: sdk.StateClosed, Type: sdk.IssueTypeIssue, Since: time.Now().Add(-time.Hour),
	}))
	for _, doc := range docs {
		issues = append(issues, c.issue(doc))
	}
	return issues, err
}

const commentKey = "comment-"

// IssueComments lists the comments in the conversation of an issue or a pull request. They come in one page.
func (c *Client) IssueComments(ctx context.Context, id string) (comments []forge.Comment, _ error) {
	docs, err := result(c.api(ctx).ListIssueComments(c.owner, c.name, index(id), sdk.ListIssueCommentOptions{ListOptions: sdk.ListOptions{Page: -1}}))
	for _, doc := range docs {
		comments = append(comments, forge.Comment{
			Key: fmt.Sprint(commentKey, doc.ID), Author: loginOf(doc.Poster, doc.OriginalAuthor), Body: doc.Body,
			CreatedAt: doc.Created.UTC(), UpdatedAt: doc.Updated.UTC(),
		})
	}
	return comments, err
}

func (c *Client) AddComment(ctx context.Context, id string, body secret.Masked) error {
	_, err := result(c.api(ctx).CreateIssueComment(c.owner, c.name, index(id), sdk.CreateIssueCommentOption{Body: string(body)}))
	return err
}

func (c *Client) EditComment(ctx context.Context, _ string, old forge.Comment, body secret.Masked) error {
	id := index(strings.TrimPrefix(old.Key, commentKey))
	_, err := result(c.api(ctx).EditIssueComment(c.owner, c.name, id, sdk.EditIssueCommentOption{Body: string(body)}))
	return err
}

// Upload takes the addresses that Gitea's editor writes, which are relative, and their full forms.
func (c *Client) Upload(ctx context.Context, address string) ([]byte, error) {
	site, repo := regexp.QuoteMeta(c.root), regexp.QuoteMeta(c.fullName())
	match := regexp.MustCompile(`(?i)^(?:(?:` + site + `)?(?:/` + repo + `)?/)?(attachments/[0-9a-f-]{36})$`).FindStringSubmatch(address)
	if match == nil {
		return nil, nil
	}
	return c.download(ctx, "/"+match[1])
}
