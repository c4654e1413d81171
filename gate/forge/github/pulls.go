package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"github.com/wavedeck/wavedeck/internal/secret"
)

type pullDoc struct {
	Number             int
	State, Title, Body string
	User               struct{ Login string }
	Head               struct {
		SHA, Ref string
		Repo     struct {
			CloneURL string `json:"clone_url"`
			SSHURL   string `json:"ssh_url"`
		}
	}
	Base        struct{ Ref string }
	Labels      []struct{ Name string }
	URL         string    `json:"html_url"`
	ClosedAt    time.Time `json:"closed_at"`
	UpdatedAt   time.Time `json:"updated_at"`
	MergedAt    time.Time `json:"merged_at"`
	MergeCommit string    `json:"merge_commit_sha"`
	Draft       bool      `json:"draft"`
}

func (d pullDoc) pull() forge.Pull {
	pull := forge.Pull{
		Author: d.User.Login, From: forge.Branch{RemoteURL: d.Head.Repo.CloneURL, Name: d.Head.Ref}, FromSSH: d.Head.Repo.SSHURL,
		Number: d.Number, URL: d.URL, Title: d.Title, Body: d.Body, Head: d.Head.SHA, UpdatedAt: d.UpdatedAt, MergeCommit: d.MergeCommit,
		Draft: d.Draft, Open: d.State == "open", Merged: !d.MergedAt.IsZero(), ClosedAt: d.ClosedAt, Base: d.Base.Ref,
	}
	for _, label := range d.Labels {
		pull.Labels = append(pull.Labels, label.Name)
	}
	return pull
}

func asPulls(docs []pullDoc, err error) (pulls []forge.Pull, _ error) {
	for _, doc := range docs {
		pulls = append(pulls, doc.pull())
	}
	return pulls, err
}

// label names a branch as GitHub does: OWNER:BRANCH.
func (c *Client) label(b forge.Branch) string {
	fork, _ := ParseRemote(b.RemoteURL)
	return cmp.Or(fork.Owner, c.Owner) + ":" + b.Name
}

func (c *Client) Pull(ctx context.Context, number int) (forge.Pull, error) {
	doc, err := rest.Get[struct {
		pullDoc
		Mergeable *bool // nil while GitHub works it out
	}](ctx, c, fmt.Sprintf("/pulls/%d", number))
	pull := doc.pull()
	pull.Conflicts = doc.Mergeable != nil && !*doc.Mergeable
	return pull, err
}

func (c *Client) PullsFrom(ctx context.Context, head forge.Branch, _ time.Time) ([]forge.Pull, error) {
	return asPulls(rest.List[pullDoc](ctx, c, "/pulls", url.Values{"head": {c.label(head)}, "state": {"all"}}))
}

func (c *Client) OpenPulls(ctx context.Context) ([]forge.Pull, error) {
	return asPulls(rest.List[pullDoc](ctx, c, "/pulls", url.Values{"state": {"open"}}))
}

// LatestPulls lists the hundred pull requests that changed most recently.
func (c *Client) LatestPulls(ctx context.Context) ([]forge.Pull, error) {
	return asPulls(rest.Get[[]pullDoc](ctx, c, fmt.Sprintf("/pulls?state=all&sort=updated&direction=desc&per_page=%d", rest.PageSize)))
}

func (c *Client) Propose(ctx context.Context, p forge.Proposal) (forge.Pull, error) {
	doc, err := rest.Send[pullDoc](ctx, c, http.MethodPost, "/pulls", struct {
		Title secret.Masked `json:"title"`
		Body  secret.Masked `json:"body"`
		Head  string        `json:"head"`
		Base  string        `json:"base"`
		Draft bool          `json:"draft"`
	}{p.Title, p.Body, c.label(p.Head), p.Base, p.Draft})
	return doc.pull(), err
}

func (c *Client) Rewrite(ctx context.Context, number int, title, body secret.Masked) error {
	_, err := rest.Send[pullDoc](ctx, c, http.MethodPatch, fmt.Sprintf("/pulls/%d", number), struct {
		Title secret.Masked `json:"title,omitempty"`
		Body  secret.Masked `json:"body,omitempty"`
	}{title, body})
	return err
}

func (c *Client) DequeuedAt(ctx context.Context, number int) (at time.Time, err error) {
	type event struct {
		Event     string
		CreatedAt time.Time `json:"created_at"`
	}
	events, err := rest.List[event](ctx, c, fmt.Sprintf("/issues/%d/events", number), nil)
	for _, e := range events {
		switch e.Event {
		case "removed_from_merge_queue":
			at = e.CreatedAt
		case "added_to_merge_queue":
			at = time.Time{}
		case "merged": // that takes it out of the queue too
			return time.Time{}, nil
		}
	}
	return at, rest.UnlessRefused(err)
}
