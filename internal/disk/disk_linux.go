package disk

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// SyncAll waits until the disk has every file of the file system that path is on.
func SyncAll(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(f.Fd())))
}

// BootTime returns a time at which none of the running processes had started.
func BootTime() time.Time {
	var up unix.Timespec
	if unix.ClockGettime(unix.CLOCK_BOOTTIME, &up) != nil {
		return time.Time{}
	}
	boot := time.Now().Add(-time.Duration(up.Nano()))
	// The uptime of a virtual machine stands still while its host sleeps.
	if proc, err := os.Stat("/proc"); err == nil && proc.ModTime().Before(boot) {
		return proc.ModTime()
	}
	return boot
}
