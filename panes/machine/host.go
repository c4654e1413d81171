package machine

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/secret"
)

// A NewHost is a host process that does nothing until it gets the host's lock. So it can start while the worktree is made.
type NewHost struct {
	w       *ledger.Worker
	lock    ledger.LockSender
	started func() error // waits
}

// StartHost starts a host on this machine, in the background. The host gets this process's environment, and is outside
// this process's tree. The caller has the host's lock.
func StartHost(w *ledger.Worker) (*NewHost, error) {
	sender, receiver, err := ledger.NewLockSender()
	if err != nil {
		return nil, err
	}
	started := sync.OnceValue(func() error {
		defer receiver.Close()
		bin, err := w.Ledger.Bin()
		if err != nil {
			return err
		}
		return StartDetached(w.Ledger, []string{bin, HostVerb, w.Path()}, w.Path(), w.Path("host.log"), []*os.File{receiver})
	})
	go func() { _ = started() }() // Begin returns the error
	return &NewHost{w, sender, started}, nil
}

// Begin gives the host the lock, which is never free in between. The caller must still unlock it.
func (h *NewHost) Begin(lock *ledger.Lock) error {
	if err := h.started(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(h.w.ScreenLog()), 0o700); err != nil {
		return err
	}
	if _, err := h.w.LearnSecrets(secret.InProcess()); err != nil {
		return err
	}
	err := h.lock.Send(lock)
	if err == nil {
		crashpoint.Hit("spawn")
	}
	return err
}

// Close ends a host that has not begun. So does the death of this process.
func (h *NewHost) Close() {
	_, _ = h.started(), h.lock.Close()
}
