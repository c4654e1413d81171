package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A remark is a review if it has a state, and else a comment on lines.
type remark struct {
	id, pull, thread          int
	author, body, path, state string
	from, to                  int
	isResolved                bool
	created, updated          time.Time
}

func (s *Server) addRemark(r *remark) int {
	r.id, r.created, r.updated = s.newID(), time.Now(), time.Now()
	r.thread = cmp.Or(r.thread, r.id)
	s.remarks, s.items[r.pull-1].updated = append(s.remarks, r), time.Now()
	return r.id
}

func (s *Server) remark(id int) *remark {
	return s.remarks[slices.IndexFunc(s.remarks, func(r *remark) bool { return r.id == id })]
}

// CommentOnLines begins a thread on a pull request's code, and returns its id.
func (s *Server) CommentOnLines(number int, author, path string, from, to int, body string) int {
	defer s.lock()()
	return s.addRemark(&remark{pull: number, author: author, body: body, path: path, from: from, to: to})
}

// CommentOnLine is CommentOnLines for one line.
func (s *Server) CommentOnLine(number int, author, path string, line int, body string) int {
	return s.CommentOnLines(number, author, path, line, line, body)
}

// Reply adds to a thread.
func (s *Server) Reply(thread int, author, body string) {
	defer s.lock()()
	s.reply(thread, author, body)
}

func (s *Server) reply(thread int, author, body string) *remark {
	r := *s.remark(thread)
	r.author, r.body = author, body
	s.addRemark(&r)
	return &r
}

// Thread returns the texts in a thread.
func (s *Server) Thread(id int) (bodies []string) {
	defer s.lock()()
	for _, r := range s.remarks {
		if r.thread == id {
			bodies = append(bodies, r.body)
		}
	}
	return bodies
}

// EditRemark changes a comment on lines. The pull request's own time stays.
func (s *Server) EditRemark(id int, body string) {
	defer s.lock()()
	s.remark(id).body, s.remark(id).updated = body, time.Now().Add(time.Second) // GitHub's times are whole seconds
}

// Resolve marks a thread as resolved.
func (s *Server) Resolve(thread int) {
	defer s.lock()()
	s.remark(thread).isResolved = true
}

// Review adds a review in a state such as CHANGES_REQUESTED.
func (s *Server) Review(number int, author, state, body string) {
	defer s.lock()()
	s.addRemark(&remark{pull: number, author: author, body: body, state: state})
}

func userDoc(login string) object {
	if strings.HasSuffix(login, "[bot]") || login == "Copilot" {
		return object{"login": login, "type": "Bot"}
	}
	return object{"login": login, "type": "User"}
}

func (r *remark) doc() object {
	association := map[string]string{Writer: "COLLABORATOR", Reader: "MEMBER"}[r.author]
	doc := object{"id": r.id, "user": userDoc(r.author), "body": r.body, "author_association": cmp.Or(association, "NONE")}
	if r.state != "" {
		doc["state"] = r.state
		return doc
	}
	maps.Copy(doc, object{
		"path": r.path, "line": r.to, "original_line": r.to, "start_line": nil, "original_start_line": nil, "pull_request_review_id": nil,
		"created_at": r.created.UTC().Format(time.RFC3339), "updated_at": r.updated.UTC().Format(time.RFC3339),
	})
	if r.from != r.to {
		doc["start_line"], doc["original_start_line"] = r.from, r.from
	}
	if r.thread != r.id {
		doc["in_reply_to_id"] = r.thread
	}
	return doc
}

func (s *Server) listRemarks(c call, it *item) any {
	var docs []object
	for _, r := range s.remarks {
		if r.pull == it.Number && (r.state != "") == strings.HasSuffix(c.URL.Path, "/reviews") {
			docs = append(docs, r.doc())
		}
	}
	return c.page(docs)
}

// postReply takes a reply only to the first comment of a thread.
func (s *Server) postReply(c call) (int, any) {
	var sent struct{ Body string }
	id, _ := strconv.Atoi(c.PathValue("comment_id"))
	if json.Unmarshal(c.body, &sent) != nil || s.remark(id).thread != id {
		return notFound()
	}
	return http.StatusCreated, s.reply(id, Writer, sent.Body).doc()
}

func (s *Server) threads(variables object) object {
	const pageSize = 100
	nodes := []object{}
	for _, r := range s.remarks {
		if variables["number"] == float64(r.pull) && r.state == "" && r.thread == r.id {
			nodes = append(nodes, object{"isResolved": r.isResolved, "comments": object{"nodes": []object{{"fullDatabaseId": strconv.Itoa(r.id)}}}})
		}
	}
	from, _ := strconv.Atoi(fmt.Sprint(variables["after"]))
	to := min(from+pageSize, len(nodes))
	page := object{"nodes": nodes[from:to], "pageInfo": object{"hasNextPage": to < len(nodes), "endCursor": strconv.Itoa(to)}}
	return object{"repository": object{"pullRequest": object{"reviewThreads": page}}}
}
