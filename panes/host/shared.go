package host

import (
	"context"
	"log"

	"github.com/wavedeck/wavedeck/panes/changes"
	"github.com/wavedeck/wavedeck/worktree"
)

// guardShared is called before the worker can run anything in a turn. It pins the stash and watches the git config,
// which the worker shares with the user.
func (h *host) guardShared() {
	if h.endGuard != nil {
		return
	}
	w := h.dir.Load()
	repo := worktree.Locate(w.Ledger.Checkout)
	var err error
	if repo == nil {
		repo, err = worktree.Open(context.TODO(), w.Ledger.Checkout)
	}
	if err == nil && !w.Sandboxed() {
		h.endGuard = changes.WatchConfig(repo, w, false)
		err = repo.PinStashes(context.TODO(), w.SnapshotRefs())
	}
	if err != nil {
		log.Print(err)
	}
}

// releaseShared is called when a turn has ended. A change from then on is the user's.
func (h *host) releaseShared() {
	if h.endGuard != nil {
		h.endGuard()
		h.endGuard = nil
	}
}
