package gitlabtest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (s *Server) issueRoutes() routes {
	const issue = project + "/issues/{issue}"
	return routes{
		"GET " + project + "/issues":              func(c call) any { return s.list(c, s.issues, (*item).issueDoc) },
		"GET " + issue:                            func(c call) any { return c.issueDoc() },
		"GET " + issue + "/notes":                 func(c call) any { return c.page(docsOf(c, c.notes, (*Note).doc)) },
		"POST " + issue + "/notes":                s.postNote,
		"GET " + issue + "/resource_label_events": func(c call) any { return c.page(c.labelEvents) },
		"GET " + issue + "/resource_state_events": func(c call) any { return c.page(c.stateEvents) },
		"PUT " + issue + "/notes/{note}": func(c call) any {
			for _, n := range c.notes {
				if n.id == c.number("note") {
					n.Body, n.updated = c.body.Body, time.Now()
					return n.doc()
				}
			}
			return nil
		},
		"GET " + issue + "/links": func(c call) any {
			docs := []object{}
			for _, n := range c.BlockedBy {
				docs = append(docs, object{"iid": n, "state": s.issues[n-1].state(), "link_type": "is_blocked_by"})
			}
			return docs
		},
		"GET " + issue + "/related_merge_requests": func(c call) any {
			return s.list(c, slices.DeleteFunc(slices.Clone(s.pulls), func(it *item) bool {
				return !slices.Contains(strings.Fields(it.Body), fmt.Sprint("#", c.iid))
			}), s.pullDoc)
		},
		"POST /graphql": s.widgets,
	}
}

func (s *Server) postNote(c call) any {
	return s.addNote(c.item, Note{Author: Self, Body: c.body.Body, Thread: c.PathValue("thread")})
}

func (it *item) issueDoc() object {
	doc := it.sharedDoc("work_items")
	doc["id"], doc["confidential"], doc["issue_type"], doc["assignees"] = 1000+it.iid, it.Confidential, "issue", []object{}
	if it.Assignee != "" {
		doc["assignees"] = []object{userDoc(it.Assignee)}
	}
	return doc
}

// widgets answers the one query that wavedeck makes.
func (s *Server) widgets(c call) any {
	number, _ := strconv.Atoi(c.body.Variables.IID)
	if s.NoGraphQL || number == 0 {
		return object{"errors": []object{{"message": "no such field"}}}
	}
	it := s.issues[number-1]
	hierarchy := object{"type": "HIERARCHY", "hasChildren": slices.ContainsFunc(s.issues, func(other *item) bool { return other.Parent == number })}
	if it.Parent != 0 {
		hierarchy["parent"] = object{"iid": strconv.Itoa(it.Parent), "namespace": object{"fullPath": Path}}
	}
	return object{"data": object{"project": object{"workItems": object{"nodes": []object{{"widgets": []object{hierarchy, it.edit}}}}}}}
}
