package github

import (
	"context"
	"strconv"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
)

// Only GraphQL says when a body was edited.
const lastEditQuery = `query LastEdit($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt editor { login } } }
}`

func (c *Client) IssueEvents(ctx context.Context, id string) (events []forge.IssueEvent, err error) {
	docs, err := rest.List[struct {
		Event     string
		Actor     struct{ Login, Type string }
		Label     struct{ Name string }
		CreatedAt time.Time `json:"created_at"`
	}](ctx, c, "/issues/"+id+"/events", nil)
	if err != nil {
		return nil, err
	}
	for _, doc := range docs {
		if doc.Actor.Type == "Bot" {
			doc.Actor.Login = ""
		}
		if doc.Event == "labeled" || doc.Event == "renamed" {
			events = append(events, forge.IssueEvent{By: doc.Actor.Login, At: doc.CreatedAt, Label: doc.Label.Name})
		}
	}
	number, err := strconv.Atoi(id)
	if err != nil {
		return nil, err
	}
	type lastEdit struct {
		LastEditedAt time.Time
		Editor       user
	}
	doc, err := rest.Query[struct{ Repository struct{ Issue *lastEdit } }](ctx, c, lastEditQuery, struct {
		Owner  string `json:"owner"`
		Name   string `json:"name"`
		Number int    `json:"number"`
	}{c.Owner, c.Name, number})
	if edit := doc.Repository.Issue; edit == nil {
		events = append(events, forge.IssueEvent{})
	} else if !edit.LastEditedAt.IsZero() {
		events = append(events, forge.IssueEvent{By: edit.Editor.Login, At: edit.LastEditedAt})
	}
	return events, err
}
