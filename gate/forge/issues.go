package forge

import "context"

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

// An Issue is an issue, without its comments.
type Issue struct {
	ID, URL, Title, Body string
	Author               string // a login; empty if the account was deleted
	Open, HasComments    bool
}
