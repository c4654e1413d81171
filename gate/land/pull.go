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
	// A message that a new commit takes is about that commit, unless it is the first.
	isForTitle := c.worker.Pushed.LastPush() == nil || c.commit == c.worker.Pushed.Head
	if err := d.pushedBranch.Publish(ctx, stack, intend); err != nil || c.isEmpty() {
		return err
	}
	w := c.worker.Load()
	if w.LoadErr != nil {
		return w.LoadErr
	}
	title := ""
	if isForTitle {
		title = d.chosenTitle(w)
	}
	return d.openOrUpdate(ctx, w, cmp.Or(w.PublishedOn[c.commit], c.verdict), title)
}

// Awaited says what the worker's branch is still needed for, or returns "".
func Awaited(w *ledger.Worker) string {
	if !w.HasPull(worker.PullOpen) || w.State() == worker.Landed {
		return ""
	}
	return fmt.Sprintf(`its pull request %s was open when last seen; "wavedeck sync" looks again`, w.PullRequest().Ref())
}

func headOf(ctx context.Context, repo *worktree.Repo, r *worker.Pushed) forge.Branch {
	_, url := repo.RemoteURLs(ctx, r.PushRemote)
	return forge.Branch{RemoteURL: cmp.Or(url, r.PushRemote), Name: r.Branch}
}

// findPull returns the pull request of the worker's branch, or nil. One that is not recorded was opened by hand, or by a
// wavedeck that was killed. A closed one counts only if it has a commit that this worker pushed.
func findPull(ctx context.Context, repo *worktree.Repo, hub forge.Forge, w *ledger.Worker) (*forge.Pull, error) {
	r := w.Pushed
	if w.HasPull(worker.PullOpen) {
		pull, err := hub.Pull(ctx, r.Pull.Number)
		if err == nil && pull.MayConflict {
			pull.Conflicts, err = conflictsWithBase(ctx, repo, w, pull.Head)
		}
		return &pull, err
	}
	if !r.HasBranch() {
		return nil, nil
	}
	pulls, err := hub.PullsFrom(ctx, headOf(ctx, repo, r), w.CreatedAt)
	for _, pull := range pulls {
		isRecorded := w.HasPull(worker.PullClosed) && pull.Number == r.Pull.Number
		wasPushed := slices.ContainsFunc(r.Pushes, func(p worker.Push) bool { return p.Commit == pull.Head })
		if pull.Open || isRecorded || wasPushed {
			return &pull, nil
		}
	}
	return nil, err
}

// conflictsWithBase reports whether a head of the worker's pull request conflicts with the base as the remote has it now.
func conflictsWithBase(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, head string) (bool, error) {
	has, err := repo.HasCommit(ctx, head)
	if err == nil && !has { // someone else has pushed
		head, err = repo.FetchPushed(ctx, w.Pushed.PushRemote, w.Pushed.Branch)
	}
	if err != nil || head == "" {
		return false, err
	}
	if err := fetch(ctx, repo, w.Ledger, w.Pushed.BaseRemote, w.Pushed.BaseBranch); err != nil {
		return false, err
	}
	if err = tryMerge(ctx, repo, w.BaseRef(), head); worktree.IsConflict(err) {
		return true, nil
	}
	return false, err
}

// tryMerge returns nil if head merges cleanly into base.
func tryMerge(ctx context.Context, repo *worktree.Repo, base, head string) error {
	shared, err := repo.MergeBase(ctx, head, base)
	if err == nil && shared != base {
		_, err = repo.Merge(ctx, base, shared, head)
	}
	return err
}

func refreshPullState(ctx context.Context, repo *worktree.Repo, hub forge.Forge, w *ledger.Worker) (*ledger.Worker, error) {
	pull, err := findPull(ctx, repo, hub, w)
	if err != nil || pull == nil {
		return w, err
	}
	return storePull(ctx, repo, w, *pull, factsOf(w, *pull))
}

// chosenTitle is the first line of the message that was given for the landing, or "".
func (l *landing) chosenTitle(w *ledger.Worker) string {
	title := firstLine(cleanMessage(l.Message))
	if l.Caller != nil {
		return asTitle(ownersTextOf(w).defuse(title)) // a worker chose it
	}
	return title
}

