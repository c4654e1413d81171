package githubtest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

type object = map[string]any

// A call is one request. Its handler returns a status and a document.
type call struct {
	*http.Request
	body   []byte
	header http.Header // of the response
}

const repoPath = "/repos/{owner}/{repo}"

// routes has a handler for each "METHOD PATH". A path is spelled as in GitHub's OpenAPI description, and is under the
// repository's unless it starts with two slashes.
type routes map[string]func(call) (int, any)

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	repository := routes{
		"GET ":       s.repositoryDoc,
		"GET //user": func(call) (int, any) { return http.StatusOK, object{"login": Writer} },
		"GET /collaborators/{username}/permission": permission,
	}
	for _, table := range []routes{repository, s.issueRoutes(), s.pullRoutes(), s.ciRoutes()} {
		for route, handle := range table {
			method, path, _ := strings.Cut(route, " ")
			if !strings.HasPrefix(path, "//") {
				path = "/" + repoPath + path
			}
			mux.Handle(method+" /api/v3"+path[1:], s.handler(method, path[1:], handle))
		}
	}
	mux.Handle("POST /api/graphql", s.handler("POST", graphQLPath, s.answerQuery))
	mux.HandleFunc("GET /logs/{id}", s.serveLog)
	mux.HandleFunc("GET /user-attachments/assets/{id}", s.serveUpload)
	return mux
}

func (s *Server) handler(method, path string, handle func(call) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a request that was cut short is refused as bad JSON
		defer s.lock()()
		w.Header().Set("Content-Type", "application/json")
		failure, fails := s.takeFault(r.Method + " " + r.URL.Path)
		status, doc := notFound()
		isRefused := slices.ContainsFunc(s.forbidden, func(part string) bool { return strings.Contains(r.Method+" "+r.URL.Path, part) })
		switch {
		case isRefused:
			status, doc = http.StatusForbidden, object{"message": "Resource not accessible by personal access token"}
		case s.quota.left() == 0:
			status, doc = http.StatusForbidden, object{"message": "API rate limit exceeded"}
		case fails && failure.status != 0:
			for pair := range slices.Chunk(failure.header, 2) {
				w.Header().Set(pair[0], pair[1])
			}
			status, doc = failure.status, object{"message": http.StatusText(failure.status)}
		case r.PathValue("owner") == "" || r.PathValue("owner") == "o" && r.PathValue("repo") == "r" || path == repoPath+"/activity":
			status, doc = handle(call{r, body, w.Header()})
			answer, _ := json.Marshal(doc)
			s.exchanges = append(s.exchanges, exchange{method, path, r.URL.Query(), body, status, answer})
		}
		if fails && failure.status == 0 {
			panic(http.ErrAbortHandler)
		}
		answer, _ := json.Marshal(doc)
		if etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(answer)); r.Method == http.MethodGet && status == http.StatusOK {
			if w.Header().Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
				status, answer = http.StatusNotModified, nil
				w.Header().Del("Link")
			}
		}
		if path != graphQLPath && !fails {
			s.quota.count(status, w.Header())
		}
		w.WriteHeader(status)
		_, _ = w.Write(answer) // gh may have been killed
	}
}

func (s *Server) takeFault(request string) (fault, bool) {
	s.requests = append(s.requests, request)
	for i, f := range s.faults {
		if strings.Contains(request, f.request) {
			s.faults = slices.Delete(s.faults, i, i+1)
			return f, true
		}
	}
	return fault{status: s.outage}, s.outage != 0
}

func notFound() (int, any) { return http.StatusNotFound, object{"message": "Not Found"} }

func invalid(message string) (int, any) {
	return http.StatusUnprocessableEntity, object{
		"message": "Validation Failed", "errors": []object{{"code": "custom", "message": message}},
	}
}

// page returns the part of a list that the call asks for.
func (c call) page(docs []object) []object {
	query := c.URL.Query()
	size, err := strconv.Atoi(query.Get("per_page"))
	if err != nil {
		size = 30
	}
	number, _ := strconv.Atoi(query.Get("page"))
	size, number = min(size, 100), max(number, 1)
	if number*size < len(docs) {
		query.Set("page", strconv.Itoa(number+1))
		c.header.Set("Link", fmt.Sprintf(`<https://%s%s?%s>; rel="next"`, Host, c.URL.Path, query.Encode()))
	}
	return append([]object{}, docs[min((number-1)*size, len(docs)):min(number*size, len(docs))]...)
}

func (s *Server) withItem(handle func(call, *item) any) func(call) (int, any) {
	return func(c call) (int, any) {
		number, _ := strconv.Atoi(c.PathValue("issue_number") + c.PathValue("pull_number"))
		if number < 1 || number > len(s.items) {
			return notFound()
		}
		s.refresh(s.items[number-1])
		return http.StatusOK, handle(c, s.items[number-1])
	}
}

func permission(c call) (int, any) {
	switch c.PathValue("username") {
	case Writer:
		return http.StatusOK, object{"permission": "write"}
	case Reader:
		return http.StatusOK, object{"permission": "read"}
	}
	return notFound()
}

func (it *item) state() string {
	if it.closed {
		return "closed"
	}
	return "open"
}

func (it *item) isListedBy(c call) bool {
	state := c.FormValue("state")
	return state == "all" || state == it.state() || (state == "" && !it.closed)
}

func (it *item) sharedDoc(folder string) object {
	doc := object{
		"number": it.Number, "title": it.Title, "body": nil, "state": it.state(), "user": object{"login": it.author},
		"html_url":   fmt.Sprintf("https://%s/o/r/%s/%d", Host, folder, it.Number),
		"updated_at": it.updated.UTC().Format(time.RFC3339),
	}
	doc["labels"], doc["closed_at"] = []object{}, nil
	if it.label != "" {
		doc["labels"] = []object{{"name": it.label}}
	}
	if it.closed {
		doc["closed_at"] = stamp(it.closedAt)
	}
	if it.Body != "" {
		doc["body"] = it.Body
	}
	return doc
}
