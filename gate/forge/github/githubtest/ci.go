package githubtest

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
)

func (s *Server) ciRoutes() routes {
	return routes{
		"GET /commits/{ref}/check-runs":   s.listCheckRuns,
		"GET /commits/{ref}/status":       s.listStatuses,
		"GET /actions/jobs/{job_id}/logs": redirectToLog,
	}
}

type job struct {
	id                            int
	commit, name, conclusion, log string
	isStatus                      bool
}

// CheckRun adds a job of GitHub Actions to a commit. With no conclusion, the job is still running.
func (s *Server) CheckRun(commit, name, conclusion, log string) {
	defer s.lock()()
	s.jobs = append(s.jobs, job{id: s.newID(), commit: commit, name: name, conclusion: conclusion, log: log})
}

// Status adds the status of some other CI to a commit.
func (s *Server) Status(commit, name, state, description string) {
	defer s.lock()()
	s.jobs = append(s.jobs, job{s.newID(), commit, name, state, description, true})
}

// SetCI makes a job run on each new head of a pull request. The function must not call the Server's methods.
func (s *Server) SetCI(ci func(commit string) (conclusion, log string)) {
	defer s.lock()()
	s.ci = ci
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
