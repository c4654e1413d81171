package ledger

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/async"
)

// ErrLost means that the ledger is no longer the one that this process began with.
var ErrLost = apperr.New(apperr.Machine, "the state folder has been deleted or moved; run this again to carry on without it")

// A LossWatch tells when a file or folder has been deleted or replaced. Whatever is at its path then belongs to other workers.
type LossWatch struct {
	path   string
	mu     sync.Mutex
	opened *os.File // nil until it exists
}

// WatchForLoss watches the ledger, from when that exists.
func (l *Ledger) WatchForLoss() *LossWatch { return watchForLoss(l.path("format")) }

// WatchForLoss watches the worker's folder.
func (r WorkerDir) WatchForLoss() *LossWatch { return watchForLoss(r.Path()) }

func watchForLoss(path string) *LossWatch {
	w := &LossWatch{path: path}
	w.IsLost()
	return w
}

// IsLost is false for what merely cannot be read.
func (w *LossWatch) IsLost() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.opened == nil {
		w.opened, _ = os.Open(w.path)
	}
	opened, err := w.opened.Stat()
	if err != nil {
		return false
	}
	now, err := os.Stat(w.path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(opened, now)
}

// Until returns a context that ends with ErrLost within a period of the loss. Calling stop ends the watch too.
func (w *LossWatch) Until(ctx context.Context, period time.Duration) (_ context.Context, stop func()) {
	ctx, end := context.WithCancelCause(ctx)
	go func() {
		for !w.IsLost() && async.Sleep(ctx, period) == nil {
		}
		end(ErrLost)
	}()
	return ctx, func() {
		end(nil)
		w.mu.Lock()
		defer w.mu.Unlock()
		_ = w.opened.Close() // it was only read, if it was opened
	}
}

// idsFolder, in the git folder, has a file for each IDOnMachines, with the folder of the ledger that last used it.
const idsFolder = "wavedeck-ids"

// EndLostWorkers calls end with the IDOnMachines of each lost ledger that was in this one's place, until that has once
// worked for the link's machine. No command can reach the workers that such a ledger left there.
func (k Link) EndLostWorkers(end func(id string) error) error {
	l := k.Ledger
	own, gitDir := l.StoredIDOnMachines(), l.readPath(gitDirFile)
	if own == "" || gitDir == "" {
		return nil
	}
	folder := filepath.Join(gitDir, idsFolder)
	if err := errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, own), []byte(l.Dir()), 0o600)); err != nil {
		return err
	}
	ids, err := readNames(folder)
	for _, id := range ids {
		place, _ := os.ReadFile(filepath.Join(folder, id))
		ended := l.path("ended-" + id + "-" + k.Machine)
		if id == own || string(place) != l.Dir() || exists(ended) {
			continue
		}
		if err := end(id); err != nil {
			return err
		}
		err = errors.Join(err, os.WriteFile(ended, nil, 0o600))
	}
	return err
}
