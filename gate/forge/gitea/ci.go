package gitea

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/rest"
)

// CheckCIAccess has nothing to check: whoever can read the repository can read its statuses.
func (c *Client) CheckCIAccess(context.Context) error { return nil }

// Jobs reads a commit's statuses. Gitea Actions reports its jobs there too.
func (c *Client) Jobs(ctx context.Context, commit string) (jobs []forge.Job, _ error) {
	statuses, err := list(func(page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		return c.api(ctx).ListStatuses(c.owner, c.name, commit, sdk.ListStatusesOption{ListOptions: page})
	})
	actionsPage := regexp.MustCompile(`^(/[\w.~+-]+)+/actions/runs/\d+/jobs/\d+$`)
	slices.SortFunc(statuses, func(a, b *sdk.Status) int { return cmp.Or(cmp.Compare(a.Context, b.Context), cmp.Compare(b.ID, a.ID)) })
	for _, s := range slices.CompactFunc(statuses, func(a, b *sdk.Status) bool { return a.Context == b.Context }) {
		job := forge.Job{Name: s.Context, URL: s.TargetURL, State: forge.Failed, Summary: s.Description}
		if actionsPage.MatchString(job.URL) {
			job.URL, job.ID = c.address.Scheme+"://"+c.address.Host+s.TargetURL, commit+s.TargetURL
		}
		switch {
		case s.State == sdk.StatusSuccess, s.State == sdk.StatusWarning, s.State == "skipped":
			job.State = forge.Passed
		case s.State == sdk.StatusPending:
			job.State = forge.Pending
		case job.ID != "" && s.Description == "Has been cancelled":
			job.State, job.Summary = forge.Stuck, "was cancelled"
		default:
			job.Rerun = job.ID
		}
		jobs = append(jobs, job)
	}
	return jobs, err
}

func (c *Client) RequiredJobs(ctx context.Context, branch string) ([]string, error) {
	doc, err := result(c.api(ctx).GetRepoBranch(c.owner, c.name, branch))
	if err != nil || !doc.EnableStatusCheck {
		return nil, rest.UnlessRefused(err)
	}
	return doc.StatusCheckContexts, nil
}

// actionsJob finds the job that has an ID, which is its commit and then the path of its page. It is nil if the server does not say,
// as Gitea 1.25 does only to the repository's owner.
func (c *Client) actionsJob(ctx context.Context, id string) (*sdk.ActionWorkflowJob, error) {
	commit, page, _ := strings.Cut(id, "/")
	pathOf := func(address string) string {
		u, _ := url.Parse(address)
		return strings.TrimPrefix(orZero(u).Path, "/")
	}
	runs, err := list(func(page sdk.ListOptions) ([]*sdk.ActionWorkflowRun, *sdk.Response, error) {
		doc, response, err := c.api(ctx).ListRepoActionRuns(c.owner, c.name, sdk.ListRepoActionRunsOptions{ListOptions: page, HeadSHA: commit})
		return orZero(doc).WorkflowRuns, response, err
	})
	i := slices.IndexFunc(runs, func(run *sdk.ActionWorkflowRun) bool { return strings.HasPrefix(page, pathOf(run.HTMLURL)+"/jobs/") })
	if i < 0 {
		return nil, rest.UnlessRefused(err)
	}
	jobs, err := list(func(page sdk.ListOptions) ([]*sdk.ActionWorkflowJob, *sdk.Response, error) {
		doc, response, err := c.api(ctx).ListRepoActionRunJobs(c.owner, c.name, runs[i].ID, sdk.ListRepoActionJobsOptions{ListOptions: page})
		return orZero(doc).Jobs, response, err
	})
	for _, job := range jobs {
		if pathOf(job.HTMLURL) == page {
			return job, nil
		}
	}
	return nil, rest.UnlessRefused(err)
}

// JobOutput returns the log of a job of Gitea Actions, up to the end of the last step that failed.
func (c *Client) JobOutput(ctx context.Context, job forge.Job) ([]string, error) {
	_, page, isActions := strings.Cut(job.ID, "/actions/runs/")
	if !isActions {
		return nil, nil
	}
	var data []byte
	found, err := c.actionsJob(ctx, job.ID)
	if found != nil {
		data, err = result(c.api(ctx).GetRepoActionJobLogs(c.owner, c.name, found.ID))
	} else if err == nil { // the link on the job's page, which works in a public repository
		data, err = c.download(ctx, "/"+c.fullName()+"/actions/runs/"+page+"/logs")
	}
	stamp := regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z `)
	if !stamp.Match(data) { // it may be a page for signing in
		return nil, rest.UnlessRefused(err)
	}
	log := strings.ReplaceAll(stamp.ReplaceAllString(ansi.Strip(string(data)), ""), "\r", "")
	return []string{strings.TrimSpace(cmp.Or(regexp.MustCompile(`^(?s:.*)Failure - Main .*`).FindString(log), log))}, err
}

// RunAgain is refused by a Gitea older than 1.26.
func (c *Client) RunAgain(ctx context.Context, rerun string) (bool, error) {
	found, err := c.actionsJob(ctx, rerun)
	if found == nil || found.RunAttempt > 1 {
		return false, err
	}
	_, err = result(c.api(ctx).RerunRepoActionJob(c.owner, c.name, found.RunID, found.ID))
	return err == nil, rest.UnlessFinal(ctx, err)
}
