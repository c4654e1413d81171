package ledger

import (
	"os"

	"golang.org/x/sys/unix"
)

// orderWrites makes the file's content reach the disk before anything that is written later. A barrier does that
// without the full flush of os.File.Sync, which is slow on Apple's disks. Some file systems have no barrier.
func orderWrites(f *os.File) error {
	if _, err := unix.FcntlInt(f.Fd(), unix.F_BARRIERFSYNC, 0); err != nil {
		return f.Sync()
	}
	return nil
}

// orderAllWrites is orderWrites for every file. A failure may be about any of them, and only f's counts.
func orderAllWrites(f *os.File) error {
	_ = unix.Sync()
	return orderWrites(f)
}
