package forge

import (
	"context"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// CI has the results of a repository's continuous integration.
type CI interface {
	// CheckCIAccess returns an error if the login is known not to see the results.
	CheckCIAccess(ctx context.Context) error
	// Jobs lists the newest run of each job on a commit. A set of jobs that has not begun counts as one job.
	Jobs(ctx context.Context, commit string) ([]Job, error)
	// RequiredJobs names the jobs that must pass before a pull request can be merged into a branch. A name may be a glob.
	RequiredJobs(ctx context.Context, branch string) ([]string, error)
	// JobOutput returns the output of each step of a job that failed, and then its annotations. It leaves out what has
	// expired, and what the login may not read.
	JobOutput(ctx context.Context, job Job) ([]string, error)
	// RunAgain runs the failed jobs that have this Rerun again. It reports false if the forge refuses.
	RunAgain(ctx context.Context, rerun string) (bool, error)
}

// A Job is one result of CI on a commit.
type Job struct {
	Name    string
	URL     string // of its page, if it has one
	State   JobState
	Summary string // what the job says of itself, or why it is Stuck
	ID      string // for JobOutput; empty if the forge has none of its output
	Rerun   string // for RunAgain; empty if it cannot be run again, or has been
}

// IsNamed reports whether the job has a name, or matches it as a glob in which a slash is like any other character.
func (j Job) IsNamed(name string) bool {
	flat := strings.NewReplacer("/", "\x00").Replace
	matches, _ := doublestar.Match(flat(name), flat(j.Name)) // a name need not be a valid glob
	return matches || j.Name == name
}

// A JobState says how a job stands.
type JobState string

const (
	Passed  JobState = "passed"
	Pending JobState = "pending"
	Failed  JobState = "failed"
	Stuck   JobState = "stuck" // it could not start, was cancelled, or waits for a person's approval
)
