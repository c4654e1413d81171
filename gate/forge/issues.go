package forge

import (
	"context"
	"time"

	"github.com/wavedeck/wavedeck/internal/secret"
)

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
	// IssueEvents lists when an issue got each label and when it was reopened, oldest first, and when its title or body was edited.
	IssueEvents(ctx context.Context, id string) ([]IssueEvent, error)
	// LinkedPulls lists the numbers of this repository's pull requests, open or not, whose descriptions close the issue.
	// It may list others that mention the issue, and one twice.
	LinkedPulls(ctx context.Context, id string) ([]int, error)
	// Upload returns a file that someone has put into an issue or a comment. It is empty if the address is not one of
	// the forge's own.
	Upload(ctx context.Context, address string) ([]byte, error)

	// MayComment reports whether the login can write to the repository. wavedeck posts on no other's issues.
	MayComment(ctx context.Context) (bool, error)
	AddComment(ctx context.Context, id string, body secret.Masked) error
	EditComment(ctx context.Context, id string, old Comment, body secret.Masked) error

	// IsClosedBy reports whether a pull request with this description closes the issue.
	IsClosedBy(id, description string) bool
	// Closes returns the line by which a pull request's description closes the issue.
	Closes(id string) string
}

// An Issue is an issue, without its comments.
type Issue struct {
	ID, URL, Title, Body string
	Author               string // a login; empty if the account was deleted
	Open                 bool
	CommentCount         int
	UpdatedAt            time.Time // by the forge's clock; a comment or a label changes it

	Labels, Assignees []string
	Type              string // such as "Bug", where the forge has types
	ParentID          string // empty unless it is part of a larger issue of this repository
	HasChildren       bool
	OpenBlockers      int
	// IsConfidential means that fewer people may read it than a pull request. It then has no title or body, and gets no worker.
	IsConfidential bool
}

// An IssueEvent is the adding of a label, a reopening, or else an edit of the title or the body.
type IssueEvent struct {
	Label   string
	Reopens bool
	By      string    // a login; empty unless a person is known to have done it
	At      time.Time // zero for an edit of which the forge will not say whether or when it was made
}
