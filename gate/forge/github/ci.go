package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
	"github.com/wavedeck/wavedeck/internal/apperr"
)

// An outcome is how a workflow run or a check run stands, and the page that shows it.
type outcome struct {
	Status, Conclusion string
	URL                string `json:"html_url"`
}

func (o outcome) state() (state forge.JobState, whyStuck string) {
	switch {
	case o.Status == "waiting", o.Status == "action_required", o.Conclusion == "action_required":
		return forge.Stuck, "waits for approval"
	case o.Status != "completed":
		return forge.Pending, ""
	case o.Conclusion == "success", o.Conclusion == "neutral", o.Conclusion == "skipped":
		return forge.Passed, ""
	case o.Conclusion == "failure", o.Conclusion == "timed_out":
		return forge.Failed, ""
	case o.Conclusion == "startup_failure":
		return forge.Stuck, couldNotStart
	}
	return forge.Stuck, "was cancelled"
}

const couldNotStart = "could not start"

type workflowRun struct {
	outcome
	ID          int64
	Name, Event string
	Workflow    int64 `json:"workflow_id"`
	Suite       int64 `json:"check_suite_id"`
	Attempt     int   `json:"run_attempt"`
}

type workflowRunsPage struct {
	Runs []workflowRun `json:"workflow_runs"`
}

type checkRun struct {
	outcome
	ID     int64
	Name   string
	App    struct{ Slug string }
	Suite  struct{ ID int64 } `json:"check_suite"`
	Output struct{ Title, Summary string }
}

type checkRunsPage struct {
	Runs []checkRun `json:"check_runs"`
}

// The page's own state is "pending" when there are no statuses, so it is not read.
type statusesPage struct {
	Statuses []struct {
		Context, State, Description string
		URL                         string `json:"target_url"`
	}
}

func (c *Client) CheckCIAccess(ctx context.Context) error {
	_, err := rest.Get[checkRunsPage](ctx, c, "/commits/HEAD/check-runs?per_page=1")
	if rest.HasStatus(err, http.StatusForbidden) {
		_, err = rest.Get[workflowRunsPage](ctx, c, "/actions/runs?per_page=1")
	}
	if !rest.HasStatus(err, http.StatusForbidden) {
		_, err = rest.Get[statusesPage](ctx, c, "/commits/HEAD/status?per_page=1")
	}
	if !rest.HasStatus(err, http.StatusForbidden) {
		return nil // any other fault is met again, where it can be waited out
	}
	return apperr.Errorf("gh's login cannot read the results of CI in %s", c.FullName()).WithKind(apperr.Machine).
		WithHint(`let its token read "Actions" and "Commit statuses"`)
}

func (c *Client) Jobs(ctx context.Context, commit string) ([]forge.Job, error) {
	// The workflows come first, so that one which is seen to be complete has all its jobs listed.
	listed, workflowsErr := rest.Pages[workflowRunsPage](ctx, c, "/actions/runs", url.Values{"head_sha": {commit}})
	if rest.UnlessRefused(workflowsErr) != nil {
		return nil, workflowsErr
	}
	var workflows []workflowRun
	for _, page := range listed {
		workflows = append(workflows, page.Runs...)
	}
	checks, err := c.checkRuns(ctx, commit)
	if rest.HasStatus(err, http.StatusForbidden) && workflowsErr == nil {
		checks, err = c.workflowJobs(ctx, workflows)
	}
	if err != nil {
		return nil, err
	}
	jobs := newestJobs(workflows, checks)
	statuses, err := rest.Pages[statusesPage](ctx, c, "/commits/"+commit+"/status", nil)
	for _, page := range statuses {
		for _, s := range page.Statuses {
			state := map[string]forge.JobState{"success": forge.Passed, "pending": forge.Pending}[s.State]
			jobs = append(jobs, forge.Job{Name: s.Context, URL: s.URL, State: cmp.Or(state, forge.Failed), Summary: s.Description})
		}
	}
	return jobs, err
}

func (c *Client) checkRuns(ctx context.Context, commit string) (checks []checkRun, err error) {
	listed, err := rest.Pages[checkRunsPage](ctx, c, "/commits/"+commit+"/check-runs", nil)
	for _, page := range listed {
		checks = append(checks, page.Runs...)
	}
	return checks, err
}

