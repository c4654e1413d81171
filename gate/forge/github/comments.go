package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"github.com/wavedeck/wavedeck/internal/secret"
)

// IssueComments lists the comments in the conversation of an issue or a pull request, oldest first.
func (c *Client) IssueComments(ctx context.Context, id string) (comments []forge.Comment, err error) {
	docs, err := rest.List[datedRemarkDoc](ctx, c, "/issues/"+id+"/comments", nil)
	for _, doc := range docs {
		comments = append(comments, forge.Comment{
			Key: fmt.Sprint("comment-", doc.ID), Author: doc.User.Login, Body: doc.Body, CreatedAt: doc.CreatedAt, UpdatedAt: doc.UpdatedAt,
		})
	}
	return comments, err
}

type commentBody struct {
	Body secret.Masked `json:"body"`
}

// AddComment adds to the conversation of an issue or a pull request.
func (c *Client) AddComment(ctx context.Context, id string, body secret.Masked) error {
	_, err := rest.Send[remarkDoc](ctx, c, http.MethodPost, "/issues/"+id+"/comments", commentBody{body})
	return err
}

func (c *Client) EditComment(ctx context.Context, _ string, old forge.Comment, body secret.Masked) error {
	path := "/issues/comments/" + strings.TrimPrefix(old.Key, "comment-")
	_, err := rest.Send[remarkDoc](ctx, c, http.MethodPatch, path, commentBody{body})
	return err
}
