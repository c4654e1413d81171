package githubtest

import (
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

// routes spells each path as GitHub's OpenAPI description does.
func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for route, handle := range map[string]func(call) (int, any){
		"GET ": func(call) (int, any) { return http.StatusOK, object{"full_name": "o/r"} },
		"GET /collaborators/{username}/permission": permission,
		"GET /issues":                         s.listIssues,
		"GET /issues/{issue_number}":          s.withItem(func(_ call, it *item) any { return it.issueDoc() }),
		"GET /issues/{issue_number}/comments": s.withItem(listComments(conversation)),
		"GET /pulls":                          s.listPulls,
		"POST /pulls":                         s.openPull,
		"GET /pulls/{pull_number}":            s.withItem(s.fullPullDoc),
		"PATCH /pulls/{pull_number}":          s.withItem(s.editPull),
		"GET /pulls/{pull_number}/comments":   s.withItem(listComments(onLines)),
		"GET /pulls/{pull_number}/reviews":    s.withItem(listComments(reviews)),
		"GET /commits/{ref}/check-runs":       s.listCheckRuns,
		"GET /commits/{ref}/status":           s.listStatuses,
		"GET /actions/jobs/{job_id}/logs":     redirectToLog,
	} {
		method, path, _ := strings.Cut(route, " ")
		mux.Handle(method+" /api/v3"+repoPath+path, s.handler(method, repoPath+path, handle))
	}
	mux.HandleFunc("GET /logs/{id}", s.serveLog)
	return mux
}

func (s *Server) handler(method, path string, handle func(call) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a request that was cut short is refused as bad JSON
		defer s.lock()()
		w.Header().Set("Content-Type", "application/json")
		failure, fails := s.takeFault(r.Method + " " + r.URL.Path)
		status, doc := notFound()
		switch {
		case fails && failure.status != 0:
			for pair := range slices.Chunk(failure.header, 2) {
				w.Header().Set(pair[0], pair[1])
			}
			status, doc = failure.status, object{"message": http.StatusText(failure.status)}
		case r.PathValue("owner") == "o" && r.PathValue("repo") == "r":
			status, doc = handle(call{r, body, w.Header()})
			answer, _ := json.Marshal(doc)
			s.exchanges = append(s.exchanges, exchange{method, path, r.URL.Query(), body, status, answer})
		}
		if fails && failure.status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(doc) // gh may have been killed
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
	return fault{}, false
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
	if it.Body != "" {
		doc["body"] = it.Body
	}
	return doc
}

func (it *item) issueDoc() object {
	doc := it.sharedDoc("issues")
	doc["comments"] = len(it.comments)
	if it.Head != "" {
		doc["pull_request"] = object{"html_url": it.pullDoc()["html_url"]}
	}
	return doc
}

func (it *item) pullDoc() object {
	doc := it.sharedDoc("pull")
	doc["draft"], doc["head"] = it.Draft, object{"sha": it.headCommit, "label": it.Head}
	doc["merged_at"], doc["merge_commit_sha"] = nil, nil
	if it.mergeCommit != "" {
		doc["merged_at"], doc["merge_commit_sha"] = doc["updated_at"], it.mergeCommit
	}
	return doc
}

func (s *Server) fullPullDoc(_ call, it *item) any {
	doc := it.pullDoc()
	doc["mergeable"] = nil
	if !it.closed {
		doc["mergeable"] = s.isMergeable(it)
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

func (s *Server) listPulls(c call) (int, any) {
	var found []*item
	for _, it := range slices.Backward(s.items) {
		if head := c.FormValue("head"); it.Head != "" && it.isListedBy(c) && (head == "" || head == it.Head) {
			s.refresh(it)
			found = append(found, it)
		}
	}
	if c.FormValue("sort") == "updated" {
		slices.SortStableFunc(found, func(a, b *item) int { return b.updated.Compare(a.updated) })
	}
	var docs []object
	for _, it := range found {
		docs = append(docs, it.pullDoc())
	}
	return http.StatusOK, c.page(docs)
}

func (s *Server) openPull(c call) (int, any) {
	it := &item{author: Writer}
	if err := json.Unmarshal(c.body, &it.Pull); err != nil {
		return invalid(err.Error())
	}
	if slices.ContainsFunc(s.items, func(other *item) bool { return other.Head == it.Head && !other.closed }) {
		return invalid("A pull request already exists for " + it.Head + ".")
	}
	s.refresh(it)
	if _, err := s.Bare.Try("rev-parse", "--verify", "refs/heads/"+it.Base); err != nil || it.headCommit == "" {
		return invalid("The head or the base does not exist.")
	}
	s.add(it)
	return http.StatusCreated, s.fullPullDoc(c, it)
}

func (s *Server) editPull(c call, it *item) any {
	if err := json.Unmarshal(c.body, &it.Pull); err == nil {
		it.updated = time.Now()
	}
	return s.fullPullDoc(c, it)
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

// latestJobs lists the newest job of each name on a commit.
func (s *Server) latestJobs(commit string, statuses bool) (jobs []job) {
	seen := map[string]bool{}
	for _, j := range slices.Backward(s.jobs) {
		if j.commit == commit && j.isStatus == statuses && !seen[j.name] {
			seen[j.name] = true
			jobs = append(jobs, j)
		}
	}
	return jobs
}

func (s *Server) listCheckRuns(c call) (int, any) {
	var docs []object
	for _, j := range s.latestJobs(c.PathValue("ref"), false) {
		doc := object{
			"id": j.id, "name": j.name, "status": "in_progress", "conclusion": nil,
			"app": object{"slug": "github-actions"}, "output": object{"title": nil, "summary": nil},
		}
		if j.conclusion != "" {
			doc["status"], doc["conclusion"] = "completed", j.conclusion
		}
		docs = append(docs, doc)
	}
	return http.StatusOK, object{"total_count": len(docs), "check_runs": c.page(docs)}
}

func (s *Server) listStatuses(c call) (int, any) {
	var docs []object
	for _, j := range s.latestJobs(c.PathValue("ref"), true) {
		docs = append(docs, object{"context": j.name, "state": j.conclusion, "description": j.log})
	}
	return http.StatusOK, object{"total_count": len(docs), "statuses": c.page(docs)}
}

func redirectToLog(c call) (int, any) {
	c.header.Set("Location", "https://"+Host+"/logs/"+c.PathValue("job_id"))
	return http.StatusFound, nil
}

func (s *Server) serveLog(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	i := slices.IndexFunc(s.jobs, func(j job) bool { return strconv.Itoa(j.id) == r.PathValue("id") })
	if i < 0 {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	fmt.Fprint(w, s.jobs[i].log)
}
