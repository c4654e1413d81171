package gitlab

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
)

// relations is what a list of issues does not say of one.
type relations struct {
	asOf                   time.Time // the issue's time
	parentID               string
	hasChildren            bool
	blockers, openBlockers int
}

// withRelations completes the issues. It also returns those relations that cannot change unless their
// issue's time does, so that a quiet issue costs no call.
func (c *Client) withRelations(ctx context.Context, docs []issueDoc) (issues []forge.Issue, quiet map[int]relations, err error) {
	var project projectDoc
	if slices.ContainsFunc(docs, func(d issueDoc) bool { return d.Confidential }) {
		if project, err = rest.Get[projectDoc](ctx, c, ""); err != nil {
			return nil, nil, err
		}
	}
	known, quiet := *cmp.Or(c.quiet.Load(), new(map[int]relations)), map[int]relations{}
	for _, doc := range docs {
		r, isKnown := known[doc.IID]
		isSettled := time.Since(doc.UpdatedAt) > touchInterval
		if !isKnown || !r.asOf.Equal(doc.UpdatedAt) {
			if r, err = c.relationsOf(ctx, doc); err != nil {
				return nil, nil, err
			}
		}
		if isSettled && r.blockers == 0 {
			quiet[doc.IID] = r
		}
		doc.Confidential = doc.Confidential && project.Visibility != "private" // there, a merge request is as hidden
		issue := doc.issue()
		issue.ParentID, issue.HasChildren, issue.OpenBlockers = r.parentID, r.hasChildren, r.openBlockers
		issues = append(issues, issue)
	}
	return issues, quiet, nil
}

func (c *Client) relationsOf(ctx context.Context, doc issueDoc) (relations, error) {
	r, id := relations{asOf: doc.UpdatedAt}, strconv.Itoa(doc.IID)
	links, err := rest.Get[[]struct {
		State string
		Type  string `json:"link_type"`
	}](ctx, c, "/issues/"+id+"/links")
	if rest.UnlessRefused(err) != nil {
		return r, err
	}
	for _, link := range links {
		if link.Type == "is_blocked_by" {
			r.blockers++
			if link.State != "closed" {
				r.openBlockers++
			}
		}
	}
	widgets, err := c.widgetsOf(ctx, id)
	for _, w := range widgets {
		r.hasChildren = r.hasChildren || w.HasChildren
		if c.isNamed(w.Parent.Namespace.FullPath) {
			r.parentID = w.Parent.IID
		}
	}
	return r, err
}

// Only GraphQL has an issue's parent, its children and the time of its last edit.
const widgetsQuery = `query Widgets($path: ID!, $iid: String!) { project(fullPath: $path) { workItems(iid: $iid) { nodes { widgets {
  type
  ... on WorkItemWidgetHierarchy { hasChildren parent { iid namespace { fullPath } } }
  ... on WorkItemWidgetDescription { lastEditedAt lastEditedBy { username } }
} } } } }`

type widget struct {
	Type        string
	HasChildren bool
	Parent      struct {
		IID       string
		Namespace struct{ FullPath string }
	}
	LastEditedAt time.Time
	LastEditedBy user
}

// widgetsOf returns none if the server refuses the query.
func (c *Client) widgetsOf(ctx context.Context, id string) ([]widget, error) {
	type items struct{ Nodes []struct{ Widgets []widget } }
	doc, err := rest.Query[struct{ Project struct{ WorkItems items } }](ctx, c, widgetsQuery, struct {
		Path string `json:"path"`
		IID  string `json:"iid"`
	}{c.project.Path, id})
	if len(doc.Project.WorkItems.Nodes) != 1 {
		return nil, err
	}
	return doc.Project.WorkItems.Nodes[0].Widgets, err
}
