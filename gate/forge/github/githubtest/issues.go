package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

func (s *Server) issueRoutes() routes {
	return routes{
		"GET /issues":                          s.listIssues,
		"GET /issues/{issue_number}":           s.withItem(func(_ call, it *item) any { return it.issueDoc() }),
		"GET /issues/{issue_number}/comments":  s.withItem(listComments),
		"POST /issues/{issue_number}/comments": s.postComment,
		"PATCH /issues/comments/{comment_id}":  s.editComment,
		"GET /issues/{issue_number}/events":    s.withItem(func(c call, it *item) any { return c.page(it.events) }),
		"GET /issues/{issue_number}/timeline":  s.withItem(s.listMentions),
	}
}

// issueState is what an issue has and a pull request is not given.
type issueState struct {
	events             []object
	editor             string
	editedAt           time.Time
	assignee           string
	parent             *item
	children, blockers []*item
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Issue opens an issue with one label, which its author adds as a template would. It returns the issue's number.
func (s *Server) Issue(author, title, body, label string) int {
	defer s.lock()()
	it := &item{Pull: Pull{Title: title, Body: body}, author: author}
	it.setLabel(author, label)
	return s.add(it)
}

func (it *item) setLabel(by, label string) {
	for _, change := range [][2]string{{"unlabeled", it.label}, {"labeled", label}} {
		if change[1] != "" {
			it.events = append(it.events, object{
				"event": change[0], "label": object{"name": change[1]}, "actor": object{"login": by, "type": "User"}, "created_at": stamp(time.Now()),
			})
		}
	}
	it.label = label
}

// SetLabel removes an issue's label, and adds this one unless it is empty. GitHub's times are whole seconds, and no person
// acts within the second of the last change.
func (s *Server) SetLabel(number int, by, label string) {
	awaitNextSecond()
	s.edit(number, func(it *item) { it.setLabel(by, label) })
}

func awaitNextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

// listMentions is the part of a timeline that names the pull requests which mention an issue.
func (s *Server) listMentions(c call, it *item) any {
	var docs []object
	for _, other := range s.items[it.Number:] {
		if other.Head != "" && slices.Contains(strings.Fields(other.Body), fmt.Sprint("#", it.Number)) {
			source := object{"type": "issue", "issue": object{"number": other.Number, "html_url": other.pullDoc()["html_url"]}}
			docs = append(docs, object{"event": "cross-referenced", "source": source})
		}
	}
	return c.page(docs)
}

// Assign gives an issue to a login, or to nobody.
func (s *Server) Assign(number int, login string) {
	s.edit(number, func(it *item) { it.assignee = login })
}

// Block marks an issue as blocked by another.
func (s *Server) Block(number, by int) {
	s.edit(number, func(it *item) { it.blockers = append(it.blockers, s.items[by-1]) })
}

// SetParent makes an issue a sub-issue of another.
func (s *Server) SetParent(number, parent int) {
	s.edit(number, func(it *item) {
		it.parent = s.items[parent-1]
		it.parent.children = append(it.parent.children, it)
	})
}

// Upload stores a file as if it had been dropped into a comment, and returns its address.
func (s *Server) Upload(content []byte) string {
	defer s.lock()()
	s.uploads = append(s.uploads, content)
	return fmt.Sprintf("https://%s/user-attachments/assets/%d", Host, len(s.uploads))
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	number, _ := strconv.Atoi(r.PathValue("id"))
	if number < 1 || number > len(s.uploads) {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(s.uploads[number-1]) // gh may have been killed
}

// Conversation lists the bodies of the comments on an issue or a pull request, oldest first.
func (s *Server) Conversation(number int) (bodies []string) {
	defer s.lock()()
	for _, c := range s.items[number-1].comments {
		bodies = append(bodies, c.body)
	}
	return bodies
}

func countOpen(items []*item) int {
	return len(slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return it.closed }))
}

func (s *Server) lastEdit(variables object) object {
	number, _ := variables["number"].(float64)
	it, issue := s.items[int(number)-1], object{"lastEditedAt": nil, "editor": nil}
	if it.editor != "" {
		issue = object{"lastEditedAt": stamp(it.editedAt), "editor": object{"login": it.editor}}
	}
	return object{"repository": object{"issue": issue}}
}

func (s *Server) postComment(c call) (int, any) {
	var sent struct{ Body string }
	if err := json.Unmarshal(c.body, &sent); err != nil || sent.Body == "" || utf8.RuneCountInString(sent.Body) > 65536 {
		return invalid("The body is missing or too long.")
	}
	status, doc := s.withItem(func(_ call, it *item) any {
		it.updated = time.Now()
		it.comments = append(it.comments, comment{id: s.newID(), author: Writer, body: sent.Body, created: it.updated})
		return it.comments[len(it.comments)-1].doc()
	})(c)
	if status == http.StatusOK {
		status = http.StatusCreated
	}
	return status, doc
}

func (s *Server) editComment(c call) (int, any) {
	var sent struct{ Body string }
	if err := json.Unmarshal(c.body, &sent); err != nil {
		return invalid(err.Error())
	}
	for _, it := range s.items {
		for i := range it.comments {
			if one := &it.comments[i]; strconv.Itoa(one.id) == c.PathValue("comment_id") {
				one.body, one.edited, it.updated = sent.Body, time.Now(), time.Now()
				return http.StatusOK, one.doc()
			}
		}
	}
	return notFound()
}

func (c comment) doc() object {
	return object{
		"id": c.id, "user": userDoc(c.author), "body": c.body, "created_at": stamp(c.created), "updated_at": stamp(cmp.Or(c.edited, c.created)),
	}
}

func (it *item) issueDoc() object {
	doc := it.sharedDoc("issues")
	const repository = "https://" + Host + "/api/v3/repos/o/r"
	doc["comments"], doc["repository_url"], doc["assignees"] = len(it.comments), repository, []object{}
	doc["sub_issues_summary"] = object{"total": len(it.children), "completed": len(it.children) - countOpen(it.children)}
	doc["issue_dependencies_summary"] = object{"blocked_by": countOpen(it.blockers), "total_blocked_by": len(it.blockers)}
	doc["type"] = nil
	if it.assignee != "" {
		doc["assignees"] = []object{{"login": it.assignee}}
	}
	if it.parent != nil {
		doc["parent_issue_url"] = fmt.Sprint(repository, "/issues/", it.parent.Number)
	}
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
		c.id, c.created = s.newID(), time.Now()
		it.comments = append(it.comments, c)
	})
}

// Comment adds to the conversation of an issue or a pull request.
func (s *Server) Comment(number int, author, body string) {
	s.addComment(number, comment{author: author, body: body})
}

func listComments(c call, it *item) any {
	var docs []object
	for _, one := range it.comments {
		docs = append(docs, one.doc())
	}
	return c.page(docs)
}

func (s *Server) repositoryDoc(call) (int, any) {
	return http.StatusOK, object{"full_name": "o/r", "permissions": object{"push": !s.IsReadOnly}}
}
