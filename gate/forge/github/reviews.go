package github

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"github.com/wavedeck/wavedeck/internal/secret"
)

// remarkDoc has the fields that GitHub's three lists of remarks share.
type remarkDoc struct {
	ID          int64
	Body        string
	User        struct{ Login, Type string }
	Association string `json:"author_association"`
}

type datedRemarkDoc struct {
	remarkDoc
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

type reviewDoc struct {
	remarkDoc
	State string
}

type lineRemarkDoc struct {
	datedRemarkDoc
	Review    int64 `json:"pull_request_review_id"`
	InReplyTo int64 `json:"in_reply_to_id"` // the first of its thread
	Path      string
	Line      int
	StartLine int `json:"start_line"`
	// Only these are left once a later commit has changed the lines.
	OriginalLine      int `json:"original_line"`
	OriginalStartLine int `json:"original_start_line"`
}

func (c *Client) Remarks(ctx context.Context, number int) (remarks []forge.Remark, err error) {
	conversation, err := rest.List[datedRemarkDoc](ctx, c, fmt.Sprintf("/issues/%d/comments", number), nil)
	if err != nil {
		return nil, err
	}
	onLines, err := rest.List[lineRemarkDoc](ctx, c, fmt.Sprintf("/pulls/%d/comments", number), nil)
	if err != nil {
		return nil, err
	}
	reviews, err := rest.List[reviewDoc](ctx, c, fmt.Sprintf("/pulls/%d/reviews", number), nil)
	if err != nil {
		return nil, err
	}
	add := func(kind string, doc remarkDoc, r forge.Remark) {
		r.Key, r.Author, r.Body, r.BotLogins = fmt.Sprintf("%s-%d", kind, doc.ID), doc.User.Login, doc.Body, doc.botLogins()
		if err == nil {
			r.ByWriter, err = c.isByWriter(ctx, doc)
		}
		remarks = append(remarks, r)
	}
	for _, doc := range conversation {
		add("comment", doc.remarkDoc, doc.remark())
	}
	isUnsubmitted, lastVerdict := map[int64]bool{}, map[string]int64{}
	for _, review := range reviews {
		isUnsubmitted[review.ID] = review.State == "PENDING"
		if review.State != "PENDING" && review.State != "COMMENTED" {
			lastVerdict[review.User.Login] = review.ID
		}
	}
	for _, review := range reviews {
		stands := review.State == "CHANGES_REQUESTED" && lastVerdict[review.User.Login] == review.ID
		mayAskForWork := review.State == "CHANGES_REQUESTED" || review.State == "COMMENTED"
		if stands || mayAskForWork && strings.TrimSpace(review.Body) != "" {
			add("review", review.remarkDoc, forge.Remark{RequestsChanges: stands})
		}
	}
	for _, doc := range onLines {
		if !isUnsubmitted[doc.Review] {
			add("line", doc.remarkDoc, doc.remark())
		}
	}
	return remarks, err
}

func (d datedRemarkDoc) remark() forge.Remark {
	return forge.Remark{Comment: forge.Comment{CreatedAt: d.CreatedAt, UpdatedAt: d.UpdatedAt}}
}

func (d lineRemarkDoc) remark() forge.Remark {
	r := d.datedRemarkDoc.remark()
	r.Thread, r.Path, r.StartLine, r.Line = strconv.FormatInt(cmp.Or(d.InReplyTo, d.ID), 10), d.Path, d.StartLine, d.Line
	if d.Line == 0 {
		r.StartLine, r.Line = d.OriginalStartLine, d.OriginalLine
	}
	return r
}

func (d remarkDoc) botLogins() []string {
	// Copilot reviews under one login, and comments on lines under another.
	copilot := []string{"Copilot", "copilot-pull-request-reviewer[bot]"}
	name, isApp := strings.CutSuffix(d.User.Login, "[bot]")
	switch {
	case slices.Contains(copilot, d.User.Login):
		return append(copilot, "copilot-pull-request-reviewer")
	case isApp || d.User.Type == "Bot":
		return []string{name, name + "[bot]"}
	}
	return nil
}

func (c *Client) isByWriter(ctx context.Context, d remarkDoc) (bool, error) {
	p, err := c.permissionOf(ctx, d.User.Login)
	return p.canWrite || p.isHidden && slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, d.Association), err
}

const threadsQuery = `query Threads($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
  } } }
}`

// ResolvedThreads asks GraphQL, since REST does not say.
func (c *Client) ResolvedThreads(ctx context.Context, number int) (resolved []string, err error) {
	type threads struct {
		PageInfo struct {
			HasNextPage bool
			EndCursor   string
		}
		Nodes []struct {
			IsResolved bool
			Comments   struct {
				Nodes []struct{ FullDatabaseID json.Number }
			}
		}
	}
	type answer struct {
		Repository struct {
			PullRequest struct{ ReviewThreads threads }
		}
	}
	variables := struct {
		Owner  string `json:"owner"`
		Name   string `json:"name"`
		Number int    `json:"number"`
		After  string `json:"after,omitempty"`
	}{Owner: c.Owner, Name: c.Name, Number: number}
	for {
		doc, err := rest.Query[answer](ctx, c, threadsQuery, variables)
		page := doc.Repository.PullRequest.ReviewThreads
		for _, thread := range page.Nodes {
			if thread.IsResolved && len(thread.Comments.Nodes) > 0 {
				resolved = append(resolved, thread.Comments.Nodes[0].FullDatabaseID.String())
			}
		}
		if err != nil || !page.PageInfo.HasNextPage {
			return resolved, err
		}
		variables.After = page.PageInfo.EndCursor
	}
}

func (c *Client) Reply(ctx context.Context, number int, thread string, body secret.Masked) error {
	if thread == "" {
		return c.AddComment(ctx, strconv.Itoa(number), body)
	}
	_, err := rest.Send[remarkDoc](ctx, c, http.MethodPost, fmt.Sprintf("/pulls/%d/comments/%s/replies", number, thread), commentBody{body})
	return err
}
