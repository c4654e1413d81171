package decide

import "time"

// A Policy says which steps are taken unasked, and within what limits.
type Policy struct {
	Only          []Action // if not empty, no other job is begun
	Goal          Goal
	Jobs          int   // the most workers at work at once; 0 for no limit
	TokenBudget   int64 // 0 for none
	Batch         bool  // check and land the workers that are ready together
	Prune         bool  // remove each worker that has landed and, with Watch, each that was given up
	Draft         bool  // open pull requests as drafts
	Watch         bool  // the run does not end by itself
	Unattended    bool  // recover from what would otherwise need a person
	FollowsIssues bool  // give workers what is said on their issues

	Backoff time.Duration // the first wait after an error of an agent's provider
	Stall   time.Duration // how long a stalled worker keeps its slot
	Poll    time.Duration // of pull requests

	Yes       bool         // a person has agreed to start any needs-human work
	Confirmed map[int]bool // or that of these workers
	BreakAt   int          // the worker whose session-break ends the run, or 0
	Began     time.Time    // what failed before this is tried afresh
}

// A Goal says how far work that has passed is taken.
type Goal int

// The goals.
const (
	ToAccept Goal = iota
	ToLand
	ToPullRequest
)

// IsPatient reports whether the run keeps trying what has failed.
func (p Policy) IsPatient() bool { return p.Unattended || p.Watch }
