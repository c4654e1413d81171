package gitlabtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// An Item is what people can set of an issue or a merge request.
type Item struct {
	Author, Title, Body string
	Labels              []string
	Closed              bool
	Updated             time.Time

	// Of an issue:
	Assignee     string
	Confidential bool
	Parent       int
	BlockedBy    []int

	// Of a merge request:
	Source, Target string
	Reviewers      map[string]string // the state of each
}

type item struct {
	Item
	iid                      int
	notes                    []*Note
	labelEvents, stateEvents []object
	edit                     object // the widget of its description
	closedAt                 time.Time

	project           int
	head, mergeCommit string
	pushedAt          time.Time
}

// A Note is a comment, or a system note.
type Note struct {
	Author, Body               string
	System, Internal, Resolved bool
	Thread                     string // any 40 hex digits; empty for a comment that stands alone
	Path                       string
	StartLine, Line            int

	id               int
	created, updated time.Time
}

// AddIssue opens an issue, and returns its number.
func (s *Server) AddIssue(fields Item) int {
	defer s.lock()()
	return s.add(&s.issues, fields).iid
}

func (s *Server) add(items *[]*item, fields Item) *item {
	it := &item{iid: len(*items) + 1, Item: fields, edit: object{"type": "DESCRIPTION"}}
	*items, it.Labels = append(*items, it), nil
	s.change(it, fields.Author, func(now *Item) { now.Labels = fields.Labels })
	it.Updated = cmp.Or(fields.Updated, it.Updated)
	return it
}

// EditIssue changes an issue, and records the events that GitLab would.
func (s *Server) EditIssue(number int, by string, edit func(*Item)) {
	defer s.lock()()
	s.change(s.issues[number-1], by, edit)
}

// EditPull is EditIssue for a merge request.
func (s *Server) EditPull(number int, by string, edit func(*Item)) {
	defer s.lock()()
	s.change(s.refreshed(s.pulls[number-1]), by, edit)
}

func (s *Server) change(it *item, by string, edit func(*Item)) {
	old, now := it.Item, time.Now()
	edit(&it.Item)
	it.Updated = now
	for _, label := range it.Labels {
		if !slices.Contains(old.Labels, label) {
			it.labelEvents = append(it.labelEvents, object{"action": "add", "user": userDoc(by), "label": object{"name": label}, "created_at": now})
		}
	}
	if it.Closed != old.Closed {
		state := map[bool]string{true: "closed", false: "reopened"}[it.Closed]
		it.closedAt, it.stateEvents = now, append(it.stateEvents, object{"state": state, "user": userDoc(by), "created_at": now})
	}
	if it.Title != old.Title {
		s.addNote(it, Note{Author: by, System: true, Body: "changed title from **" + old.Title + "** to **" + it.Title + "**"})
	}
	if it.Body != old.Body {
		it.edit["lastEditedAt"], it.edit["lastEditedBy"] = now.Truncate(time.Second), userDoc(by)
	}
}

// NoteOnIssue adds a note to an issue.
func (s *Server) NoteOnIssue(number int, n Note) {
	defer s.lock()()
	s.addNote(s.issues[number-1], n)
}

// NoteOnPull adds a note to a merge request.
func (s *Server) NoteOnPull(number int, n Note) {
	defer s.lock()()
	s.addNote(s.pulls[number-1], n)
}

func (s *Server) addNote(it *item, n Note) object {
	n.id, n.created = s.newID(), time.Now()
	n.updated, it.notes = n.created, append(it.notes, &n)
	if time.Since(it.Updated) > time.Minute {
		it.Updated = n.created
	}
	return n.doc()
}

// IssueComments lists the bodies of an issue's comments.
func (s *Server) IssueComments(number int) []string {
	defer s.lock()()
	return s.issues[number-1].comments()
}

func (it *item) comments() (bodies []string) {
	for _, n := range it.notes {
		if !n.System {
			bodies = append(bodies, n.Body)
		}
	}
	return bodies
}

func (n *Note) doc() object {
	doc := object{
		"id": n.id, "body": n.Body, "author": userDoc(n.Author), "system": n.System, "internal": n.Internal,
		"created_at": n.created, "updated_at": n.updated, "resolvable": n.Thread != "", "resolved": n.Resolved,
	}
	if n.Path != "" {
		start := object{"new_line": cmp.Or(n.StartLine, n.Line), "old_line": nil}
		doc["position"] = object{"new_path": n.Path, "new_line": n.Line, "old_line": nil, "line_range": object{"start": start}}
	}
	return doc
}

func (it *item) state() string {
	switch {
	case it.mergeCommit != "":
		return "merged"
	case it.Closed:
		return "closed"
	}
	return "opened"
}

func (it *item) sharedDoc(folder string) object {
	doc := object{
		"iid": it.iid, "project_id": 1, "title": it.Title, "description": it.Body, "state": it.state(), "author": userDoc(it.Author),
		"labels": append([]string{}, it.Labels...), "updated_at": it.Updated, "user_notes_count": len(it.comments()),
		"web_url": fmt.Sprintf("%s/-/%s/%d", webURL, folder, it.iid), "closed_at": nil,
	}
	if it.state() == "closed" {
		doc["closed_at"] = it.closedAt
	}
	return doc
}

// list filters and orders issues or merge requests. The newest is first, unless the query says otherwise.
func (s *Server) list(c call, items []*item, docOf func(*item) object) []object {
	items = slices.DeleteFunc(slices.Clone(items), func(it *item) bool {
		lacks := func(label string) bool {
			return label != "" && label != "Any" && !slices.Contains(it.Labels, strings.TrimSpace(label))
		}
		return !c.allows("state", s.refreshed(it).state()) || !c.allows("source_branch", it.Source) ||
			slices.ContainsFunc(strings.Split(c.FormValue("labels"), ","), lacks)
	})
	if c.FormValue("order_by") == "updated_at" {
		slices.SortFunc(items, func(a, b *item) int { return a.Updated.Compare(b.Updated) })
	}
	return c.page(docsOf(c, items, docOf))
}

func docsOf[T any](c call, oldestFirst []T, docOf func(T) object) (docs []object) {
	for _, one := range oldestFirst {
		docs = append(docs, docOf(one))
	}
	if c.FormValue("sort") != "asc" {
		slices.Reverse(docs)
	}
	return docs
}
