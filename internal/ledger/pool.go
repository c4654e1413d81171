package ledger

import (
	"context"
	"fmt"
	"os"
)

// PoolDir holds the folders and the dependencies that are kept for reuse. It may not exist yet.
func (l *Ledger) PoolDir() string { return l.path("pool") }

// poolLock returns the path of a lock. If its folder cannot be made, the lock cannot be opened.
func (l *Ledger) poolLock(name string) string {
	_ = os.MkdirAll(l.path("pool", "locks"), 0o700)
	return l.path("pool", "locks", name)
}

// TryCheckout takes the lock on a folder in ChecksDir, or returns ErrLocked.
func (l *Ledger) TryCheckout(name string) (*Lock, error) { return tryLock(l.poolLock(name)) }

// LockInstall takes one of the locks for running deps. They are few, so that none need ever be deleted.
func (l *Ledger) LockInstall(ctx context.Context, n uint8) (*Lock, error) {
	return takeLock(ctx, l.poolLock(fmt.Sprint("install-", n)), "an install")
}
