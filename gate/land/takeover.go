package land

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/gate/forge"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/worktree"
)

// TakeOver gives an open pull request to a worker that has not begun. The worker will start from its files, and push to
// its branch. The caller has approved pull.Head, and so it alone is taken from an outsider.
func TakeOver(ctx context.Context, repo *worktree.Repo, hub forge.Forge, w *ledger.Worker, pull forge.Pull) (*ledger.Worker, error) {
	isOutsiders, err := forge.IsOutsiders(ctx, hub, pull)
	if err := cmp.Or(err, repo.CheckBranchName(ctx, pull.From.Name), repo.CheckBranchName(ctx, pull.Base)); err != nil {
		return w, err
	}
	facts := worker.PullRequest{
		Number: pull.Number, Sign: pull.Sign, URL: pull.URL, Title: pull.Title, State: worker.PullOpen, SeenAt: time.Now(), WasGiven: true,
	}
	setHead(&facts, pull.Head)
	to := worker.Pushed{BaseBranch: pull.Base, PushRemote: RemoteFor(ctx, repo, hub, pull), Pull: &facts}
	if to.BaseRemote, _ = RemoteOf(ctx, repo, hub); to.BaseRemote == "" || to.PushRemote == "" {
		return w, fmt.Errorf("no git remote has pull request %s", pull.Ref())
	}
	if to.Branch = pull.From.Name; isOutsiders {
		to.Approved = pull.Head
	}
	return seed(ctx, repo, w, to)
}

// RemoteFor returns the name of the remote that has a pull request's branch, or else its URL.
func RemoteFor(ctx context.Context, repo *worktree.Repo, hub forge.Forge, pull forge.Pull) string {
	switch remote, url := RemoteOf(ctx, repo, hub); {
	case remote != "" && hub.IsAt(pull.From.RemoteURL):
		return remote
	case url != "" && !strings.HasPrefix(url, "http"):
		return cmp.Or(pull.FromSSH, pull.From.RemoteURL) // the user's login is for ssh
	}
	return pull.From.RemoteURL
}

// Reseed has a worker that was given a pull request start from that as it is now.
func Reseed(ctx context.Context, repo *worktree.Repo, w *ledger.Worker) (*ledger.Worker, error) {
	lock, err := w.LockLanding(ctx)
	if err != nil {
		return w, err
	}
	defer lock.Unlock()
	if w = w.Load(); w.LoadErr != nil || w.Fork != "" {
		return w, w.LoadErr
	}
	return seed(ctx, repo, w, *w.Pushed)
}

// seed makes the branch's whole change the worker's own, as it was that of the worker which pushed it.
func seed(ctx context.Context, repo *worktree.Repo, w *ledger.Worker, to worker.Pushed) (*ledger.Worker, error) {
	if err := fetch(ctx, repo, w.Ledger, to.BaseRemote, to.BaseBranch); err != nil {
		return w, err
	}
	head, err := repo.FetchPushed(ctx, to.PushRemote, to.Branch)
	switch {
	case err != nil:
		return w, err
	case head == "":
		return w, fmt.Errorf("the branch of pull request %s was deleted", to.Pull.Ref())
	case to.NeedsApproval(head):
		return w, unapprovedError(w)
	}
	fork, err := repo.MergeBase(ctx, head, "refs/remotes/"+to.Base())
	if err != nil {
		return w, err
	} else if fork == "" {
		return w, apperr.Errorf("this clone has no commit that pull request %s shares with its base", to.Pull.Ref()).
			WithHint(`if it is shallow, run "git fetch --unshallow"`)
	}
	to.Head, to.Taken = head, head
	if to.Files, err = repo.Commit(ctx, head+"^{tree}", "Start from pull request "+to.Pull.Ref(), fork); err != nil {
		return w, err
	}
	for _, commit := range []string{head, to.Files} {
		if _, err := repo.Pin(ctx, w.SnapshotRefs(), commit); err != nil {
			return w, err
		}
	}
	// The seed comes first: a worker that has the pull request and lacks its files would push their removal.
	if _, err := w.Update(ctx, func(e ledger.Edit) error { e.Spec.Seed = to.Files; return nil }); err != nil {
		return w, err
	}
	return w.UpdatePushed(ctx, func(r *worker.Pushed) { *r = to })
}

func unapprovedError(w *ledger.Worker) error {
	return apperr.Errorf("an outsider has pushed to the pull request of worker %q", w.Name).WithKind(apperr.Retry).
		WithHint("nothing is taken from it until that is approved")
}

// checkApproved keeps a run from taking in an outsider's commit. A person who asks for the landing approves it by that.
func (o Options) checkApproved(w *ledger.Worker, head string) error {
	if (o.IsUnasked || o.Caller != nil) && w.Pushed.NeedsApproval(head) {
		return unapprovedError(w)
	}
	return nil
}
