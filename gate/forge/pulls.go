package forge

import (
	"context"
	"time"

	"github.com/wavedeck/wavedeck/internal/secret"
)

// A Forge has the pull requests and the CI of one repository. Its methods may be called from several goroutines.
type Forge interface {
	Members
	// IsAt reports whether the URL of a git remote names this repository, and not a fork of it.
	IsAt(remoteURL string) bool
	// Propose opens a pull request. If another process has just opened one from the same branch, it returns that one.
	Propose(ctx context.Context, p Proposal) (Pull, error)
	// SetBody replaces a pull request's description.
	SetBody(ctx context.Context, number int, body secret.Masked) error
	Pull(ctx context.Context, number int) (Pull, error)
	// PullsFrom lists a branch's pull requests, open or not. The newest is first.
	PullsFrom(ctx context.Context, head Branch) ([]Pull, error)
	OpenPulls(ctx context.Context) ([]Pull, error)
	// LatestPulls lists the pull requests that changed most recently, as many as one call gives.
	LatestPulls(ctx context.Context) ([]Pull, error)
	// PullComments lists all that people have said on a pull request. It leaves out a review that is not yet
	// submitted, and the summary of one that approves or was dismissed.
	PullComments(ctx context.Context, number int) ([]Comment, error)
	// Jobs lists the latest result of each job of CI on a commit.
	Jobs(ctx context.Context, commit string) ([]Job, error)
	// JobLog returns the log with a job's LogID. It is empty if the log has expired or the login may not read it.
	JobLog(ctx context.Context, id string) (string, error)
	// Quota is what the forge's latest reply said of the login's calls.
	Quota() Quota
}

// A Quota says how many calls a login may make until Reset. It is zero if no limit is known.
type Quota struct {
	Limit, Left int
	Reset       time.Time
}

// IsLow reports whether the calls that are left should be kept for what cannot wait, and for the user's other tools.
func (q Quota) IsLow() bool { return q.Left < q.Limit/5 && time.Now().Before(q.Reset) }

// A Branch is a branch on a git remote, which may be a fork.
type Branch struct{ RemoteURL, Name string }

// A Proposal describes a pull request to open.
type Proposal struct {
	Title, Body secret.Masked
	Head        Branch
	Base        string
	Draft       bool
}

// A Pull is a pull request.
type Pull struct {
	Number       int
	URL, Body    string
	Head         string // a commit
	Author       string // a login
	From         Branch // the branch that it proposes; its RemoteURL is empty if that repository was deleted
	FromSSH      string // the same repository's URL for ssh
	Draft        bool
	Open, Merged bool
	MergeCommit  string // once it is merged, the last commit that this added to the base
	Conflicts    bool   // it is known to conflict with its base; a list may not say
	UpdatedAt    time.Time
}

// A Job is one result of CI on a commit.
type Job struct {
	Name    string
	Pending bool
	Failed  bool
	NotRun  bool   // it was cancelled, or waits for a person's approval
	Summary string // what the job says of itself
	LogID   string // empty if the forge does not have its log
}
