package ledger

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// IsDiskFull reports whether err comes from a full disk or a used quota.
func IsDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// HasRoom reports whether the disk of dir has so many bytes free, and an inode. One that does not say is taken to have them.
func HasRoom(dir string, bytes uint64) bool {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil {
		return true
	}
	noBlocks := disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < bytes
	noInodes := disk.Files > 0 && disk.Ffree == 0
	return !noBlocks && !noInodes
}

// HasRoomToWork reports whether the disks of the state folder and the repository have more room than the reserve frees.
func (l *Ledger) HasRoomToWork() bool {
	return HasRoom(l.Home, 4*reserveSize) && HasRoom(l.Checkout, 4*reserveSize)
}

// The reserve is a file in the state home that only takes up room. Prune must write a little before it can delete
// anything, so on a full disk it deletes the reserve first.
const reserveSize = 2 << 20

func (l *Ledger) reservePath() string { return filepath.Join(l.Home, "reserve") }

// ReleaseReserve deletes the reserve, if there is one.
func (l *Ledger) ReleaseReserve() { _ = os.Remove(l.reservePath()) }

// RestoreReserve makes the reserve, if it is missing and the disk can spare the room. Wavedeck works without it.
func (l *Ledger) RestoreReserve() {
	if exists(l.reservePath()) || !HasRoom(l.Home, 4*reserveSize) {
		return
	}
	content := make([]byte, reserveSize)
	rand.Read(content) // zeros would take no room on a file system that compresses
	if os.WriteFile(l.reservePath(), content, 0o600) != nil {
		l.ReleaseReserve()
	}
}
