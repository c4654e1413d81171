package github

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/apperr"
)

type checkRunsPage struct {
	Runs []struct {
		ID                       int64
		Name, Status, Conclusion string
		App                      struct{ Slug string }
		Output                   struct{ Title, Summary string }
	} `json:"check_runs"`
}

// The page's own state is "pending" when there are no statuses, so it is not read.
type statusesPage struct {
	Statuses []struct{ Context, State, Description string }
}

func (c *Client) Jobs(ctx context.Context, commit string) (jobs []forge.Job, err error) {
	runs, err := pages[checkRunsPage](ctx, c, "/commits/"+commit+"/check-runs", nil)
	if err != nil {
		return nil, err
	}
	for _, page := range runs {
		for _, run := range page.Runs {
			job := forge.Job{Name: run.Name, Summary: strings.TrimSpace(run.Output.Title + "\n" + run.Output.Summary)}
			job.Pending = run.Status != "completed"
			passed := run.Conclusion == "success" || run.Conclusion == "neutral" || run.Conclusion == "skipped"
			job.Failed = run.Conclusion == "failure" || run.Conclusion == "timed_out"
			job.NotRun = !job.Pending && !passed && !job.Failed
			if run.App.Slug == "github-actions" {
				job.LogID = strconv.FormatInt(run.ID, 10)
			}
			jobs = append(jobs, job)
		}
	}
	statuses, err := pages[statusesPage](ctx, c, "/commits/"+commit+"/status", nil)
	for _, page := range statuses {
		for _, s := range page.Statuses {
			failed := s.State == "failure" || s.State == "error"
			jobs = append(jobs, forge.Job{Name: s.Context, Pending: s.State == "pending", Failed: failed, Summary: s.Description})
		}
	}
	return jobs, err
}

func (c *Client) JobLog(ctx context.Context, id string) (string, error) {
	// A newer gh prints a coloured log only with this flag, and an older one does not have the flag.
	const flag = "--allow-escape-sequences"
	path := "/actions/jobs/" + id + "/logs"
	r, err := c.request(ctx, http.MethodGet, path, nil, flag)
	if err != nil && strings.Contains(err.Error(), "unknown flag: "+flag) {
		r, err = c.request(ctx, http.MethodGet, path, nil)
	}
	if err != nil && apperr.KindOf(err) != apperr.Retry && ctx.Err() == nil {
		return "", nil
	}
	return string(r.body), err
}
