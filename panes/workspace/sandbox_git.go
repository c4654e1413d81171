package workspace

import (
	"context"
	"log"
	"strings"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/worktree"
)

// gitSyncEvery is how often a host looks for a commit in its sandbox, and for a new tip of the base. It polls because
// each watcher would take one of the user's few inotify instances.
const gitSyncEvery = 500 * time.Millisecond

// A GitSync keeps a sandbox's git in step with the repository. A nil one does nothing. Nothing depends on it for
// safety: whatever takes a snapshot brings the commits out itself.
type GitSync struct {
	repo   *worktree.Repo
	worker *ledger.Worker
	base   string // a full ref name, or "" if the base cannot move

	mu                 sync.Mutex
	headMoves, baseTip string // as last seen
}

func (b bubblewrap) SyncGit() (s *GitSync, stop func(), err error) {
	w := b.w
	s = &GitSync{worker: w}
	if s.repo, err = worktree.Reopen(context.Background(), w.Ledger.Checkout); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	if w.Spec.BaseBranch != "" {
		s.base = "refs/heads/" + w.Spec.BaseBranch
	} else if base, _ := s.repo.Resolve(ctx, w.Spec.Base); strings.HasPrefix(base.Ref, "refs/remotes/") {
		s.base = base.Ref
	}
	if len(w.Rounds) == 0 { // nothing has run in the sandbox but setup
		s.headMoves, s.baseTip = s.repo.HeadMoves(w.Worktree()), w.Fork
		s.now()
	} else {
		s.BeforeMessage()
	}
	var polling sync.WaitGroup
	polling.Go(func() {
		for tick := time.Tick(gitSyncEvery); ; {
			select {
			case <-tick:
				s.now()
			case <-ctx.Done():
				return
			}
		}
	})
	return s, func() { cancel(); polling.Wait(); s.now() }, nil
}

// now makes any sync that is due. One that fails is tried again after the next change.
func (s *GitSync) now() {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, path := context.Background(), s.worker.Worktree()
	if moves := s.repo.HeadMoves(path); moves != s.headMoves {
		s.headMoves = moves
		logError(s.repo.SyncPrivateGit(ctx, path))
	}
	if s.base == "" {
		return
	}
	if base, err := s.repo.Resolve(ctx, s.base); err == nil && base.Commit != s.baseTip {
		s.baseTip = base.Commit
		logError(s.repo.ShareRef(ctx, path, s.base, base.Commit))
	}
}

// BeforeMessage makes any sync that is due, and brings in the base's upstream. The text may say to merge either.
func (s *GitSync) BeforeMessage() {
	if s == nil {
		return
	}
	if s.now(); s.worker.Spec.BaseBranch == "" {
		return
	}
	ctx := context.Background()
	upstream, err := s.repo.Resolve(ctx, s.worker.Spec.BaseBranch+"@{upstream}")
	if err == nil && strings.HasPrefix(upstream.Ref, "refs/remotes/") {
		logError(s.repo.ShareRef(ctx, s.worker.Worktree(), upstream.Ref, upstream.Commit))
	}
}

func logError(err error) {
	if err != nil {
		log.Print(err)
	}
}
