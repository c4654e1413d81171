package land

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"

	"github.com/wavedeck/wavedeck/gate/forge"
)

// pullRequest is the Destination that pushes, and then opens the pull request or updates it.
type pullRequest struct{ pushedBranch }

func (d pullRequest) Settle(ctx context.Context, w *ledger.Worker) (*ledger.Worker, error) {
	w, err := d.pushedBranch.Settle(ctx, w)
	if err != nil || w.Pushed == nil {
		return w, err
	}
	return refreshPullState(ctx, d.repo, d.Project.Forge, w)
}

func (d pullRequest) Prepare(ctx context.Context, w *ledger.Worker) (*ledger.Worker, error) {
	if w.HasPull(worker.PullClosed) {
		return nil, w.ClosedPullError()
	}
	return d.pushedBranch.Prepare(ctx, w)
}

func (d pullRequest) Publish(ctx context.Context, stack []*candidate, intend func() error) error {
	c := stack[0]
	if err := d.pushedBranch.Publish(ctx, stack, intend); err != nil || c.isEmpty() {
		return err
	}
	w := c.worker.Load()
	if w.LoadErr != nil {
		return w.LoadErr
	}
	return d.openOrUpdate(ctx, w, cmp.Or(w.PublishedOn[c.commit], c.verdict))
}

// Awaited says what the worker's branch is still needed for, or returns "".
func Awaited(w *ledger.Worker) string {
	if !w.HasPull(worker.PullOpen) || w.State() == worker.Landed {
		return ""
	}
	return fmt.Sprintf(`its pull request #%d was open when last seen; "wavedeck sync" looks again`, w.PullRequest().Number)
}

func headOf(ctx context.Context, repo *worktree.Repo, r *worker.Pushed) forge.Branch {
	_, url := repo.RemoteURLs(ctx, r.PushRemote)
	return forge.Branch{RemoteURL: url, Name: r.Branch}
}

// findPull returns the pull request of the worker's branch, or nil. One that is not recorded was opened by hand, or by a
// wavedeck that was killed. A closed one counts only if it has a commit that this worker pushed.
func findPull(ctx context.Context, repo *worktree.Repo, hub forge.Forge, w *ledger.Worker) (*forge.Pull, error) {
	r := w.Pushed
	if w.HasPull(worker.PullOpen) {
		pull, err := hub.Pull(ctx, r.Pull.Number)
		return &pull, err
	}
	if r.LastPush() == nil {
		return nil, nil
	}
	pulls, err := hub.PullsFrom(ctx, headOf(ctx, repo, r))
	for _, pull := range pulls {
		isRecorded := w.HasPull(worker.PullClosed) && pull.Number == r.Pull.Number
		wasPushed := slices.ContainsFunc(r.Pushes, func(p worker.Push) bool { return p.Commit == pull.Head })
		if pull.Open || isRecorded || wasPushed {
			return &pull, nil
		}
	}
	return nil, err
}

func refreshPullState(ctx context.Context, repo *worktree.Repo, hub forge.Forge, w *ledger.Worker) (*ledger.Worker, error) {
	pull, err := findPull(ctx, repo, hub, w)
	if err != nil || pull == nil {
		return w, err
	}
	return storePull(ctx, repo, w, *pull, factsOf(w, *pull))
}

func (d pullRequest) openOrUpdate(ctx context.Context, w *ledger.Worker, v *worker.Verdict) error {
	repo, hub, r := d.repo, d.Project.Forge, w.Pushed
	title, err := repo.Subject(ctx, r.Pushes[0].Commit)
	if err != nil {
		return err
	}
	secrets, err := secretsToMask(ctx, repo, w, v, title)
	if err != nil {
		return err
	}
	section := describeWork(w, v, secrets, d.Project.Tracker)
	pull, err := findPull(ctx, repo, hub, w) // again, because a person may have edited it during the check
	if err != nil {
		return err
	}
	if pull == nil {
		wanted := forge.Proposal{Head: headOf(ctx, repo, r), Base: r.BaseBranch, Draft: d.Draft || v.ChangesJudges()}
		body, err := withTemplate(ctx, repo, v.Onto, section)
		if err != nil {
			return err
		}
		wanted.Title, wanted.Body = secrets.Mask(title), secrets.Mask(body)
		opened, err := hub.Propose(ctx, wanted)
		if err != nil {
			return err
		}
		crashpoint.Hit("open pull request")
		pull = &opened
	}
	if _, err := storePull(ctx, repo, w, *pull, factsOf(w, *pull)); err != nil {
		return err
	}
	if body := withSection(pull.Body, section); body != pull.Body && pull.Open {
		err = hub.SetBody(ctx, pull.Number, secrets.Mask(body))
	}
	return err
}

// headLag is how long a forge may go on showing the commit before a push.
const headLag = time.Minute

// factsOf returns the worker's facts about a pull request, with its state and head as they are now.
func factsOf(w *ledger.Worker, pull forge.Pull) worker.PullRequest {
	facts := worker.PullRequest{Number: pull.Number}
	if old := w.PullRequest(); old != nil && old.Number == pull.Number {
		facts = *old
	}
	facts.URL, facts.Draft, facts.SeenAt = pull.URL, pull.Draft, time.Now()
	switch {
	case pull.Open:
		facts.State = worker.PullOpen
	case !pull.Merged:
		facts.State = worker.PullClosed
	default:
		facts.State = worker.PullMerged
	}
	if pull.Open && isBehindPush(w.Pushed, pull.Head) {
		setHead(&facts, w.Pushed.Head)
		return facts
	}
	setHead(&facts, pull.Head)
	facts.Conflicts = pull.Open && pull.Conflicts
	return facts
}

func isBehindPush(r *worker.Pushed, head string) bool {
	isEarlier := head == r.Taken || slices.ContainsFunc(r.Pushes, func(p worker.Push) bool { return p.Commit == head })
	return head != r.Head && isEarlier && r.LastPush() != nil && time.Since(r.LastPush().At) < headLag
}

// setHead forgets the results of CI, if they are of another commit.
func setHead(facts *worker.PullRequest, head string) {
	if facts.Head != head {
		facts.Head, facts.HeadSince = head, time.Now()
		facts.Checks, facts.Fixable, facts.Conflicts = worker.ChecksPending, false, false
	}
}

// storePull stores the facts about a pull request. If it is merged, the work that it held has landed.
func storePull(
	ctx context.Context, repo *worktree.Repo, w *ledger.Worker, pull forge.Pull, facts worker.PullRequest,
) (*ledger.Worker, error) {
	if facts.State == worker.PullMerged {
		if err := recordMerge(ctx, repo, w, pull); err != nil {
			return w, err
		}
	}
	return w.UpdatePushed(ctx, func(r *worker.Pushed) {
		r.Pull = &facts
		if facts.State == worker.PullMerged {
			r.PushedBranch = worker.PushedBranch{}
		}
	})
}

func recordMerge(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, pull forge.Pull) error {
	r := w.Pushed
	if err := fetch(ctx, repo, w.Ledger, r.BaseRemote, r.BaseBranch); err != nil {
		return err
	}
	pushes := r.Pushes
	if r.Pushing != nil && r.Pushing.Commit == pull.Head {
		pushes = append(slices.Clone(pushes), *r.Pushing)
	}
	for _, p := range slices.Backward(pushes) {
		follows, err := repo.Contains(ctx, p.Commit, pull.Head)
		if err != nil {
			return err
		}
		if cameTooLate := follows && p.Commit != pull.Head; !cameTooLate {
			return recordLanding(ctx, w, p, pull.MergeCommit, false)
		}
	}
	return nil
}
