package gitlab_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/gate/forge/gitlab/gitlabtest"
)

type pipeline = gitlabtest.Pipeline

func (w world) jobs(commit string) string {
	var lines []string
	for _, j := range must(w.Jobs(w.Context(), commit)) {
		if j.Rerun != "" {
			j.Summary = "once more"
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprint(j.Name, " ", j.State, " ", j.Summary)))
	}
	return strings.Join(lines, "; ")
}

func TestHowAPipelineStands(t *testing.T) {
	w := newWorld(t)
	passed, failed, noRunner := job{Name: "a", Status: "success"}, job{Name: "a", Status: "failed"}, job{Name: "a", Status: "failed", Reason: "no_matching_runner"}
	of := func(jobs ...job) []pipeline { return []pipeline{{Jobs: jobs}} }
	for i, c := range []struct {
		pipelines []pipeline
		want      string
	}{
		{nil, ""},
		{of(failed, passed), "a passed; pipeline passed"},
		{of(job{Name: "a", Status: "failed", MayFail: true}, job{Name: "b", Status: "manual", MayFail: true}), "a passed; b passed; pipeline passed"},
		{of(failed, job{Name: "b", Status: "skipped"}), "a failed once more"},
		{of(failed, failed), "a failed"},
		{of(noRunner, noRunner), "a stuck could not run: no matching runner"},
		{of(failed, job{Name: "b", Status: "running"}), "a pending; b pending; pipeline pending"},
		{of(job{Name: "a", Status: "manual"}, job{Name: "b", Status: "created"}), "a stuck waits for a person to start it"},
		{of(job{Name: "a", Status: "canceled"}), "a stuck was cancelled"},
		{of(passed, job{Name: "b", Status: "failed", IsOutside: true}), "a passed; b failed"},
		{of(job{Name: "b", Status: "success", Child: &pipeline{Jobs: []job{failed}}}), "b: a failed once more"},
		{of(job{Name: "b", Status: "failed", Child: &pipeline{Project: 2, Jobs: []job{failed}}}), "b failed"},
		{[]pipeline{{Status: "failed"}}, "pipeline stuck could not start"},
		{[]pipeline{{Status: "created"}}, "pipeline pending"},
		{[]pipeline{{Status: "skipped"}}, ""},
		{[]pipeline{{Status: "canceled"}, {}, {Status: "failed", Source: "schedule"}}, "pipeline passed"},
		{[]pipeline{{Ref: "topic", Jobs: []job{failed}}, {Ref: "refs/merge-requests/1/head"}}, "pipeline passed; a failed once more"},
	} {
		for _, p := range c.pipelines {
			p.Commit = fmt.Sprint("c", i)
			w.lab.AddPipeline(p)
		}
		w.equal(w.jobs(fmt.Sprint("c", i)), c.want)
	}
	w.lab.NeedsPipeline = true
	w.equal(must(w.RequiredJobs(t.Context(), "main")), "[pipeline]")
}

func TestAPipelineInAForkOrOnTheMergedResultCounts(t *testing.T) {
	w := newWorld(t)
	w.lab.AddRemote(w.repo, "fork", "me/r")
	head := w.propose("fork", forge.Proposal{Title: "T"}).Head
	w.lab.AddPipeline(pipeline{Commit: head, Ref: "topic", Project: 2, Jobs: []job{{Name: "a", Status: "failed", Log: "$ make\nboom"}}})
	failed := must(w.Jobs(t.Context(), head))[0]
	w.equal(must(w.JobOutput(t.Context(), failed)), "[$ make\nboom\nERROR: Job failed: exit code 1]")
	w.equal(must(w.RunAgain(t.Context(), failed.Rerun)), "true")
	w.equal(w.jobs(head), "a failed")

	merged := w.lab.Bare.Git("commit-tree", "-p", "main", "-p", head, "-m", "Merge", head+"^{tree}")
	w.lab.AddPipeline(pipeline{Commit: merged, Ref: "refs/merge-requests/1/merge"})
	w.equal(w.jobs(head), "pipeline passed")
	w.equal(w.jobs(w.propose("fork", forge.Proposal{Title: "T"}).Head), "")
}
