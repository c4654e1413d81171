package github

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/gate/forge"
)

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
