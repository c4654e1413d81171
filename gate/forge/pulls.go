package forge

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/wavedeck/wavedeck/internal/secret"
)

// A Forge has the pull requests and the CI of one repository. Its methods may be called from several goroutines.
type Forge interface {
	Members
	CI
	// IsAt reports whether the URL of a git remote names this repository, and not a fork of it.
	IsAt(remoteURL string) bool
	// Propose opens a pull request. It fails if the branch has an open one.
	Propose(ctx context.Context, p Proposal) (Pull, error)
	// Rewrite replaces a pull request's title and description. It leaves alone one that is given as "".
	Rewrite(ctx context.Context, number int, title, body secret.Masked) error
	Pull(ctx context.Context, number int) (Pull, error)
	// PullsFrom lists a branch's pull requests, open or not. The newest is first. It may leave out those that were closed before since.
	PullsFrom(ctx context.Context, head Branch, since time.Time) ([]Pull, error)
	OpenPulls(ctx context.Context) ([]Pull, error)
	// LatestPulls lists the pull requests that changed most recently, as many as one call gives.
	LatestPulls(ctx context.Context) ([]Pull, error)
	// PullLabelEvents lists when a pull request got each label, oldest first.
	PullLabelEvents(ctx context.Context, number int) ([]IssueEvent, error)
	// PushedAt is when the pull request's branch last moved to pull.Head, by the forge's clock. It is never a commit's own
	// date, which its author chooses. It is zero if the forge does not say.
	PushedAt(ctx context.Context, pull Pull) (time.Time, error)
	// Remarks lists all that has been said on a pull request, with each thread in its order. It leaves out a review that
	// is not yet submitted, and the summary of one that approves or was dismissed.
	Remarks(ctx context.Context, number int) ([]Remark, error)
	// ResolvedThreads lists the threads that someone has marked as resolved.
	ResolvedThreads(ctx context.Context, number int) ([]string, error)
	// Reply posts in a thread, or with no thread in the pull request's conversation.
	Reply(ctx context.Context, number int, thread string, body secret.Masked) error
	// DequeuedAt is when a merge queue threw the pull request out. It is zero if none has, or if it is queued again.
	DequeuedAt(ctx context.Context, number int) (time.Time, error)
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

// OpenPullFrom returns a branch's open pull request, or nil.
func OpenPullFrom(ctx context.Context, hub Forge, head Branch) (*Pull, error) {
	pulls, err := hub.PullsFrom(ctx, head, time.Now())
	if i := slices.IndexFunc(pulls, func(p Pull) bool { return p.Open }); i >= 0 {
		return &pulls[i], nil
	}
	return nil, err
}

// Send opens the pull request. If another process has just opened one from the same branch, it returns that one.
func (p Proposal) Send(ctx context.Context, hub Forge) (Pull, error) {
	pull, err := hub.Propose(ctx, p)
	if err != nil && !MayPass(err) {
		if other, _ := OpenPullFrom(ctx, hub, p.Head); other != nil { // the first error says more
			return *other, nil
		}
	}
	return pull, err
}

// A Pull is a pull request.
type Pull struct {
	Number           int
	Sign             string // what the forge writes before Number, unless that is "#"
	URL, Title, Body string
	Head             string // a commit
	Author           string // a login
	From             Branch // the branch that it proposes; its RemoteURL is empty if that repository was deleted
	FromSSH          string // the same repository's URL for ssh
	Draft            bool
	Open, Merged     bool
	MergeCommit      string // once it is merged, the last commit that this added to the base
	Conflicts        bool   // it is known to conflict with its base; a list may not say
	MayConflict      bool   // the forge does not say whether it does, so git must look
	UpdatedAt        time.Time
	ClosedAt         time.Time // when it was closed or merged
	Base             string    // the branch that it is to join
	Labels           []string
}

// Ref is how the forge's pages refer to the pull request, such as "#7".
func (p Pull) Ref() string { return cmp.Or(p.Sign, "#") + strconv.Itoa(p.Number) }

// A Remark is a comment on a pull request, or a review.
type Remark struct {
	Comment
	Thread    string // empty if it cannot be answered in place
	Path      string // empty unless it is on a file
	Line      int    // 0 unless it is on a line
	StartLine int    // 0 unless it is on several lines, which end at Line
	// ByWriter means that its author can write to the repository or, where the forge does not tell that, belongs to it.
	ByWriter bool
	// BotLogins has each name that its author goes by, if that is a bot.
	BotLogins []string
	// RequestsChanges means that it is a review which asks for changes, and its author has not taken that back.
	RequestsChanges bool
}

// IsOutsiders reports whether someone who cannot write to the repository can push to the pull request.
func IsOutsiders(ctx context.Context, hub Forge, pull Pull) (bool, error) {
	if hub.IsAt(pull.From.RemoteURL) {
		return false, nil
	}
	isTrusted, err := TrustsMarksOf(ctx, hub, pull.Author)
	return !isTrusted, err
}

// PullComments lists a pull request's remarks as plain comments.
func PullComments(ctx context.Context, hub Forge, number int) (comments []Comment, err error) {
	remarks, err := hub.Remarks(ctx, number)
	for _, r := range remarks {
		comments = append(comments, r.Comment)
	}
	return comments, err
}
