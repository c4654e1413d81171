package gitlabtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Pipeline is a run of CI.
type Pipeline struct {
	Commit, Ref, Source string
	Status              string // if empty, it follows from the jobs
	Project             int    // 2 for the first fork
	Jobs                []Job  // oldest first, with those that were run again

	id int
}

// A Job is a job of a Pipeline.
type Job struct {
	Name, Status, Reason, Log string
	MayFail                   bool
	IsOutside                 bool      // it is a status that outside CI has reported
	Child                     *Pipeline // it is a trigger of this

	id int
}

// AddPipeline adds a pipeline, which is then the newest.
func (s *Server) AddPipeline(p Pipeline) {
	defer s.lock()()
	s.addPipeline(p)
}

func (s *Server) addPipeline(p Pipeline) *Pipeline {
	p.id, p.Project, p.Jobs = s.newID(), cmp.Or(p.Project, 1), slices.Clone(p.Jobs)
	for i, job := range p.Jobs {
		if p.Jobs[i].id = s.newID(); job.Child != nil {
			child := *job.Child
			child.Commit, child.Source = p.Commit, "parent_pipeline"
			p.Jobs[i].Child = s.addPipeline(child)
		}
	}
	s.pipelines = append(s.pipelines, &p)
	return &p
}

// newest leaves out the jobs that were run again.
func (p *Pipeline) newest() (jobs []Job) {
	for i, job := range p.Jobs {
		if !slices.ContainsFunc(p.Jobs[i+1:], func(later Job) bool { return later.Name == job.Name }) {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func (p *Pipeline) doc() object {
	status := p.Status
	for _, worst := range []string{"running", "pending", "failed", "canceled", "manual"} {
		if slices.ContainsFunc(p.newest(), func(job Job) bool { return job.Status == worst && !job.MayFail }) {
			status = cmp.Or(status, worst)
		}
	}
	return object{
		"id": p.id, "project_id": p.Project, "sha": p.Commit, "ref": p.Ref, "source": cmp.Or(p.Source, "push"),
		"status": cmp.Or(status, "success"), "web_url": fmt.Sprint(webURL, "/-/pipelines/", p.id),
	}
}

func (j Job) isOwn() bool { return !j.IsOutside && j.Child == nil }

func (s *Server) ciRoutes() routes {
	const pipeline, commit = project + "/pipelines/{pipeline_id}", project + "/repository/commits/{sha}"
	find := func(c call) *Pipeline {
		return s.pipelines[slices.IndexFunc(s.pipelines, func(p *Pipeline) bool { return p.id == c.number("pipeline_id") && p.Project == c.project })]
	}
	jobs := func(urlField string, isListed func(Job) bool) func(call) any {
		return func(c call) any {
			listed := find(c).newest()
			if c.FormValue("include_retried") == "true" {
				listed = slices.Clone(find(c).Jobs)
			}
			return c.page(docsOf(c, slices.DeleteFunc(listed, func(j Job) bool { return !isListed(j) }), func(j Job) object {
				doc := object{"id": j.id, "name": j.Name, "status": j.Status, "allow_failure": j.MayFail, urlField: fmt.Sprint(webURL, "/-/jobs/", j.id)}
				if j.Child != nil {
					doc["downstream_pipeline"] = j.Child.doc()
				} else if j.Reason != "" && urlField == "web_url" {
					doc["failure_reason"] = j.Reason
				}
				return doc
			}))
		}
	}
	return routes{
		"GET " + pipeline + "/jobs":    jobs("web_url", Job.isOwn),
		"GET " + pipeline + "/bridges": jobs("web_url", func(j Job) bool { return j.Child != nil }),
		"GET " + commit + "/statuses":  jobs("target_url", func(j Job) bool { return j.Child == nil }),
		"GET " + project + "/pipelines": func(c call) any {
			return c.page(docsOf(c, slices.DeleteFunc(slices.Clone(s.pipelines), func(p *Pipeline) bool {
				return !c.allows("sha", p.Commit) || p.Project != c.project || p.Source == "parent_pipeline"
			}), (*Pipeline).doc))
		},
		"POST " + pipeline + "/retry": func(c call) any { // each job fails again at once
			p := find(c)
			for _, job := range p.newest() {
				if job.Status == "failed" && job.isOwn() {
					job.id = s.newID()
					p.Jobs = append(p.Jobs, job)
				}
			}
			return p.doc()
		},
		"GET " + project + "/jobs/{job}/trace": func(c call) any {
			for _, p := range s.pipelines {
				if i := slices.IndexFunc(p.Jobs, func(j Job) bool { return j.id == c.number("job") }); i >= 0 {
					return "Running with gitlab-runner\nsection_start:1:step_script\r\x1b[0K" + p.Jobs[i].Log + "\nsection_end:2:step_script\r\x1b[0K" +
						"section_start:2:cleanup_file_variables\r\x1b[0KCleaning up\nsection_end:3:cleanup_file_variables\r\x1b[0K" +
						"\x1b[31;1mERROR: Job failed: exit code 1\n\x1b[0;m\n"
				}
			}
			return nil
		},
		"GET " + commit: func(c call) any {
			return object{"parent_ids": strings.Fields(s.Bare.Git("log", "-1", "--format=%P", c.PathValue("sha")))}
		},
		"GET " + commit + "/merge_requests": func(c call) any {
			return s.list(c, slices.DeleteFunc(slices.Clone(s.pulls), func(it *item) bool { return s.refreshed(it).head != c.PathValue("sha") }), s.pullDoc)
		},
	}
}
