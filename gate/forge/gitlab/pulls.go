package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/internal/text"
)

type pullDoc struct {
	IID                            int
	State, Title, Description, SHA string
	Author                         user
	Draft                          bool
	Labels                         []string
	Base                           string    `json:"target_branch"`
	ClosedAt                       time.Time `json:"closed_at"`
	MergedAt                       time.Time `json:"merged_at"`
	URL                            string    `json:"web_url"`
	Branch                         string    `json:"source_branch"`
	Project                        int64     `json:"source_project_id"`
	MergeCommit                    string    `json:"merge_commit_sha"`
	SquashCommit                   string    `json:"squash_commit_sha"`
	Conflicts                      bool      `json:"has_conflicts"`
	UpdatedAt                      time.Time `json:"updated_at"`
}

func pullPath(number int) string { return fmt.Sprint("/merge_requests/", number) }

// A merge request is a draft if its title says so.
const draftMark = "Draft: "

var draftMarks = text.Pattern(`(?i)^(\s*(\[draft\]|\(draft\)|draft:)\s*)+`)

func (c *Client) asPull(ctx context.Context, d pullDoc, err error) (forge.Pull, error) {
	if err != nil {
		return forge.Pull{}, err
	}
	source, err := c.projectOf(ctx, d.Project)
	pull := forge.Pull{
		Number: d.IID, Sign: "!", URL: d.URL, Title: draftMarks().ReplaceAllString(d.Title, ""), Body: d.Description, Head: d.SHA,
		Author: d.Author.Username, From: forge.Branch{RemoteURL: source.CloneURL, Name: d.Branch}, FromSSH: source.SSHURL,
		Open:  d.State == "opened" || d.State == "locked", // it is locked while it is being merged
		Draft: d.Draft, Merged: d.State == "merged", Conflicts: d.Conflicts, ClosedAt: d.ClosedAt, Base: d.Base, Labels: d.Labels,
		// Until that interval is over, it may have got a note at any time.
		UpdatedAt: d.UpdatedAt.Add(max(0, min(time.Since(d.UpdatedAt), touchInterval))),
	}
	if pull.Merged {
		pull.MergeCommit, pull.ClosedAt = cmp.Or(d.MergeCommit, d.SquashCommit, d.SHA), d.MergedAt
	}
	return pull, err
}

func (c *Client) asPulls(ctx context.Context, docs []pullDoc, err error) (pulls []forge.Pull, _ error) {
	for _, doc := range docs {
		pull, err := c.asPull(ctx, doc, nil)
		if err != nil {
			return nil, err
		}
		pulls = append(pulls, pull)
	}
	return pulls, err
}

func (c *Client) Pull(ctx context.Context, number int) (forge.Pull, error) {
	doc, err := rest.Get[pullDoc](ctx, c, pullPath(number))
	return c.asPull(ctx, doc, err)
}

// PullsFrom leaves out those from a branch of the same name in anyone else's fork.
func (c *Client) PullsFrom(ctx context.Context, head forge.Branch, _ time.Time) ([]forge.Pull, error) {
	source, err := c.projectAt(ctx, head.RemoteURL)
	if err != nil {
		return nil, err
	}
	docs, err := rest.List[pullDoc](ctx, c, "/merge_requests", url.Values{"source_branch": {head.Name}, "state": {"all"}})
	return c.asPulls(ctx, slices.DeleteFunc(docs, func(d pullDoc) bool { return d.Project != source.ID }), err)
}

func (c *Client) OpenPulls(ctx context.Context) ([]forge.Pull, error) {
	docs, err := rest.List[pullDoc](ctx, c, "/merge_requests", url.Values{"state": {"opened"}})
	return c.asPulls(ctx, docs, err)
}

func (c *Client) LatestPulls(ctx context.Context) ([]forge.Pull, error) {
	docs, err := rest.Get[[]pullDoc](ctx, c, fmt.Sprint("/merge_requests?state=all&order_by=updated_at&per_page=", rest.PageSize))
	return c.asPulls(ctx, docs, err)
}

type pullText struct {
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
}

func textOf(title, body secret.Masked, isDraft bool) pullText {
	if isDraft && title != "" {
		title = draftMark + title
	}
	return pullText{string(title), withoutActions(string(body))}
}

func (c *Client) Propose(ctx context.Context, p forge.Proposal) (forge.Pull, error) {
	source, err := c.projectAt(ctx, p.Head.RemoteURL)
	if err != nil {
		return forge.Pull{}, err
	}
	doc, err := rest.Send[pullDoc](ctx, c, http.MethodPost, projectPath(source.ID)+"/merge_requests", struct {
		pullText
		Branch  string `json:"source_branch"`
		Base    string `json:"target_branch"`
		Project int64  `json:"target_project_id"`
	}{textOf(p.Title, p.Body, p.Draft), p.Head.Name, p.Base, c.project.ID})
	return c.asPull(ctx, doc, err)
}

// Rewrite keeps a draft a draft.
func (c *Client) Rewrite(ctx context.Context, number int, title, body secret.Masked) error {
	old, err := rest.Get[pullDoc](ctx, c, pullPath(number))
	if err == nil {
		_, err = rest.Send[pullDoc](ctx, c, http.MethodPut, pullPath(number), textOf(title, body, old.Draft))
	}
	return err
}
