package gitea

import (
	"context"
	"encoding/json"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
)

// An event is an entry of a timeline. The SDK's type for it fails on any that has a label.
type event struct {
	Type, Body string
	User       *sdk.User
	Label      sdk.Label
	From       sdk.Issue `json:"ref_issue"`
	At         time.Time `json:"created_at"`
}

// timeline asks for no page, and so gets all. Gitea drops entries from a page after it has cut it, so none is surely the last.
func (c *Client) timeline(ctx context.Context, id string) ([]event, error) {
	return get[[]event](ctx, c, "/api/v1/repos/"+c.fullName()+"/issues/"+id+"/timeline")
}

// events lists the added labels, the reopenings and the changes of title.
func (c *Client) events(ctx context.Context, id string) (events []forge.IssueEvent, _ error) {
	timeline, err := c.timeline(ctx, id)
	for _, e := range timeline {
		isLabelled := e.Type == "label" && e.Body == "1" && e.Label.Name != ""
		if isLabelled || e.Type == "reopen" || e.Type == "change_title" {
			events = append(events, forge.IssueEvent{Label: e.Label.Name, Reopens: e.Type == "reopen", By: loginOf(e.User, ""), At: e.At})
		}
	}
	return events, err
}

func (c *Client) PullLabelEvents(ctx context.Context, number int) ([]forge.IssueEvent, error) {
	events, err := c.events(ctx, strconv.Itoa(number))
	return slices.DeleteFunc(events, func(e forge.IssueEvent) bool { return e.Label == "" }), err
}

func (c *Client) IssueEvents(ctx context.Context, id string) ([]forge.IssueEvent, error) {
	events, err := c.events(ctx, id)
	if err != nil {
		return nil, err
	}
	edits, err := c.bodyEdits(ctx, id)
	return append(events, edits...), err
}

// bodyEdits reads the menu of edits on the issue's page, as the API does not say when a body was edited. That takes no token, so
// for a private repository the answer is an edit at an unknown time.
func (c *Client) bodyEdits(ctx context.Context, id string) (edits []forge.IssueEvent, _ error) {
	unknown := []forge.IssueEvent{{}}
	data, err := c.download(ctx, "/"+c.fullName()+"/issues/"+id+"/content-history/list?comment_id=0")
	if err != nil && !rest.HasStatus(err, http.StatusUnauthorized) {
		return unknown, rest.UnlessRefused(err)
	}
	var menu struct{ Results json.RawMessage }
	var entries []struct{ Name string }
	if json.Unmarshal(data, &menu) != nil || json.Unmarshal(menu.Results, &entries) != nil { // such as a page for signing in
		return unknown, nil //nolint:nilerr // it will not say
	}
	for _, entry := range entries {
		times := regexp.MustCompile(`<relative-time [^>]*datetime="([^"]+)"`).FindStringSubmatch(entry.Name)
		if times == nil {
			return unknown, nil
		}
		at, _ := time.Parse(time.RFC3339, html.UnescapeString(times[1])) // zero is an unknown time
		edits = append(edits, forge.IssueEvent{At: at})
	}
	return edits, nil
}

func (c *Client) LinkedPulls(ctx context.Context, id string) (numbers []int, _ error) {
	timeline, err := c.timeline(ctx, id)
	for _, e := range timeline {
		if from := e.From; from.PullRequest != nil && from.Repository != nil && strings.EqualFold(from.Repository.FullName, c.fullName()) {
			numbers = append(numbers, int(from.Index))
		}
	}
	return numbers, err
}

// PushedAt is zero for a moment after a push, until Gitea has noted it.
func (c *Client) PushedAt(ctx context.Context, pull forge.Pull) (at time.Time, _ error) {
	timeline, err := c.timeline(ctx, strconv.Itoa(pull.Number))
	for _, e := range timeline {
		var push struct {
			Commits []string `json:"commit_ids"` // the new head is last
		}
		if e.Type == "pull_push" && json.Unmarshal([]byte(e.Body), &push) == nil {
			if at = (time.Time{}); len(push.Commits) > 0 && push.Commits[len(push.Commits)-1] == pull.Head {
				at = e.At
			}
		}
	}
	return at, err
}
