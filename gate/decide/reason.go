package decide

import (
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// A Reason says why no job begins for a worker. Package describe gives it words and an exit code.
type Reason struct {
	Worker *worker.Facts
	Cause  Cause
	// Passes means that the wait ends with no person's help, so a run stays for it. Until is when, if that is known.
	Passes bool
	Until  time.Time

	Other   *worker.Facts // for OtherWorker, OutsideRun, PastBreak and LandingQueue
	Outcome Outcome       // for NeedsOwner: how a gate on the worker would end
	Next    Step          // for ReviewClosed: what moves the worker on
}

// A Cause is a kind of Reason.
type Cause string

// The causes of a worker that needs nothing now.
const (
	Finished     Cause = "finished"
	JobUnderWay  Cause = "job under way"
	AtWork       Cause = "at work"
	PersonAtPane Cause = "person at the pane"
	Unreachable  Cause = "unreachable"
	Recovering   Cause = "recovering" // from an error of its agent
	AwaitsCI     Cause = "awaits CI"
)

// The causes of a job that is held back.
const (
	OtherWorker  Cause = "other worker" // a predecessor, a rival, its review or the work that it reviews must go first
	OutsideRun   Cause = "outside the run"
	LandingQueue Cause = "landing queue"
	NoSlot       Cause = "no slot"
	MachineFull  Cause = "machine full"
	UsageLimit   Cause = "usage limit"
	OverBudget   Cause = "over budget"
	DiskFull     Cause = "disk full"
	PastBreak    Cause = "past a break"
	JobFailed    Cause = "job failed" // see Worker.Failure
)

// The causes of a worker that needs a person.
const (
	NeedsOwner      Cause = "needs its owner"
	Unconfirmed     Cause = "unconfirmed"
	Stopped         Cause = "stopped" // after it had reported done
	StoppedUnlanded Cause = "stopped before landing"
	DidNotStart     Cause = "did not start"
	Damaged         Cause = "damaged"
	LandingUndone   Cause = "landing undone"
	ReviewClosed    Cause = "review closed"
	PullClosed      Cause = "pull request closed"
	PullStopped     Cause = "pull request not followed"
	PullConflicts   Cause = "pull request conflicts"
	PullIsDraft     Cause = "pull request is a draft" // its work has changed what counts as right
	PullUnapproved  Cause = "pull request has an outsider's new commits"
	PullIsRed       Cause = "pull request is red"
)
