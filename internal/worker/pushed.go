package worker

import (
	"cmp"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// Pushed holds the facts about a worker whose work goes to a remote. Such a worker is verified against its base's
// upstream. It is apart from the record, because it must be writable while the worker's machine does not answer.
type Pushed struct {
	BaseRemote string `json:"base_remote"`
	BaseBranch string `json:"base_branch"` // on BaseRemote
	PushRemote string `json:"push_remote"`

	PushedBranch
	Pull *PullRequest `json:"pull_request,omitempty"` // the newest
}

// PushedBranch is what is known of the worker's branch on the remote. It starts afresh once that branch is merged.
type PushedBranch struct {
	Branch string `json:"branch,omitempty"`
	// Head is the branch's commit as the worktree last gave or took it, and Files is a commit of the worktree then.
	Head  string `json:"head,omitempty"`
	Files string `json:"files,omitempty"`
	Taken string `json:"taken,omitempty"` // the newest commit of someone else's that the worktree has taken in
	// Approved is set only if an outsider can push to the branch. It is the last head there that a writer approved.
	Approved string `json:"approved,omitempty"`
	// Unresolved lists the files in which that commit conflicted with the worker's edits, until the next push.
	Unresolved []string `json:"unresolved,omitempty"`

	Pushes  []Push `json:"pushes,omitempty"`  // oldest first
	Pushing *Push  `json:"pushing,omitempty"` // the intent to push, not yet known to have happened
}

// A Push says that the branch was at a commit whose tree a verdict had checked.
type Push struct {
	Commit   string    `json:"commit"`
	Snapshot Snapshot  `json:"snapshot"`
	Round    int       `json:"round"`
	Verdict  string    `json:"verdict"` // its key
	At       time.Time `json:"at"`
}

// Base names the base's upstream as git does, such as "origin/main".
func (r *Pushed) Base() string { return r.BaseRemote + "/" + r.BaseBranch }

// LastPush returns the newest push to the branch, or nil.
func (r *Pushed) LastPush() *Push {
	if r == nil || len(r.Pushes) == 0 {
		return nil
	}
	return &r.Pushes[len(r.Pushes)-1]
}

// PullRequest returns the worker's newest pull request, or nil.
func (w *Facts) PullRequest() *PullRequest {
	if w.Pushed == nil {
		return nil
	}
	return w.Pushed.Pull
}

// HasPull reports whether the worker's newest pull request is in the given state.
func (w *Facts) HasPull(state PullState) bool {
	return w.PullRequest() != nil && w.PullRequest().State == state
}

// IsPushed reports whether the worker is accepted, and that very work was pushed.
func (w *Facts) IsPushed() bool {
	push := w.Pushed.LastPush()
	if push != nil && w.State() == Landed {
		return w.FollowsCarriedPull()
	}
	if push == nil || w.State() != Accepted {
		return false
	}
	return push.Round == w.RoundNumber() && push.Snapshot.Tree == w.Current().Accepted.Tree
}

// IsProposed reports whether the worker's work as it stands is in an open pull request.
func (w *Facts) IsProposed() bool { return w.IsPushed() && w.HasPull(PullOpen) }

// IsRed reports whether the work is proposed, and something is known to keep it from being merged.
func (w *Facts) IsRed() bool { return w.IsProposed() && w.RedReason() != "" }

// PullURL is the address of the worker's newest pull request, or "".
func (w *Facts) PullURL() string { return cmp.Or(w.PullRequest(), &PullRequest{}).URL }

// OpenPullBranch is the remote branch of the worker's open pull request, or "".
func (w *Facts) OpenPullBranch() string {
	if !w.HasPull(PullOpen) {
		return ""
	}
	return w.Pushed.Branch
}

// HasEventsWithoutHost reports whether things may have happened to the worker that no host was there to announce.
func (w *Facts) HasEventsWithoutHost() bool { return w.State() == Gone || w.PullRequest() != nil }

// ChangesElsewhere reports whether the facts about the worker go stale unless a forge or another machine is asked.
func (w *Facts) ChangesElsewhere() bool { return w.HasPullToFollow() || w.NeedsLink() }

// PullWasClosed reports whether the worker needs a person because its pull request was closed without being merged.
func (w *Facts) PullWasClosed() bool {
	return w.HasPull(PullClosed) && w.State() == Accepted && w.StoppedAt.IsZero() && !w.Pruned()
}

// HasPullToFollow reports whether the worker has a pull request that may still change.
func (w *Facts) HasPullToFollow() bool {
	return (w.HasPull(PullOpen) || w.HasPull(PullClosed)) && !w.Pruned()
}

// ClosedPullError is the error for a worker whose pull request was closed without being merged.
func (w *Facts) ClosedPullError() error {
	return apperr.Errorf("pull request %s of worker %q was closed without being merged", w.PullRequest().Ref(), w.Name).
		WithKind(apperr.NeedsPerson).WithHint(`reopen it, or give the work up with "wavedeck prune %s --discard --apply"`, w.Name)
}

// IsPublished reports whether the worker's work as it stands has landed, or has been pushed.
func (w *Facts) IsPublished() bool { return w.State() == Landed || w.IsPushed() }

// hasBranchOut reports whether some of the worker's work is, or may be, on a remote, and has not been given up.
func (w *Facts) hasBranchOut() bool {
	mayBePushed := w.Pushed.LastPush() != nil || w.Pushed != nil && w.Pushed.Pushing != nil
	return w.HasPull(PullOpen) || mayBePushed && !w.HasPull(PullClosed) && !w.Pruned()
}

// BaseRef is the full name of the branch that the worker's work is to join. It is "" if the base is no such branch.
func (w *Facts) BaseRef() string {
	switch {
	case w.Pushed != nil:
		return "refs/remotes/" + w.Pushed.Base()
	case w.Spec.BaseBranch != "":
		return "refs/heads/" + w.Spec.BaseBranch
	}
	return ""
}

// BaseName names the worker's base for a person, such as "main" or "origin/main".
func (w *Facts) BaseName() string {
	return strings.TrimPrefix(strings.TrimPrefix(cmp.Or(w.BaseRef(), w.Spec.Base), "refs/heads/"), "refs/remotes/")
}

// NeedsPerson reports whether the worker is stuck until a person acts.
func (w *Facts) NeedsPerson() bool {
	return w.State() == Blocked || w.State() == Stalled || w.PullWasClosed()
}

// ConflictKey is the key under which a worker is told that the pull request's head conflicts with its base.
func (w *Facts) ConflictKey() string { return "conflict-" + w.PullRequest().Head }

// TakenKey is the key under which a worker is told of a conflict with the commit that someone else pushed.
func (r *Pushed) TakenKey() string { return "taken-" + r.Taken }

// MayGoAsDraft reports whether a pull request can show a person that the work has changed what counts as right. One that
// is ready for review could be merged without that.
func (w *Facts) MayGoAsDraft() bool {
	return !w.Spec.Review && w.CarriedBranch() == nil && (!w.HasPull(PullOpen) || w.PullRequest().Draft)
}

// IsDraftToJudge reports whether the work went to a draft because it has changed what counts as right, and is one still.
func (w *Facts) IsDraftToJudge() bool {
	round := w.Current()
	return w.HasPull(PullOpen) && w.PullRequest().Draft && round != nil && round.Accepted != nil && round.Accepted.AsDraft
}
