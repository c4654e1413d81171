package ledger

import (
	"errors"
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
