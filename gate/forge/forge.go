// Package forge says what wavedeck needs of a site that hosts a repository, and of one that lists its issues. Each such
// site is a package under this one, and package connect chooses among them. None of them knows of workers.
//
// All text that they return was written by other people, and is not escaped. An error has the kind apperr.Retry if
// waiting may help, and apperr.Machine if a login or a tool is missing.
package forge

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/secret"
)

// A Project is where one repository's pull requests and issues are. One client may be both.
type Project struct {
	Forge   Forge
	Tracker Tracker
}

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
	// Calls counts the requests made so far.
	Calls() int
}

// A Tracker has the issues of one repository. Its methods may be called from several goroutines.
type Tracker interface {
	Members
	// IssueID reads what a user may call an issue, such as "#7" or its address. It refuses another project's issue.
	IssueID(name string) (string, error)
	// Issue reads one issue. The error wraps ErrNotFound if there is none.
	Issue(ctx context.Context, id string) (Issue, error)
	// OpenIssues lists the open issues that have a label, oldest first.
	OpenIssues(ctx context.Context, label string) ([]Issue, error)
	// LatestClosedIssues lists the closed issues that changed most recently, as many as one call gives.
	LatestClosedIssues(ctx context.Context) ([]Issue, error)
	// IssueComments lists an issue's comments, oldest first.
	IssueComments(ctx context.Context, id string) ([]Comment, error)
	// Closes returns the line by which a pull request's description closes the issue.
	Closes(id string) string
}

// Members knows whose words a worker may be given.
type Members interface {
	CanWrite(ctx context.Context, login string) (bool, error)
}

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

// An Issue is an issue, without its comments.
type Issue struct {
	ID, URL, Title, Body string
	Author               string // a login; empty if the account was deleted
	Open, HasComments    bool
}

// A Comment is a remark on an issue or a pull request, a review's summary, or a remark on a line of code.
type Comment struct {
	Key    string // unique in the repository
	Author string
	Body   string
	Path   string // empty unless it is on a file
	Line   int    // 0 unless it is on a line
}

// ByWriters returns the comments whose authors can write to the repository, or are among the given logins.
func ByWriters(ctx context.Context, members Members, comments []Comment, alsoBy []string) (kept []Comment, err error) {
	for _, comment := range comments {
		counts := slices.ContainsFunc(alsoBy, func(login string) bool { return login != "" && strings.EqualFold(login, comment.Author) })
		if !counts {
			if counts, err = members.CanWrite(ctx, comment.Author); err != nil {
				return nil, err
			}
		}
		if counts {
			kept = append(kept, comment)
		}
	}
	return kept, nil
}

// ErrNotFound means that the thing asked for does not exist.
var ErrNotFound = errors.New("not found")

// A RateLimit is the error for a call that a site refuses for now.
type RateLimit struct {
	Site  string
	Until time.Time
}

func (l *RateLimit) Error() string {
	return l.Site + "'s rate limit is reached until " + l.Until.Format(time.TimeOnly)
}

// RetryAfter returns how long a site has asked the caller to wait, or 0.
func RetryAfter(err error) time.Duration {
	if limit, isLimited := errors.AsType[*RateLimit](err); isLimited {
		return time.Until(limit.Until)
	}
	return 0
}

// WaitOutLimit makes a call again after a RateLimit, but only if that is short, and only a few times.
func WaitOutLimit[T any](ctx context.Context, call func() (T, error)) (T, error) {
	const maxWait, maxTries = time.Minute, 3
	for try := 1; ; try++ {
		answer, err := call()
		if _, isLimited := errors.AsType[*RateLimit](err); !isLimited || try == maxTries || RetryAfter(err) > maxWait {
			return answer, err
		}
		select {
		case <-time.After(RetryAfter(err)):
		case <-ctx.Done():
			return answer, ctx.Err()
		}
	}
}
