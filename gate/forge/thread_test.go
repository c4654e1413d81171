package forge_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
)

// A history is a tracker that has one issue.
type history struct {
	members
	unused
	events   []forge.IssueEvent
	comments []forge.Comment
}

type unused struct{ forge.Tracker }

func (h history) IssueEvents(context.Context, string) ([]forge.IssueEvent, error) {
	return h.events, nil
}
func (h history) IssueComments(context.Context, string) ([]forge.Comment, error) {
	return h.comments, nil
}

// Each step is a second after the one before, unless it begins with "=".
func TestWhatAWriterHasVouchedFor(t *testing.T) {
	for steps, want := range map[string]string{
		"writer:label":                                   "approved text",
		"reporter:label":                                 "",
		"writer:other-label":                             "",
		"writer:label stranger:label":                    "",
		"writer:label reporter:edit":                     "",
		"writer:label =reporter:edit":                    "",
		"writer:label writer:edit":                       "approved text",
		"reporter:edit writer:label":                     "approved text",
		"writer:label :unknown-edit":                     "",
		"writer:label reporter:edit-after-reading":       "",
		"reporter:say writer:say":                        "text reporter writer",
		"reporter:say =writer:say":                       "text reporter writer",
		"reporter:say stranger:say writer:label":         "approved text reporter",
		"writer:label writer:say reporter:say":           "approved text writer",
		"writer:label reporter:say writer:marked":        "approved text",
		"writer:label reporter:say stranger:say":         "approved text",
		"writer:label reporter:say writer:say :reword":   "approved text writer",
		"writer:label reporter:edit writer:say":          "text writer",
		"writer:label writer:say reporter:edit":          "writer",
		"writer:label reporter:say :reword writer:label": "approved text reporter",
	} {
		var h history
		now := time.Unix(1e9, 0)
		for step := range strings.FieldsSeq(steps) {
			step, isTie := strings.CutPrefix(step, "=")
			if !isTie {
				now = now.Add(time.Second)
			}
			switch who, what, _ := strings.Cut(step, ":"); what {
			case "label", "other-label":
				h.events = append(h.events, forge.IssueEvent{By: who, At: now, Label: strings.ToUpper(what)})
			case "edit":
				h.events = append(h.events, forge.IssueEvent{By: who, At: now})
			case "edit-after-reading":
				h.events = append(h.events, forge.IssueEvent{By: who, At: now.Add(time.Minute)},
					forge.IssueEvent{By: "writer", At: now.Add(time.Hour), Label: "label"})
			case "unknown-edit":
				h.events = append(h.events, forge.IssueEvent{})
			case "say":
				h.comments = append(h.comments, forge.Comment{Author: who, CreatedAt: now, UpdatedAt: now})
			case "marked":
				h.comments = append(h.comments, forge.Comment{Author: who, CreatedAt: now, UpdatedAt: now, Body: forge.Marked("", "status")})
			case "reword":
				h.comments[0].UpdatedAt = now
			}
		}
		thread, err := forge.ReadThread(t.Context(), h, forge.Issue{Author: "reporter", CommentCount: len(h.comments), UpdatedAt: now}, "label")
		var got []string
		if thread.IsApproved {
			got = append(got, "approved")
		}
		if !thread.TextWaits {
			got = append(got, "text")
		}
		for _, reply := range thread.Replies {
			if !reply.Waits {
				got = append(got, reply.Author)
			}
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("after %s: %q, %v; want %q", steps, got, err, want)
		}
	}
}

func TestWhatStandsInTheWayOfAnIssue(t *testing.T) {
	for _, c := range []struct {
		issue forge.Issue
		why   string
	}{
		{forge.Issue{Assignees: []string{"writer", "self"}}, ""},
		{forge.Issue{Assignees: []string{"writer"}}, `it is assigned to "writer"`},
		{forge.Issue{HasChildren: true}, "it is an epic"},
		{forge.Issue{Labels: []string{"Epic"}}, "it is an epic"},
		{forge.Issue{Type: "Epic"}, "it is an epic"},
		{forge.Issue{OpenBlockers: 2}, "it is blocked by 2 open issues"},
	} {
		got, err := forge.ObstacleTo(t.Context(), history{}, c.issue, func() ([]forge.Pull, error) { return nil, nil })
		if err != nil || got.Why != c.why {
			t.Errorf("%+v: %q, %v", c.issue, got.Why, err)
		}
	}
}
