package land

import (
	"context"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge/github"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

// headLabel names the worker's branch as GitHub does: OWNER:BRANCH.
func headLabel(ctx context.Context, repo *worktree.Repo, hub *github.Client, r *worker.Remote) string {
	owner := hub.Owner
	_, url := repo.RemoteURLs(ctx, r.PushRemote)
	if fork, ok := github.ParseRemote(url); ok {
		owner = fork.Owner
	}
	return owner + ":" + r.Branch
}

// findPull returns the pull request of the worker's branch, or nil. One that is not recorded was opened by hand, or by a
// wavedeck that was killed. A closed one counts only if it has a commit that this worker pushed.
func findPull(ctx context.Context, repo *worktree.Repo, hub *github.Client, w *ledger.Worker) (*github.Pull, error) {
	r := w.Remote
	if w.HasPull(worker.PullOpen) {
		pull, err := hub.Pull(ctx, r.Pull.Number)
		return &pull, err
	}
	if r.LastPush() == nil {
		return nil, nil
	}
	pulls, err := hub.PullsFrom(ctx, headLabel(ctx, repo, hub, r))
	for _, pull := range pulls {
		isRecorded := w.HasPull(worker.PullClosed) && pull.Number == r.Pull.Number
		wasPushed := slices.ContainsFunc(r.Pushes, func(p worker.Push) bool { return p.Commit == pull.Head.Commit })
		if pull.IsOpen() || isRecorded || wasPushed {
			return &pull, nil
		}
	}
	return nil, err
}

func refreshPullState(ctx context.Context, repo *worktree.Repo, hub *github.Client, w *ledger.Worker) (*ledger.Worker, error) {
	pull, err := findPull(ctx, repo, hub, w)
	if err != nil || pull == nil {
		return w, err
	}
	return storePull(ctx, repo, w, *pull, factsOf(w, *pull))
}

func openOrUpdatePull(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, v *worker.Verdict, o Options) error {
	r := w.Remote
	title, err := repo.Subject(ctx, r.Pushes[0].Commit)
	if err != nil {
		return err
	}
	secrets, err := secretsToMask(ctx, repo, w, v, title)
	if err != nil {
		return err
	}
	section := describeWork(w, v, secrets)
	pull, err := findPull(ctx, repo, o.Hub, w) // again, because a person may have edited it during the check
	if err != nil {
		return err
	}
	if pull == nil {
		wanted := github.NewPull{Head: headLabel(ctx, repo, o.Hub, r), Base: r.BaseBranch, Draft: o.Draft}
		body, err := withTemplate(ctx, repo, v.Onto, section)
		if err != nil {
			return err
		}
		wanted.Title, wanted.Body = secrets.Mask(title), secrets.Mask(body)
		opened, err := o.Hub.OpenPull(ctx, wanted)
		if err != nil {
			return err
		}
		crashpoint.Hit("open pull request")
		pull = &opened
	}
	if _, err := storePull(ctx, repo, w, *pull, factsOf(w, *pull)); err != nil {
		return err
	}
	if body := withSection(pull.Body, section); body != pull.Body && pull.IsOpen() {
		_, err = o.Hub.SetBody(ctx, pull.Number, secrets.Mask(body))
	}
	return err
}

// headLag is how long GitHub may go on showing the commit before a push.
const headLag = time.Minute

// factsOf returns the worker's facts about a pull request, with its state and head as they are now.
func factsOf(w *ledger.Worker, pull github.Pull) worker.PullRequest {
	facts := worker.PullRequest{Number: pull.Number}
	if old := w.PullRequest(); old != nil && old.Number == pull.Number {
		facts = *old
	}
	facts.URL, facts.SeenAt = pull.URL, time.Now()
	switch {
	case pull.IsOpen():
		facts.State = worker.PullOpen
	case pull.MergedAt.IsZero():
		facts.State = worker.PullClosed
	default:
		facts.State = worker.PullMerged
	}
	if pull.IsOpen() && isBehindPush(w.Remote, pull.Head.Commit) {
		setHead(&facts, w.Remote.Head)
		return facts
	}
	setHead(&facts, pull.Head.Commit)
	facts.Conflicts = pull.IsOpen() && pull.Mergeable != nil && !*pull.Mergeable
	return facts
}

func isBehindPush(r *worker.Remote, head string) bool {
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
	ctx context.Context, repo *worktree.Repo, w *ledger.Worker, pull github.Pull, facts worker.PullRequest,
) (*ledger.Worker, error) {
	if facts.State == worker.PullMerged {
		if err := recordMerge(ctx, repo, w, pull); err != nil {
			return w, err
		}
	}
	return w.UpdateRemote(ctx, func(r *worker.Remote) {
		r.Pull = &facts
		if facts.State == worker.PullMerged {
			r.PushedBranch = worker.PushedBranch{}
		}
	})
}

func recordMerge(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, pull github.Pull) error {
	r := w.Remote
	if err := fetch(ctx, repo, w.Ledger, r.BaseRemote, r.BaseBranch); err != nil {
		return err
	}
	pushes := r.Pushes
	if r.Pushing != nil && r.Pushing.Commit == pull.Head.Commit {
		pushes = append(slices.Clone(pushes), *r.Pushing)
	}
	for _, p := range slices.Backward(pushes) {
		follows, err := repo.Contains(ctx, p.Commit, pull.Head.Commit)
		if err != nil {
			return err
		}
		if cameTooLate := follows && p.Commit != pull.Head.Commit; !cameTooLate {
			return recordLanding(ctx, w, p, pull.MergeCommit, false)
		}
	}
	return nil
}
