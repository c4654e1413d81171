package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"github.com/wavedeck/wavedeck/internal/secret"
)

type commentDoc struct {
	ID   int64  `json:"id"`
	User user   `json:"user"`
	Body string `json:"body"`

	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

func (d commentDoc) comment(kind string) forge.Comment {
	key := fmt.Sprintf("%s-%d", kind, d.ID)
	return forge.Comment{
		Key: key, Author: d.User.Login, Body: d.Body,
		CreatedAt: d.CreatedAt, UpdatedAt: d.UpdatedAt,
	}
}

// IssueComments lists the comments in the conversation of an issue or a pull request, oldest first.
func (c *Client) IssueComments(ctx context.Context, id string) (comments []forge.Comment, err error) {
	docs, err := rest.List[commentDoc](ctx, c, "/issues/"+id+"/comments", nil)
	for _, doc := range docs {
		comments = append(comments, doc.comment("comment"))
	}
	return comments, err
}

type commentBody struct {
	Body secret.Masked `json:"body"`
}

// AddComment adds to the conversation of an issue or a pull request.
func (c *Client) AddComment(ctx context.Context, id string, body secret.Masked) error {
	_, err := rest.Send[commentDoc](ctx, c, http.MethodPost, "/issues/"+id+"/comments", commentBody{body})
	return err
}

func (c *Client) EditComment(ctx context.Context, _ string, old forge.Comment, body secret.Masked) error {
	path := "/issues/comments/" + strings.TrimPrefix(old.Key, "comment-")
	_, err := rest.Send[commentDoc](ctx, c, http.MethodPatch, path, commentBody{body})
	return err
}
