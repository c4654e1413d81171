package githubtest

import (
	"net/http"
	"slices"
)

func (s *Server) issueRoutes() routes {
	return routes{
		"GET /issues":                         s.listIssues,
		"GET /issues/{issue_number}":          s.withItem(func(_ call, it *item) any { return it.issueDoc() }),
		"GET /issues/{issue_number}/comments": s.withItem(listComments(conversation)),
	}
}

// Issue opens an issue with one label, and returns its number.
func (s *Server) Issue(author, title, body, label string) int {
	defer s.lock()()
	return s.add(&item{Pull: Pull{Title: title, Body: body}, author: author, label: label})
}

func (it *item) issueDoc() object {
	doc := it.sharedDoc("issues")
	doc["comments"] = len(it.comments)
	if it.Head != "" {
		doc["pull_request"] = object{"html_url": it.pullDoc()["html_url"]}
	}
	return doc
}

func (s *Server) listIssues(c call) (int, any) {
	label := c.FormValue("labels")
	found := slices.DeleteFunc(slices.Clone(s.items), func(it *item) bool { return !it.isListedBy(c) || (label != "" && it.label != label) })
	if c.FormValue("sort") == "updated" {
		slices.SortStableFunc(found, func(a, b *item) int { return a.updated.Compare(b.updated) })
	}
	if c.FormValue("direction") != "asc" {
		slices.Reverse(found)
	}
	var docs []object
	for _, it := range found {
		docs = append(docs, it.issueDoc())
	}
	return http.StatusOK, c.page(docs)
}

func (s *Server) addComment(number int, c comment) {
	s.edit(number, func(it *item) {
		c.id = s.newID()
		it.comments = append(it.comments, c)
	})
}

// Comment adds to the conversation of an issue or a pull request.
func (s *Server) Comment(number int, author, body string) {
	s.addComment(number, comment{list: conversation, author: author, body: body})
}

func listComments(list string) func(call, *item) any {
	return func(c call, it *item) any {
		var docs []object
		for _, one := range it.comments {
			doc := object{"id": one.id, "user": object{"login": one.author}, "body": one.body}
			switch one.list {
			case reviews:
				doc["state"] = one.state
			case onLines:
				doc["path"], doc["line"], doc["original_line"] = one.path, one.line, one.line
				doc["pull_request_review_id"] = nil
			}
			if one.list == list {
				docs = append(docs, doc)
			}
		}
		return c.page(docs)
	}
}

func (s *Server) repositoryDoc(call) (int, any) {
	return http.StatusOK, object{"full_name": "o/r", "permissions": object{"push": true}}
}
