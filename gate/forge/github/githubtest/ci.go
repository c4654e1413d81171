package githubtest

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func (s *Server) ciRoutes() routes {
	return routes{
		"GET /commits/{ref}/check-runs":                 s.listCheckRuns,
		"GET /commits/{ref}/status":                     s.listStatuses,
		"GET /check-runs/{check_run_id}/annotations":    s.listAnnotations,
		"GET /actions/runs":                             s.listWorkflows,
		"GET /actions/runs/{run_id}/jobs":               s.listWorkflowJobs,
		"POST /actions/runs/{run_id}/rerun-failed-jobs": s.rerun,
		"GET /actions/jobs/{job_id}/logs":               redirectToLog,
		"GET /rules/branches/{branch}":                  s.listRules,
		"GET /branches/{branch}":                        s.branchDoc,
	}
}

// A workflow is a run of a workflow. Its id is that of its check suite too.
type workflow struct {
	id, attempt        int
	commit, name       string
	status, conclusion string // if its jobs do not decide them
}

// A job is a check run of a workflow, or a status if it has none.
type job struct {
	id, workflow                  int
	commit, name, conclusion, log string
}

// CheckRun adds to a commit a run of a workflow with one job, both of this name. With no conclusion, it is still running.
// Each line of the log such as "::error file=PATH,line=N::TEXT" makes an annotation.
func (s *Server) CheckRun(commit, name, conclusion, log string) {
	defer s.lock()()
	s.addCheckRun(commit, name, conclusion, log)
}

func (s *Server) addCheckRun(commit, name, conclusion, log string) {
	run := &workflow{id: s.newID(), attempt: 1, commit: commit, name: name}
	s.workflows, s.jobs = append(s.workflows, run), append(s.jobs, job{s.newID(), run.id, commit, name, conclusion, log})
}

// Workflow adds to a commit a run of a workflow that has no jobs, as one that is queued or could not start.
func (s *Server) Workflow(commit, name, status, conclusion string) {
	defer s.lock()()
	s.workflows = append(s.workflows, &workflow{s.newID(), 1, commit, name, status, conclusion})
}

// Status adds the status of some other CI to a commit.
func (s *Server) Status(commit, name, state, description string) {
	defer s.lock()()
	s.jobs = append(s.jobs, job{s.newID(), 0, commit, name, state, description})
}

// SetCI makes a job run on each new head of a pull request, and when a job is run again. The function must not call the
// Server's methods.
func (s *Server) SetCI(ci func(commit string) (conclusion, log string)) {
	defer s.lock()()
	s.ci = ci
}

// Require makes checks required on every branch: the first by the branch's protection, and the others by a ruleset.
func (s *Server) Require(names ...string) {
	defer s.lock()()
	s.required = names
}

