package gitlab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"github.com/wavedeck/wavedeck/internal/apperr"
)

// wholePipeline names the job that stands for a pipeline, where its own jobs do not show how it stands.
const wholePipeline = "pipeline"

type pipelineDoc struct {
	ID                       int64
	Status, Source, Ref, SHA string
	Project                  int64  `json:"project_id"`
	URL                      string `json:"web_url"`
}

func (p pipelineDoc) path() string { return fmt.Sprint(projectPath(p.Project), "/pipelines/", p.ID) }

// A jobDoc is a job, a trigger of another pipeline, or a status that outside CI has reported.
type jobDoc struct {
	ID                        int64
	Name, Status, Description string
	MayFail                   bool         `json:"allow_failure"`
	Reason                    string       `json:"failure_reason"`
	URL                       string       `json:"web_url"`
	OutsideURL                string       `json:"target_url"`
	Downstream                *pipelineDoc `json:"downstream_pipeline"`
}

// stateOf returns no state for what was skipped.
func stateOf(status string) (state forge.JobState, whyStuck string) {
	switch status {
	case "success":
		return forge.Passed, ""
	case "failed":
		return forge.Failed, ""
	case "canceled":
		return forge.Stuck, "was cancelled"
	case "manual":
		return forge.Stuck, "waits for a person to start it"
	case "skipped":
		return "", ""
	}
	return forge.Pending, ""
}

func (c *Client) CheckCIAccess(ctx context.Context) error {
	_, err := c.listPipelines(ctx, "per_page=1")
	if !rest.HasStatus(err, http.StatusForbidden) {
		return nil // any other fault is met again, where it can be waited out
	}
	return apperr.Errorf("glab's login cannot read the pipelines of %s", c.path).WithKind(apperr.Machine).
		WithHint(`give it the role Developer, and its token the scope "api"`)
}

func (c *Client) listPipelines(ctx context.Context, query string) ([]pipelineDoc, error) {
	pipelines, err := rest.Get[[]pipelineDoc](ctx, c, "/pipelines?"+query)
	if rest.HasStatus(err, http.StatusForbidden) && c.project.CIAccess == "disabled" {
		return nil, nil
	}
	return pipelines, err
}

// Jobs reads the newest pipeline of each ref. A scheduled one, or a merge train's, is not about the commit.
func (c *Client) Jobs(ctx context.Context, commit string) (jobs []forge.Job, err error) {
	if commit == "" { // a new merge request has no head at first
		return nil, nil
	}
	pipelines, err := c.listPipelines(ctx, fmt.Sprint("sha=", commit, "&per_page=", rest.PageSize))
	if err != nil {
		return nil, err
	}
	ofPulls, err := c.headPipelines(ctx, commit)
	if err != nil {
		return nil, err
	}
	pipelines = append(pipelines, ofPulls...)
	slices.SortFunc(pipelines, func(a, b pipelineDoc) int { return cmp.Compare(b.ID, a.ID) })
	isSeen := map[string]bool{}
	for _, p := range pipelines {
		key := fmt.Sprintln(strings.TrimSuffix(strings.TrimSuffix(p.Ref, "/head"), "/merge"), p.Source == "external")
		if isSeen[key] || p.Source == "schedule" || regexp.MustCompile(`^refs/merge-requests/\d+/train$`).MatchString(p.Ref) {
			continue
		}
		isSeen[key] = true
		more, err := c.jobsOf(ctx, p, "")
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, more...)
	}
	return jobs, nil
}

// headPipelines finds what a search by commit does not: a pipeline in a fork, and one on the commit merged with its base.
func (c *Client) headPipelines(ctx context.Context, commit string) (pipelines []pipelineDoc, err error) {
	pulls, err := rest.Get[[]pullDoc](ctx, c, "/repository/commits/"+commit+"/merge_requests")
	for _, pull := range pulls {
		if pull.SHA != commit || pull.State == "closed" {
			continue
		}
		doc, err := rest.Get[struct {
			Pipeline pipelineDoc `json:"head_pipeline"`
		}](ctx, c, pullPath(pull.IID))
		if err != nil {
			return nil, err
		}
		p := doc.Pipeline
		isCurrent := p.SHA == commit // after a push, it is the last head's for a while
		if !isCurrent && strings.HasSuffix(p.Ref, "/merge") {
			merge, err := rest.Get[struct {
				Parents []string `json:"parent_ids"`
			}](ctx, c, projectPath(p.Project)+"/repository/commits/"+p.SHA)
			if err != nil {
				return nil, err
			}
			isCurrent = slices.Contains(merge.Parents, commit)
		}
		if isCurrent {
			pipelines = append(pipelines, p)
		}
	}
	if errors.Is(err, forge.ErrNotFound) {
		return nil, nil
	}
	return pipelines, err
}

