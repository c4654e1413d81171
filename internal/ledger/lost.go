package ledger

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// isRemnant reports whether the folder is no worker's. A process that outlives a deleted state folder can make the path
// again, for a file of its own. A worker's folder appears whole, with its record and its first message.
func (d WorkerDir) isRemnant() bool {
	isMissing := func(path string) bool {
		_, err := os.Lstat(path)
		return errors.Is(err, fs.ErrNotExist)
	}
	return isMissing(d.recordPath()) && isMissing(d.messagePath(1))
}

// HasNoWorker reports whether dirs, from WorkerDirs, are those of a ledger that has never had a worker.
func HasNoWorker(dirs []WorkerDir) bool {
	return !slices.ContainsFunc(dirs, func(d WorkerDir) bool { return !d.isRemnant() })
}

// usesFolder, in the git folder, outlives a ledger. Each file is named ID@MACHINE, and has the folder of the ledger with
// that IDOnMachines.
const usesFolder = "wavedeck-machines"

// RecordUse must come before the link starts a worker.
func (k Link) RecordUse() error {
	l := k.Ledger
	folder := filepath.Join(cmp.Or(l.readPath(gitDirFile), l.Dir()), usesFolder)
	return errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, l.StoredIDOnMachines()+"@"+k.Machine), []byte(l.Dir()), 0o600))
}

// EndLostWorkers calls end for each machine that was used by a lost ledger in this one's place, unless that has worked
// before. No command can reach the workers that such a ledger left there.
func (l *Ledger) EndLostWorkers(end func(id, machine string) error) error {
	folder := filepath.Join(l.gitDir, usesFolder)
	uses, _ := readNames(folder) // before the ID is read, since a link may be making that
	own, err := os.ReadFile(l.path("far-id"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var errs []error
	for _, use := range uses {
		id, machine, _ := strings.Cut(use, "@")
		if place, _ := os.ReadFile(filepath.Join(folder, use)); id == string(own) || string(place) != l.Dir() {
			continue
		}
		if err = end(id, machine); err == nil {
			err = os.RemoveAll(filepath.Join(folder, use))
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
