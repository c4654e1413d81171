package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"github.com/wavedeck/wavedeck/internal/secret"
)

type discussionDoc struct {
	ID           string
	IsIndividual bool `json:"individual_note"`
	Notes        []noteDoc
}

type line struct {
	New int `json:"new_line"`
	Old int `json:"old_line"` // only this is set for a line that was removed
}

type position struct {
	line
	Path  string               `json:"new_path"`
	Range struct{ Start line } `json:"line_range"`
}

func (c *Client) discussions(ctx context.Context, number int) ([]discussionDoc, error) {
	return rest.List[discussionDoc](ctx, c, pullPath(number)+"/discussions", nil)
}

// Remarks has the summary of a review that approves too, because GitLab makes an ordinary comment of it.
func (c *Client) Remarks(ctx context.Context, number int) (remarks []forge.Remark, err error) {
	discussions, err := c.discussions(ctx, number)
	if err != nil {
		return nil, err
	}
	lastRequest := map[string]int64{} // so that a second request for changes is a new remark
	for _, d := range discussions {
		for _, note := range d.Notes {
			if note.records("requested changes") {
				lastRequest[note.Author.Username] = note.ID
			} else if note.isComment() {
				remarks = append(remarks, d.remark(note))
			}
		}
	}
	reviewers, err := rest.List[struct {
		User  user
		State string
	}](ctx, c, pullPath(number)+"/reviewers", nil)
	if rest.UnlessRefused(err) != nil {
		return nil, err
	}
	for _, reviewer := range reviewers {
		if login := reviewer.User.Username; reviewer.State == "requested_changes" {
			key := fmt.Sprintf("review-%d-%s-%d", number, login, lastRequest[login])
			remarks = append(remarks, forge.Remark{Comment: forge.Comment{Key: key, Author: login}, RequestsChanges: true})
		}
	}
	for i, r := range remarks {
		author, err := c.memberNamed(ctx, r.Author)
		if err != nil {
			return nil, err
		}
		if remarks[i].ByWriter = author.mayPush && !author.isBot; author.isBot {
			remarks[i].BotLogins = []string{r.Author}
		}
	}
	return remarks, nil
}

func (d discussionDoc) remark(note noteDoc) forge.Remark {
	at := note.Position
	r := forge.Remark{Comment: note.comment(), Path: at.Path, Line: cmp.Or(at.New, at.Old)}
	if start := cmp.Or(at.Range.Start.New, at.Range.Start.Old); start < r.Line {
		r.StartLine = start
	}
	if !d.IsIndividual {
		r.Thread = d.ID
	}
	return r
}

func (c *Client) ResolvedThreads(ctx context.Context, number int) (resolved []string, err error) {
	discussions, err := c.discussions(ctx, number)
	for _, d := range discussions {
		notes := slices.DeleteFunc(d.Notes, func(n noteDoc) bool { return !n.Resolvable })
		if len(notes) > 0 && !slices.ContainsFunc(notes, func(n noteDoc) bool { return !n.Resolved }) {
			resolved = append(resolved, d.ID)
		}
	}
	return resolved, err
}

func (c *Client) Reply(ctx context.Context, number int, thread string, body secret.Masked) error {
	if thread == "" {
		return c.sendNote(ctx, http.MethodPost, pullPath(number)+"/notes", body)
	}
	return c.sendNote(ctx, http.MethodPost, pullPath(number)+"/discussions/"+escape(thread)+"/notes", body)
}

// DequeuedAt reads the system notes of a merge train. One that gives no reason records a person's choice.
func (c *Client) DequeuedAt(ctx context.Context, number int) (at time.Time, err error) {
	discussions, err := c.discussions(ctx, number)
	for _, d := range discussions {
		for _, note := range d.Notes {
			switch {
			case note.records("from the merge train because") && !note.records("source branch was updated"):
				at = note.CreatedAt
			case note.records("to the merge train"), note.records("started a merge train"):
				at = time.Time{}
			}
		}
	}
	return at, err
}
