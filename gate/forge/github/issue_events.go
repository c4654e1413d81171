package github

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
)

// Only GraphQL says when a body was edited.
const lastEditQuery = `query LastEdit($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt editor { login } } }
}`

// events lists the events of these kinds on an issue or a pull request.
func (c *Client) events(ctx context.Context, id string, kinds ...string) (events []forge.IssueEvent, err error) {
	docs, err := rest.List[struct {
		Event     string
		Actor     struct{ Login, Type string }
		Label     struct{ Name string }
		CreatedAt time.Time `json:"created_at"`
	}](ctx, c, "/issues/"+id+"/events", nil)
	for _, doc := range docs {
		if doc.Actor.Type == "Bot" {
			doc.Actor.Login = ""
		}
		if slices.Contains(kinds, doc.Event) {
			events = append(events, forge.IssueEvent{By: doc.Actor.Login, At: doc.CreatedAt, Label: doc.Label.Name, Reopens: doc.Event == "reopened"})
		}
	}
	return events, err
}

func (c *Client) PullLabelEvents(ctx context.Context, number int) ([]forge.IssueEvent, error) {
	return c.events(ctx, strconv.Itoa(number), "labeled")
}

// PushedAt asks the repository that has the branch, because a pull request's own timeline has only the commits' dates.
func (c *Client) PushedAt(ctx context.Context, pull forge.Pull) (time.Time, error) {
	from, ok := ParseRemote(pull.From.RemoteURL)
	if !ok {
		return time.Time{}, nil
	}
	newestFirst, err := rest.Get[[]struct {
		After     string
		Timestamp time.Time
	}](ctx, c, "repos/"+from.FullName()+"/activity?per_page=1&ref="+url.QueryEscape("refs/heads/"+pull.From.Name))
	if len(newestFirst) == 0 || newestFirst[0].After != pull.Head {
		return time.Time{}, rest.UnlessRefused(err)
	}
	return newestFirst[0].Timestamp, nil
}

func (c *Client) LinkedPulls(ctx context.Context, id string) (numbers []int, err error) {
	docs, err := rest.List[struct {
		Source struct {
			Issue struct {
				Number int
				URL    string `json:"html_url"`
			}
		}
	}](ctx, c, "/issues/"+id+"/timeline", nil)
	for _, doc := range docs {
		if from := doc.Source.Issue; strings.EqualFold(from.URL, fmt.Sprintf("https://%s/%s/pull/%d", c.Host, c.FullName(), from.Number)) {
			numbers = append(numbers, from.Number)
		}
	}
	return numbers, err
}

func (c *Client) IssueEvents(ctx context.Context, id string) ([]forge.IssueEvent, error) {
	events, err := c.events(ctx, id, "labeled", "renamed", "reopened")
	if err != nil {
		return nil, err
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
