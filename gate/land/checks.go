package land

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// How many polls a commit may be without a result, while no job is running.
const (
	pollsWithoutCI   = 4  // any result; it then counts as having no CI
	pollsWithoutAJob = 20 // that of a job which must pass; it then needs a person
)

// readCI sets the facts about the jobs on the pull request's head. It returns those jobs.
func (s Syncer) readCI(ctx context.Context, w *ledger.Worker, p *worker.PullRequest) ([]forge.Job, error) {
	jobs, err := s.Forge.Jobs(ctx, p.Head)
	if err != nil {
		return nil, err
	}
	var required []string
	if p.State == worker.PullOpen && len(inState(jobs, forge.Pending, forge.Failed)) == 0 {
		if required, err = s.Forge.RequiredJobs(ctx, cmp.Or(p.Base, w.Pushed.BaseBranch)); err != nil {
			return nil, err
		}
	}
	sumUp(p, jobs, required, s.Poll)
	if p.State == worker.PullOpen && len(p.Failed) > 0 {
		err = s.compareWithBase(ctx, w, p)
	}
	return jobs, err
}

// inState names the jobs that are in one of the states.
func inState(jobs []forge.Job, states ...forge.JobState) (names []string) {
	for _, job := range jobs {
		if slices.Contains(states, job.State) {
			names = append(names, job.Name)
		}
	}
	return names
}

func sumUp(p *worker.PullRequest, jobs []forge.Job, required []string, poll time.Duration) {
	passed, isRunning := inState(jobs, forge.Passed), len(inState(jobs, forge.Pending)) > 0
	p.HaveFailed = slices.DeleteFunc(slices.Concat(p.HaveFailed), func(name string) bool { return slices.Contains(passed, name) })
	p.HaveFailed = sortedSet(p.HaveFailed, inState(jobs, forge.Failed))
	missing := slices.DeleteFunc(sortedSet(required, p.HaveFailed), func(name string) bool {
		return slices.ContainsFunc(jobs, func(job forge.Job) bool { return job.IsNamed(name) })
	})
	if p.WasRed && len(jobs)+len(missing) == 0 {
		missing = []string{"CI"}
	}
	p.Running, p.Failed, p.Stuck, p.BaseMended = isRunning, nil, nil, false
	for _, job := range jobs {
		switch job.State {
		case forge.Failed:
			p.Failed = append(p.Failed, worker.FailedJob{Name: job.Name, URL: job.URL, Rerun: job.Rerun})
		case forge.Stuck:
			p.Stuck = append(p.Stuck, worker.StuckJob{Name: job.Name, URL: job.URL, Why: job.Summary})
		}
	}
	patience := pollsWithoutCI * poll
	if len(missing) > 0 {
		patience = pollsWithoutAJob * poll
	}
	if isRunning || p.Conflicts || len(jobs) > 0 && len(missing) == 0 {
		p.IdleSince, p.Overdue = time.Time{}, false
	} else {
		p.IdleSince = cmp.Or(p.IdleSince, p.SeenAt)
		p.Overdue = p.Overdue || p.SeenAt.Sub(p.IdleSince) >= patience
	}
	if p.Overdue {
		for _, name := range missing {
			p.Stuck = append(p.Stuck, worker.StuckJob{Name: name, Why: "has no result"})
		}
	}
	switch {
	case len(p.Failed) > 0, len(p.Stuck) > 0 && !isRunning:
		p.Checks, p.WasRed = worker.ChecksFail, true
	case isRunning || len(missing) > 0:
		p.Checks = worker.ChecksPending
	case len(jobs) == 0:
		p.Checks = worker.ChecksNone
	default:
		p.Checks, p.WasRed = worker.ChecksPass, false
	}
}

func sortedSet(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// compareWithBase finds the failed jobs that also fail on the newest commit of the base that the head has.
func (s Syncer) compareWithBase(ctx context.Context, w *ledger.Worker, p *worker.PullRequest) error {
	const patience = time.Hour // for the base's own result
	if w.Pushed.Head == "" || w.CarriedBranch() != nil {
		return nil
	}
	shared, err := s.Repo.MergeBase(ctx, w.Pushed.Head, w.BaseRef())
	if err != nil {
		return err
	}
	jobs, err := s.Forge.Jobs(ctx, shared)
	if err != nil {
		return err
	}
	isUndecided := func(job worker.FailedJob) bool {
		return slices.Contains(inState(jobs, forge.Pending), job.Name) && time.Since(p.HeadSince) < patience
	}
	p.Running = p.Running || slices.ContainsFunc(p.Failed, isUndecided)
	p.Failed = slices.DeleteFunc(p.Failed, isUndecided)
	var onBase []string
	for i, job := range p.Failed {
		if p.Failed[i].OnBase = slices.Contains(inState(jobs, forge.Failed), job.Name); p.Failed[i].OnBase {
			onBase = append(onBase, job.Name)
		}
	}
	if len(p.Failed) == 0 {
		p.Checks = worker.ChecksPending
	}
	if len(onBase) == 0 {
		return nil
	}
	if err := FetchBase(ctx, s.Repo, w); err != nil {
		return err
	}
	tip, err := s.Repo.Resolve(ctx, w.BaseRef())
	if err != nil || tip.Commit == shared {
		return err
	}
	jobs, err = s.Forge.Jobs(ctx, tip.Commit)
	p.BaseMended = slices.ContainsFunc(inState(jobs, forge.Passed), func(name string) bool { return slices.Contains(onBase, name) })
	return err
}

// RerunCI asks the forge, once, to run each failed job again. One that it refuses stays failed.
func (s Syncer) RerunCI(ctx context.Context, w *ledger.Worker) error {
	return editOpenPull(ctx, w, func(_ *ledger.Worker, p *worker.PullRequest) error {
		for _, rerun := range p.Reruns() {
			began, err := s.Forge.RunAgain(ctx, rerun)
			if err != nil {
				return err
			}
			p.Reran, p.Running = append(p.Reran, rerun), p.Running || began
			p.Failed = slices.DeleteFunc(p.Failed, func(job worker.FailedJob) bool { return began && job.Rerun == rerun })
			if len(p.Failed) == 0 {
				p.Checks = worker.ChecksPending
			}
		}
		return nil
	})
}
