package disk

import (
	"time"

	"golang.org/x/sys/unix"
)

// SyncAll has every file written to its disk. This system has no call for one file system.
func SyncAll(string) error { return unix.Sync() }

// BootTime returns a time at which none of the running processes had started.
func BootTime() time.Time {
	boot, err := unix.SysctlTimeval("kern.boottime")
	if err != nil {
		return time.Time{}
	}
	return time.Unix(boot.Unix())
}
