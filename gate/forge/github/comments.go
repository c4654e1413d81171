package github

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/gate/forge"
)

type commentDoc struct {
	ID           int64  `json:"id"`
	User         user   `json:"user"`
	Body         string `json:"body"`
	State        string `json:"state"` // of a review
	Path         string `json:"path"`
	Line         int    `json:"line"`
	OriginalLine int    `json:"original_line"`          // once a later commit has changed that line
	Review       int64  `json:"pull_request_review_id"` // of a remark on a line
}

func (d commentDoc) comment(kind string) forge.Comment {
	key := fmt.Sprintf("%s-%d", kind, d.ID)
	return forge.Comment{Key: key, Author: d.User.Login, Body: d.Body, Path: d.Path, Line: cmp.Or(d.Line, d.OriginalLine)}
}

// IssueComments lists the comments in the conversation of an issue or a pull request, oldest first.
func (c *Client) IssueComments(ctx context.Context, id string) (comments []forge.Comment, err error) {
	docs, err := list[commentDoc](ctx, c, "/issues/"+id+"/comments", nil)
	for _, doc := range docs {
		comments = append(comments, doc.comment("comment"))
	}
	return comments, err
}

func (c *Client) PullComments(ctx context.Context, number int) ([]forge.Comment, error) {
	comments, err := c.IssueComments(ctx, strconv.Itoa(number))
	if err != nil {
		return nil, err
	}
	onLines, err := list[commentDoc](ctx, c, fmt.Sprintf("/pulls/%d/comments", number), nil)
	if err != nil {
		return nil, err
	}
	reviews, err := list[commentDoc](ctx, c, fmt.Sprintf("/pulls/%d/reviews", number), nil)
	if err != nil {
		return nil, err
	}
	isUnsubmitted := map[int64]bool{}
	for _, review := range reviews {
		isUnsubmitted[review.ID] = review.State == "PENDING"
		mayAskForWork := review.State == "CHANGES_REQUESTED" || review.State == "COMMENTED"
		if mayAskForWork && strings.TrimSpace(review.Body) != "" {
			comments = append(comments, review.comment("review"))
		}
	}
	for _, doc := range onLines {
		if !isUnsubmitted[doc.Review] {
			comments = append(comments, doc.comment("line"))
		}
	}
	return comments, nil
}