// openOrUpdate gives the pull request the chosen title, or else the worker's.
func (d pullRequest) openOrUpdate(ctx context.Context, w *ledger.Worker, v *worker.Verdict, chosenTitle string) error {
	repo, hub := d.repo, d.Project.Forge
	own, err := describeWork(ctx, repo, w, v, d.Project.Tracker, w.Pushed.Pushes[0].Commit, chosenTitle)
	if err != nil {
		return err
	}
	pull, err := findPull(ctx, repo, hub, w) // again, because a person may have edited it during the check
	if err != nil {
		return err
	}
	if pull == nil {
		opened, err := forge.Proposal{
			Title: cmp.Or(own.chosenTitle, own.title), Body: own.newBody(),
			Head: headOf(ctx, repo, w.Pushed), Base: w.Pushed.BaseBranch, Draft: d.Draft || v.ChangesJudges(),
		}.Send(ctx, hub)
		if err != nil {
			return err
		}
		crashpoint.Hit("open pull request")
		pull = &opened
	}
	facts := factsOf(w, *pull)
	title, body := own.changesTo(*pull, facts.OwnTitle)
	if facts.WasGiven && (!IsOurs(*pull) || !own.isWorkers || pull.Draft) {
		body = "" // it is of work that this worker did not do, and a draft's may warn of that
	}
	if pull.Open && title+body != "" {
		err = hub.Rewrite(ctx, pull.Number, title, body)
	}
	if err == nil {
		facts.Title, facts.OwnTitle = cmp.Or(string(title), pull.Title), string(own.title)
	}
	_, storeErr := storePull(ctx, repo, w, *pull, facts)
	return cmp.Or(storeErr, err)
}

// headLag is how long a forge may go on showing the commit before a push.
const headLag = time.Minute

// factsOf returns the worker's facts about a pull request, with its state and head as they are now.
func factsOf(w *ledger.Worker, pull forge.Pull) worker.PullRequest {
	facts := worker.PullRequest{Number: pull.Number, Sign: pull.Sign, OpenedAt: time.Now()}
	if old := w.PullRequest(); old != nil && old.Number == pull.Number {
		facts = *old
	}
	facts.URL, facts.Title, facts.Draft, facts.SeenAt = pull.URL, pull.Title, pull.Draft, time.Now()
	facts.State, facts.Base = StateOf(pull), cmp.Or(pull.Base, facts.Base)
	if pull.Open && isBehindPush(w.Pushed, pull.Head) {
		setHead(&facts, w.Pushed.Head)
		return facts
	}
	setHead(&facts, pull.Head)
	facts.Conflicts = pull.Open && pull.Conflicts
	return facts
}

// StateOf returns the state of a pull request.
func StateOf(pull forge.Pull) worker.PullState {
	switch {
	case pull.Open:
		return worker.PullOpen
	case pull.Merged:
		return worker.PullMerged
	}
	return worker.PullClosed
}

func isBehindPush(r *worker.Pushed, head string) bool {
	isEarlier := head == r.Taken || slices.ContainsFunc(r.Pushes, func(p worker.Push) bool { return p.Commit == head })
	return head != r.Head && isEarlier && r.LastPush() != nil && time.Since(r.LastPush().At) < headLag
}

// setHead forgets the results of CI, if they are of another commit.
func setHead(facts *worker.PullRequest, head string) {
	if facts.Head != head {
		facts.Head, facts.HeadSince = head, time.Now()
		facts.CI, facts.Conflicts, facts.Dequeued = worker.CI{Checks: worker.ChecksPending}, false, false
	}
}

// storePull stores the facts about a pull request. If it is merged, the work that it held has landed.
func storePull(
	ctx context.Context, repo *worktree.Repo, w *ledger.Worker, pull forge.Pull, facts worker.PullRequest,
) (*ledger.Worker, error) {
	if facts.State == worker.PullMerged && w.CarriedBranch() == nil { // whose work has landed already
		if err := recordMerge(ctx, repo, w, pull); err != nil {
			return w, err
		}
	}
	return w.UpdatePushed(ctx, func(r *worker.Pushed) {
		if r.Pull == nil || outline(*r.Pull) != outline(facts) {
			facts.ChangedAt = time.Now()
		}
		r.Pull = &facts
		if facts.State == worker.PullMerged {
			r.PushedBranch = worker.PushedBranch{}
		}
	})
}

func outline(p worker.PullRequest) string {
	return fmt.Sprintln(p.Number, p.State, p.Head, p.Checks, p.Conflicts, p.Dequeued)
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