// jobsOf lists a pipeline's jobs, and those of its children. It does not look into another project's pipeline, whose
// logs may be for fewer eyes.
func (c *Client) jobsOf(ctx context.Context, p pipelineDoc, prefix string) (jobs []forge.Job, err error) {
	own, err := rest.List[jobDoc](ctx, c, p.path()+"/jobs", url.Values{"include_retried": {"true"}})
	if rest.UnlessRefused(err) != nil {
		return nil, err
	}
	triggers, err := rest.List[jobDoc](ctx, c, p.path()+"/bridges", nil)
	if rest.UnlessRefused(err) != nil {
		return nil, err
	}
	statuses, err := rest.List[jobDoc](ctx, c, projectPath(p.Project)+"/repository/commits/"+p.SHA+"/statuses",
		url.Values{"pipeline_id": {fmt.Sprint(p.ID)}})
	if rest.UnlessRefused(err) != nil {
		return nil, err
	}
	runs := map[string]int{}
	for _, doc := range own {
		runs[doc.Name]++
	}
	all := slices.Concat(own, triggers, statuses)
	slices.SortStableFunc(all, func(a, b jobDoc) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.ID, a.ID)) })
	for _, doc := range slices.CompactFunc(all, func(a, b jobDoc) bool { return a.Name == b.Name }) {
		doc.Name = prefix + doc.Name
		if child := doc.Downstream; child != nil && child.Project == p.Project && !doc.MayFail {
			inside, err := c.jobsOf(ctx, *child, doc.Name+": ")
			if err != nil {
				return nil, err
			}
			if jobs = append(jobs, inside...); !havePassed(inside) {
				continue
			}
		}
		if job := p.job(doc, runs[strings.TrimPrefix(doc.Name, prefix)]); job.State != "" {
			jobs = append(jobs, job)
		}
	}
	whole := forge.Job{Name: prefix + wholePipeline, URL: p.URL}
	if whole.State, whole.Summary = stateOf(p.Status); whole.State == forge.Failed {
		whole.State, whole.Summary = forge.Stuck, "could not start" // as when its file is not valid
	}
	if whole.State == forge.Pending || whole.State != "" && havePassed(jobs) {
		jobs = append(jobs, whole)
	}
	return jobs, nil
}

func havePassed(jobs []forge.Job) bool {
	return !slices.ContainsFunc(jobs, func(job forge.Job) bool { return job.State != forge.Passed })
}

// job has no state if the job will not run. It has had no runs if it is a trigger or an outside status.
func (p pipelineDoc) job(doc jobDoc, runs int) forge.Job {
	state, whyStuck := stateOf(doc.Status)
	job := forge.Job{Name: doc.Name, URL: cmp.Or(doc.URL, doc.OutsideURL), State: state, Summary: cmp.Or(whyStuck, doc.Description)}
	if runs > 0 {
		job.ID = fmt.Sprint(projectPath(p.Project), "/jobs/", doc.ID)
	}
	whole, _ := stateOf(p.Status)
	isAboutTheWork := slices.Contains([]string{"", "script_failure", "job_execution_timeout", "unknown_failure"}, doc.Reason)
	switch {
	case doc.Status == "created" && whole != forge.Pending, state == "" && whole != forge.Passed:
		job.State = "" // it is behind one that has not passed
	case state == "", doc.MayFail && state != forge.Pending:
		job.State, job.Summary = forge.Passed, doc.Description
	case state != forge.Failed:
	case whole == forge.Pending:
		job.State = forge.Pending // a pipeline is run again only once, so all its failures must be known by then
	case runs == 1:
		job.Rerun = p.path()
	case !isAboutTheWork:
		job.State, job.Summary = forge.Stuck, "could not run: "+strings.ReplaceAll(doc.Reason, "_", " ")
	}
	return job
}

// RequiredJobs names the pipeline, if the project merges nothing without one. GitLab requires no job by name.
func (c *Client) RequiredJobs(ctx context.Context, _ string) ([]string, error) {
	project, err := rest.Get[projectDoc](ctx, c, "")
	if project.NeedsPipeline && project.CIAccess != "disabled" {
		return []string{wholePipeline}, err
	}
	return nil, err
}

func (c *Client) RunAgain(ctx context.Context, rerun string) (bool, error) {
	_, err := rest.Request(ctx, c, http.MethodPost, rerun+"/retry", nil)
	return err == nil, rest.UnlessFinal(ctx, err)
}