// workflowJobs is checkRuns for a fine-grained token, which cannot use the Checks API.
func (c *Client) workflowJobs(ctx context.Context, workflows []workflowRun) (checks []checkRun, err error) {
	type jobsPage struct {
		Jobs []struct {
			outcome
			ID   int64
			Name string
		}
	}
	for _, workflow := range workflows {
		listed, err := rest.Pages[jobsPage](ctx, c, fmt.Sprintf("/actions/runs/%d/jobs", workflow.ID), nil)
		if err != nil {
			return nil, err
		}
		for _, page := range listed {
			for _, job := range page.Jobs {
				check := checkRun{outcome: job.outcome, ID: job.ID, Name: job.Name}
				check.Suite.ID = workflow.Suite
				checks = append(checks, check)
			}
		}
	}
	return checks, nil
}

// newestJobs leaves out each run that a newer one has replaced. A workflow is listed where its jobs do not show how it stands.
func newestJobs(workflows []workflowRun, checks []checkRun) (jobs []forge.Job) {
	slices.SortFunc(workflows, func(a, b workflowRun) int { return cmp.Compare(b.ID, a.ID) })
	slices.SortFunc(checks, func(a, b checkRun) int { return cmp.Compare(b.ID, a.ID) })
	isSeen := map[string]bool{}
	isNewest := func(identity ...any) bool {
		key := fmt.Sprintln(identity...)
		defer func() { isSeen[key] = true }()
		return !isSeen[key]
	}
	for _, workflow := range workflows {
		state, whyStuck := workflow.state()
		isCurrent, isShown := isNewest(workflow.Workflow, workflow.Event, "workflow"), false
		for _, check := range checks {
			if !isCurrent || check.Suite.ID != workflow.Suite || !isNewest(workflow.Suite, check.Name) {
				continue
			}
			job := check.job()
			if job.State == forge.Failed && state == forge.Pending {
				job.State = forge.Pending // GitHub runs no job again until its whole workflow has ended
			} else if job.State == forge.Failed && workflow.Attempt <= 1 {
				job.Rerun = strconv.FormatInt(workflow.ID, 10)
			}
			jobs, isShown = append(jobs, job), isShown || job.State != forge.Passed
		}
		checks = slices.DeleteFunc(checks, func(check checkRun) bool { return check.Suite.ID == workflow.Suite })
		if state == forge.Failed { // with no job to show for it, as when its file is not valid
			state, whyStuck = forge.Stuck, couldNotStart
		}
		if isCurrent && !isShown {
			jobs = append(jobs, forge.Job{Name: "workflow " + workflow.Name, URL: workflow.URL, State: state, Summary: whyStuck})
		}
	}
	for _, check := range checks {
		if isNewest(check.App.Slug, check.Name) {
			jobs = append(jobs, check.job())
		}
	}
	return jobs
}

func (r checkRun) job() forge.Job {
	state, whyStuck := r.state()
	summary := cmp.Or(whyStuck, strings.TrimSpace(r.Output.Title+"\n"+r.Output.Summary))
	return forge.Job{Name: r.Name, URL: r.URL, State: state, Summary: summary, ID: strconv.FormatInt(r.ID, 10)}
}

// RequiredJobs reads both of GitHub's ways to require a check: rulesets, and the branch's protection.
func (c *Client) RequiredJobs(ctx context.Context, branch string) (names []string, err error) {
	type rule struct {
		Parameters struct {
			Checks []struct{ Context string } `json:"required_status_checks"`
		}
	}
	type branchDoc struct {
		Protection struct {
			Checks struct {
				Level    string `json:"enforcement_level"`
				Contexts []string
			} `json:"required_status_checks"`
		}
	}
	rules, err := rest.List[rule](ctx, c, "/rules/branches/"+url.PathEscape(branch), nil)
	if rest.UnlessRefused(err) != nil {
		return nil, err
	}
	for _, rule := range rules {
		for _, check := range rule.Parameters.Checks {
			names = append(names, check.Context)
		}
	}
	doc, err := rest.Get[branchDoc](ctx, c, "/branches/"+url.PathEscape(branch))
	if doc.Protection.Checks.Level != "off" {
		names = append(names, doc.Protection.Checks.Contexts...)
	}
	return names, rest.UnlessRefused(err)
}

func (c *Client) RunAgain(ctx context.Context, rerun string) (bool, error) {
	_, err := rest.Request(ctx, c, http.MethodPost, "/actions/runs/"+rerun+"/rerun-failed-jobs", nil)
	return err == nil, rest.UnlessFinal(ctx, err)
}
