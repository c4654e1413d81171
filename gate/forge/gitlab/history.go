package gitlab

import (
	"context"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
)

func (c *Client) IssueEvents(ctx context.Context, id string) ([]forge.IssueEvent, error) {
	events, err := c.labelEvents(ctx, "/issues/"+id)
	if err != nil {
		return nil, err
	}
	reopenings, err := c.reopenings(ctx, id)
	if err != nil {
		return nil, err
	}
	events = append(events, reopenings...)
	notes, err := c.issueNotes(ctx, id)
	if err != nil {
		return nil, err
	}
	for _, note := range notes {
		if note.records("changed title") || note.records("changed the description") {
			events = append(events, forge.IssueEvent{By: note.Author.Username, At: note.CreatedAt})
		}
	}
	// An edit that also ticks a box leaves no such note.
	widgets, err := c.widgetsOf(ctx, id)
	if i := slices.IndexFunc(widgets, func(w widget) bool { return w.Type == "DESCRIPTION" }); i < 0 {
		events = append(events, forge.IssueEvent{})
	} else if edit := widgets[i]; !edit.LastEditedAt.IsZero() {
		events = append(events, forge.IssueEvent{By: edit.LastEditedBy.Username, At: edit.LastEditedAt})
	}
	return events, err
}

// labelEvents lists when an issue or a merge request got each label. The times are whole seconds, as that of an edit is.
func (c *Client) labelEvents(ctx context.Context, item string) (events []forge.IssueEvent, err error) {
	docs, err := rest.List[struct {
		Action    string
		User      user
		Label     struct{ Name string } // empty once it is deleted
		CreatedAt time.Time             `json:"created_at"`
	}](ctx, c, item+"/resource_label_events", nil)
	for _, doc := range docs {
		if doc.Action != "add" || doc.Label.Name == "" {
			continue
		}
		by, err := c.person(ctx, doc.User)
		if err != nil {
			return nil, err
		}
		events = append(events, forge.IssueEvent{Label: doc.Label.Name, By: by, At: doc.CreatedAt.Truncate(time.Second)})
	}
	return events, err
}

func (c *Client) PullLabelEvents(ctx context.Context, number int) ([]forge.IssueEvent, error) {
	return c.labelEvents(ctx, pullPath(number))
}

func (c *Client) reopenings(ctx context.Context, id string) (events []forge.IssueEvent, err error) {
	docs, err := rest.List[struct {
		State     string
		User      user
		CreatedAt time.Time `json:"created_at"`
	}](ctx, c, "/issues/"+id+"/resource_state_events", nil)
	for _, doc := range docs {
		if doc.State != "reopened" {
			continue
		}
		by, err := c.person(ctx, doc.User)
		if err != nil {
			return nil, err
		}
		events = append(events, forge.IssueEvent{Reopens: true, By: by, At: doc.CreatedAt})
	}
	return events, err
}

// person returns a login, unless it is a bot's.
func (c *Client) person(ctx context.Context, u user) (string, error) {
	if m, err := c.memberNamed(ctx, u.Username); err != nil || m.isBot {
		return "", err
	}
	return u.Username, nil
}

// PushedAt is when GitLab made the merge request's newest diff, which it does after each push.
func (c *Client) PushedAt(ctx context.Context, pull forge.Pull) (time.Time, error) {
	newestFirst, err := rest.Get[[]struct {
		Head      string    `json:"head_commit_sha"`
		CreatedAt time.Time `json:"created_at"`
	}](ctx, c, pullPath(pull.Number)+"/versions?per_page=1")
	if len(newestFirst) == 0 || newestFirst[0].Head != pull.Head {
		return time.Time{}, rest.UnlessRefused(err)
	}
	return newestFirst[0].CreatedAt, nil
}

func (c *Client) LinkedPulls(ctx context.Context, id string) (numbers []int, err error) {
	docs, err := rest.List[struct {
		IID     int
		Project int64 `json:"project_id"`
	}](ctx, c, "/issues/"+id+"/related_merge_requests", nil)
	for _, doc := range docs {
		if doc.Project == c.project.ID {
			numbers = append(numbers, doc.IID)
		}
	}
	return numbers, err
}
