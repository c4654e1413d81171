package gitlabtest

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

type object = map[string]any

// A call is a request, with what its path names.
type call struct {
	*http.Request
	header  http.Header
	body    body
	project int
	*item   // nil unless the path has one
}

// body has the fields of every request.
type body struct {
	Body, Title, Description string
	Source                   string `json:"source_branch"`
	Target                   string `json:"target_branch"`
	Variables                struct{ IID string }
}

// A route returns a document, a file's text, a failure, or nil for what is not found.
type routes = map[string]func(call) any

type failure struct {
	status  int
	message any
}

const project = "/projects/{project}"

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	for _, some := range []routes{s.projectRoutes(), s.issueRoutes(), s.pullRoutes(), s.ciRoutes()} {
		for pattern, route := range some {
			method, path, _ := strings.Cut(pattern, " ")
			mux.HandleFunc(method+" "+strings.Replace("/api/v4"+path, "/v4/graphql", "/graphql", 1), func(w http.ResponseWriter, r *http.Request) {
				defer s.lock()()
				s.respond(w, r, path, route)
			})
		}
	}
	return mux
}

func (s *Server) respond(w http.ResponseWriter, r *http.Request, path string, route func(call) any) {
	request, _ := io.ReadAll(r.Body)
	doc := s.answer(call{Request: r, header: w.Header()}, request, route)
	status := http.StatusOK
	if failed, isFailure := doc.(failure); isFailure {
		status, doc = failed.status, object{"message": failed.message}
	} else if r.Method == http.MethodPost && path != "/graphql" {
		status = http.StatusCreated
	}
	response, _ := json.Marshal(doc)
	w.Header().Set("Content-Type", "application/json")
	if file, isFile := doc.(string); isFile {
		response = []byte(file)
		w.Header().Set("Content-Type", "text/plain")
	}
	if status < http.StatusBadRequest {
		s.exchanges = append(s.exchanges, exchange{r.Method, path, r.URL.Query(), request, response})
	}
	etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(response))
	if w.Header().Set("Etag", etag); status == http.StatusOK && r.Header.Get("If-None-Match") == etag {
		status, response = http.StatusNotModified, nil
	}
	w.WriteHeader(status)
	_, _ = w.Write(response) // the client reports a lost answer
}

func (s *Server) answer(c call, request []byte, route func(call) any) any {
	notFound := failure{http.StatusNotFound, "404 Not found"}
	if i := slices.IndexFunc(s.faults, func(f fault) bool { return strings.Contains(c.Method+" "+c.URL.Path, f.request) }); i >= 0 {
		f := s.faults[i]
		s.faults = slices.Delete(s.faults, i, i+1)
		for pair := range slices.Chunk(f.header, 2) {
			c.header.Set(pair[0], pair[1])
		}
		return failure{f.status, http.StatusText(f.status)}
	}
	switch {
	case c.Header.Get("Private-Token") != token:
		return failure{http.StatusUnauthorized, "401 Unauthorized"}
	case len(request) > 0 && (!strings.HasPrefix(c.Header.Get("Content-Type"), "application/json") || json.Unmarshal(request, &c.body) != nil):
		return failure{http.StatusUnsupportedMediaType, "this is not JSON"}
	}
	s.noteActions(c.body.Body + c.body.Description)
	if name := c.PathValue("project"); name != "" {
		if c.project = cmp.Or(c.number("project"), slices.Index(s.projects, name)+1); c.project == 0 || c.project > len(s.projects) {
			return notFound
		}
	}
	for name, items := range map[string][]*item{"issue": s.issues, "pull": s.pulls} {
		if n := c.number(name); n > len(items) || n > 0 && c.project != 1 {
			return notFound
		} else if n > 0 {
			c.item = s.refreshed(items[n-1])
		}
	}
	if doc := route(c); doc != nil {
		return doc
	}
	return notFound
}

// number returns a part of the path or of the query, or 0.
func (c call) number(name string) int {
	n, _ := strconv.Atoi(cmp.Or(c.PathValue(name), c.FormValue(name)))
	return n
}

// allows reports whether a value passes a filter of the query.
func (c call) allows(name, value string) bool {
	return slices.Contains([]string{"", "all", value}, c.FormValue(name))
}

func (c call) page(docs []object) []object {
	size := min(cmp.Or(c.number("per_page"), 20), 100)
	docs = docs[min(len(docs), size*max(0, c.number("page")-1)):]
	if len(docs) > size {
		c.header.Set("Link", `<https://`+Host+`>; rel="next"`)
	}
	return append([]object{}, docs[:min(len(docs), size)]...)
}

func (s *Server) projectRoutes() routes {
	userOf := func(c call) string { return s.users[c.number("user")-1] }
	return routes{
		"GET /user":         func(call) any { return userDoc(Self) },
		"GET /users/{user}": func(c call) any { return object{"bot": userOf(c) == Bot} },
		"GET /users": func(c call) any {
			s.users = append(s.users, c.FormValue("username"))
			return []object{{"id": slices.Index(s.users, c.FormValue("username")) + 1}}
		},
		"GET " + project + "/members/all/{user}": func(c call) any {
			if level := map[string]int{Self: 30, Writer: 40, Bot: 30, Reader: 20}[userOf(c)]; level > 0 {
				return object{"access_level": level, "state": "active"}
			}
			return nil
		},
		"GET " + project: func(c call) any {
			path := s.projects[c.project-1]
			return object{
				"id": c.project, "path_with_namespace": path, "visibility": s.Visibility, "builds_access_level": "enabled",
				"web_url": "https://" + Host + "/" + path, "http_url_to_repo": "https://" + Host + "/" + path + ".git",
				"ssh_url_to_repo": "git@" + Host + ":" + path + ".git", "only_allow_merge_if_pipeline_succeeds": s.NeedsPipeline,
			}
		},
		"GET " + project + "/uploads/{secret}/{name}": func(c call) any { return "the file " + c.PathValue("name") },
	}
}

func userDoc(login string) object { return object{"username": login} }