// latestJobs lists a commit's statuses or check runs, the newest first. As on GitHub, a check run hides an older one only in
// its own suite.
func (s *Server) latestJobs(commit string, statuses bool) (jobs []job) {
	for _, j := range slices.Backward(s.jobs) {
		isHidden := slices.ContainsFunc(jobs, func(newer job) bool { return newer.name == j.name && newer.workflow == j.workflow })
		if j.commit == commit && (j.workflow == 0) == statuses && !isHidden {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

func (s *Server) jobsOf(run *workflow) []job {
	return slices.DeleteFunc(s.latestJobs(run.commit, false), func(j job) bool { return j.workflow != run.id })
}

func (j job) url() string {
	return fmt.Sprintf("https://%s/o/r/actions/runs/%d/job/%d", Host, j.workflow, j.id)
}

func (j job) doc() object {
	doc := object{"id": j.id, "name": j.name, "html_url": j.url(), "status": "completed", "conclusion": j.conclusion}
	if j.conclusion == "" {
		doc["status"], doc["conclusion"] = "in_progress", nil
	}
	return doc
}

func (s *Server) listCheckRuns(c call) (int, any) {
	var docs []object
	for _, j := range s.latestJobs(c.PathValue("ref"), false) {
		doc := j.doc()
		doc["app"], doc["check_suite"], doc["output"] = object{"slug": "github-actions"}, object{"id": j.workflow}, object{"title": nil, "summary": nil}
		docs = append(docs, doc)
	}
	return http.StatusOK, object{"total_count": len(docs), "check_runs": c.page(docs)}
}

func (s *Server) listStatuses(c call) (int, any) {
	var docs []object
	for _, j := range s.latestJobs(c.PathValue("ref"), true) {
		docs = append(docs, object{"context": j.name, "state": j.conclusion, "description": j.log, "target_url": fmt.Sprint("https://ci.test/", j.id)})
	}
	return http.StatusOK, object{"total_count": len(docs), "statuses": c.page(docs)}
}

func (s *Server) listWorkflows(c call) (int, any) {
	var docs []object
	for _, run := range slices.Backward(s.workflows) {
		if commit := c.FormValue("head_sha"); commit != "" && commit != run.commit {
			continue
		}
		doc := job{conclusion: run.conclusion}.doc()
		if jobs := s.jobsOf(run); len(jobs) > 0 {
			doc = jobs[0].doc()
		} else {
			doc["status"] = run.status
		}
		maps.Copy(doc, object{
			"id": run.id, "name": run.name, "event": "pull_request", "check_suite_id": run.id, "run_attempt": run.attempt,
			"workflow_id": crc32.ChecksumIEEE([]byte(run.name)), "html_url": fmt.Sprintf("https://%s/o/r/actions/runs/%d", Host, run.id),
		})
		docs = append(docs, doc)
	}
	return http.StatusOK, object{"total_count": len(docs), "workflow_runs": c.page(docs)}
}

func (s *Server) workflowOf(c call) *workflow {
	i := slices.IndexFunc(s.workflows, func(run *workflow) bool { return strconv.Itoa(run.id) == c.PathValue("run_id") })
	return s.workflows[i]
}

func (s *Server) listWorkflowJobs(c call) (int, any) {
	var docs []object
	for _, j := range s.jobsOf(s.workflowOf(c)) {
		docs = append(docs, j.doc())
	}
	return http.StatusOK, object{"total_count": len(docs), "jobs": c.page(docs)}
}

// rerun gives each job the same result again, unless SetCI gives another.
func (s *Server) rerun(c call) (int, any) {
	run := s.workflowOf(c)
	run.attempt++
	for _, j := range s.jobsOf(run) {
		if j.id = s.newID(); s.ci != nil {
			j.conclusion, j.log = s.ci(j.commit)
		}
		s.jobs = append(s.jobs, j)
	}
	return http.StatusCreated, object{}
}

func (s *Server) logOf(id string) string {
	i := slices.IndexFunc(s.jobs, func(j job) bool { return strconv.Itoa(j.id) == id })
	return s.jobs[i].log
}

var annotationLine = regexp.MustCompile(`(?m)^::error file=(.+),line=(\d+)::(.*)$`)

func (s *Server) listAnnotations(c call) (int, any) {
	var docs []object
	for _, m := range annotationLine.FindAllStringSubmatch(s.logOf(c.PathValue("check_run_id")), -1) {
		docs = append(docs, object{"path": m[1], "start_line": json.Number(m[2]), "annotation_level": "failure", "title": nil, "message": m[3]})
	}
	return http.StatusOK, c.page(docs)
}

func redirectToLog(c call) (int, any) {
	c.header.Set("Location", "https://"+Host+"/logs/"+c.PathValue("job_id"))
	return http.StatusFound, nil
}

func (s *Server) serveLog(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	w.Header().Set("Content-Type", "text/plain")
	for line := range strings.Lines(annotationLine.ReplaceAllString(s.logOf(r.PathValue("id")), "##[error]$3")) {
		fmt.Fprint(w, "2030-01-01T00:00:00.0000000Z ", line)
	}
}

func (s *Server) listRules(c call) (int, any) {
	var docs []object
	for _, name := range s.required[min(len(s.required), 1):] {
		docs = append(docs, object{"type": "required_status_checks", "parameters": object{"required_status_checks": []object{{"context": name}}}})
	}
	return http.StatusOK, c.page(docs)
}

func (s *Server) branchDoc(c call) (int, any) {
	checks := object{"enforcement_level": "off", "contexts": []string{}}
	if len(s.required) > 0 {
		checks = object{"enforcement_level": "everyone", "contexts": s.required[:1]}
	}
	return http.StatusOK, object{"name": c.PathValue("branch"), "protection": object{"required_status_checks": checks}}
}
