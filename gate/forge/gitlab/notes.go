package gitlab

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"github.com/wavedeck/wavedeck/internal/secret"
)

// touchInterval is how long after a change GitLab leaves the time of an issue or a merge request as it is, though it gets a note.
const touchInterval = time.Minute

// A noteDoc is a comment, or a system note: GitLab's own record of an event, in the name of whoever caused it.
type noteDoc struct {
	ID                     int64
	Body                   string
	Author                 user
	System                 bool
	Internal, Confidential bool // the second is the older name
	Resolvable, Resolved   bool
	CreatedAt              time.Time `json:"created_at"`
	UpdatedAt              time.Time `json:"updated_at"`
	Position               position
}

// isComment leaves out an internal note, since a worker could repeat it where anyone can read.
func (d noteDoc) isComment() bool { return !d.System && !d.Internal && !d.Confidential }

func (d noteDoc) records(event string) bool { return d.System && strings.Contains(d.Body, event) }

func (d noteDoc) comment() forge.Comment {
	return forge.Comment{Key: fmt.Sprint("note-", d.ID), Author: d.Author.Username, Body: d.Body, CreatedAt: d.CreatedAt, UpdatedAt: d.UpdatedAt}
}

func (c *Client) issueNotes(ctx context.Context, id string) ([]noteDoc, error) {
	return rest.List[noteDoc](ctx, c, "/issues/"+id+"/notes", url.Values{"order_by": {"created_at"}, "sort": {"asc"}})
}

func (c *Client) IssueComments(ctx context.Context, id string) (comments []forge.Comment, err error) {
	notes, err := c.issueNotes(ctx, id)
	for _, note := range notes {
		if note.isComment() {
			comments = append(comments, note.comment())
		}
	}
	return comments, err
}

func (c *Client) AddComment(ctx context.Context, id string, body secret.Masked) error {
	return c.sendNote(ctx, http.MethodPost, "/issues/"+id+"/notes", body)
}

func (c *Client) EditComment(ctx context.Context, id string, old forge.Comment, body secret.Masked) error {
	return c.sendNote(ctx, http.MethodPut, "/issues/"+id+"/notes/"+strings.TrimPrefix(old.Key, "note-"), body)
}

func (c *Client) sendNote(ctx context.Context, method, path string, body secret.Masked) error {
	_, err := rest.Send[noteDoc](ctx, c, method, path, struct {
		Body string `json:"body"`
	}{withoutActions(string(body))})
	return err
}

// withoutActions keeps a line such as "/merge" as text, by a space that a page does not show. GitLab drops every carriage return
// before it looks for such lines, and its versions disagree on what is code, so no line is spared.
func withoutActions(s string) string {
	s = strings.ReplaceAll(s, "\r", "")
	const action = `(/[\pL\d_]+(?:[ \t\f\v]|$))`
	s = regexp.MustCompile(`(?m)\A(\s*)`+action).ReplaceAllString(s, `${1}\${2}`) // a space there may be trimmed
	return regexp.MustCompile(`(?m)^`+action).ReplaceAllString(s, " $1")
}

// Upload asks only for this project's files, which a text names by a path that is relative to it.
func (c *Client) Upload(ctx context.Context, address string) ([]byte, error) {
	path := strings.TrimPrefix(strings.TrimPrefix(address, c.project.WebURL), strings.TrimSuffix(c.project.WebURL, "/"+c.project.Path))
	path, _ = url.PathUnescape(strings.TrimPrefix(path, fmt.Sprint("/-/project/", c.project.ID)))
	match := regexp.MustCompile(`^(/uploads/[0-9a-f]+/)([^/]+\.\w+)$`).FindStringSubmatch(path)
	if match == nil {
		return nil, nil
	}
	r, err := rest.Request(ctx, c, http.MethodGet, match[1]+escape(match[2]), nil)
	if err != nil {
		return nil, err
	}
	return r.Body, nil
}
