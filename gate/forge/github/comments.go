package github

import (
	"cmp"
	"context"
	"fmt"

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
