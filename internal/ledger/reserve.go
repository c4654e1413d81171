package ledger

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// The reserve is a file in the state home that only takes up room. Prune must write a little before it can delete
// anything, so on a full disk it deletes the reserve first.
const reserveSize = 2 << 20

func (l *Ledger) reservePath() string { return filepath.Join(l.Home, "reserve") }

// ReleaseReserve deletes the reserve, if there is one.
func (l *Ledger) ReleaseReserve() { _ = os.Remove(l.reservePath()) }

// RestoreReserve makes the reserve, if it is missing and the disk can spare the room. Wavedeck works without it.
func (l *Ledger) RestoreReserve() {
	if exists(l.reservePath()) {
		return
	}
	var disk unix.Statfs_t
	if unix.Statfs(l.Home, &disk) != nil || disk.Bavail*uint64(disk.Bsize) < 4*reserveSize {
		return
	}
	content := make([]byte, reserveSize)
	rand.Read(content) // zeros would take no room on a file system that compresses
	if os.WriteFile(l.reservePath(), content, 0o600) != nil {
		l.ReleaseReserve()
	}
}
