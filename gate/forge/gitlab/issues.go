package gitlab

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"github.com/wavedeck/wavedeck/internal/apperr"
)

type issueDoc struct {
	IID                       int
	Title, Description, State string
	Author                    user
	Assignees                 []user
	Labels                    []string
	Confidential              bool
	URL                       string    `json:"web_url"`
	Type                      string    `json:"issue_type"`
	Notes                     int       `json:"user_notes_count"`
	UpdatedAt                 time.Time `json:"updated_at"`
}

func (d issueDoc) issue() forge.Issue {
	issue := forge.Issue{
		ID: strconv.Itoa(d.IID), Title: d.Title, Body: d.Description, Author: d.Author.Username,
		Open: d.State == "opened", CommentCount: d.Notes, UpdatedAt: d.UpdatedAt.UTC(), Labels: d.Labels, Type: d.Type,
		// A worker knows its issue by this address, and GitLab's versions give one or the other.
		URL: strings.Replace(d.URL, "/-/work_items/", "/-/issues/", 1),
	}
	if issue.IsConfidential = d.Confidential; d.Confidential {
		issue.Title, issue.Body = "", ""
	}
	for _, assignee := range d.Assignees {
		issue.Assignees = append(issue.Assignees, assignee.Username)
	}
	return issue
}

func (c *Client) IssueID(name string) (string, error) {
	address, _ := forge.ParseAddress(c.project.WebURL)
	return address.IssueID(name)
}

func (c *Client) isAtAddress(host, path string) bool {
	_, own, _ := strings.Cut(c.project.WebURL, "://")
	return strings.EqualFold(host+"/"+path, own) || strings.EqualFold(host, c.host) && c.isNamed(path)
}

func (c *Client) Issue(ctx context.Context, id string) (forge.Issue, error) {
	doc, err := rest.Get[issueDoc](ctx, c, "/issues/"+id)
	if errors.Is(err, forge.ErrNotFound) {
		return forge.Issue{}, apperr.Errorf("%s has no issue %s: %w", c.path, id, err).WithHint(`"glab issue list" lists them`)
	} else if err != nil {
		return forge.Issue{}, err
	}
	issues, _, err := c.withRelations(ctx, []issueDoc{doc})
	if err != nil {
		return forge.Issue{}, err
	}
	return issues[0], nil
}

func (c *Client) OpenIssues(ctx context.Context, label string) ([]forge.Issue, error) {
	docs, err := rest.List[issueDoc](ctx, c, "/issues", url.Values{"labels": {label}, "state": {"opened"}, "sort": {"asc"}})
	if err != nil {
		return nil, err
	}
	// GitLab reads the labels "Any" and "None" as patterns.
	issues, quiet, err := c.withRelations(ctx, slices.DeleteFunc(docs, func(d issueDoc) bool { return !d.issue().HasLabel(label) }))
	if err == nil {
		c.quiet.Store(&quiet)
	}
	return issues, err
}

func (c *Client) LatestClosedIssues(ctx context.Context) (issues []forge.Issue, err error) {
	docs, err := rest.Get[[]issueDoc](ctx, c, fmt.Sprint("/issues?state=closed&order_by=updated_at&per_page=", rest.PageSize))
	for _, doc := range docs {
		issues = append(issues, doc.issue())
	}
	return issues, err
}

func (c *Client) Closes(id string) string { return "Closes #" + id }

// GitLab's default pattern takes a list of issues after one word.
const issueRef = `(?:([\w./-]*)#|GL-|https?://([^/\s]+)/(\S+?)(?:/-)?/(?:issues|work_items)/)(\d+)\b`

var closingPhrase = sync.OnceValue(func() *regexp.Regexp {
	const comment, code = `<!--(?s:.*?)-->`, "```(?s:.*?)```|`[^`\n]*`" // a template's example is not meant
	const word = `\b(?i:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?):? +`
	return regexp.MustCompile(comment + `|` + code + `|` + word + `((?:(?:issues? +)?` + issueRef + `(?: *,? +and +| *,? *))+)`)
})

func (c *Client) IsClosedBy(id, description string) bool {
	if !strings.Contains(description, id) {
		return false
	}
	for _, phrase := range closingPhrase().FindAllStringSubmatch(description, -1) {
		for _, ref := range regexp.MustCompile(issueRef).FindAllStringSubmatch(phrase[1], -1) {
			project, host := ref[1], ref[2]
			isHere := project == "" || c.isNamed(project) || c.isNamed(path.Dir(c.path)+"/"+project)
			if ref[4] == id && isHere && (host == "" || c.isAtAddress(host, ref[3])) {
				return true
			}
		}
	}
	return false
}
