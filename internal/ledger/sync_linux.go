package ledger

import (
	"os"

	"golang.org/x/sys/unix"
)

// orderWrites makes the file's content reach the disk before anything that is written later.
func orderWrites(f *os.File) error { return f.Sync() }

// orderAllWrites is orderWrites for every file of f's file system. A failure may be about any of them, and only f's counts.
func orderAllWrites(f *os.File) error {
	if unix.Syncfs(int(f.Fd())) != nil {
		return orderWrites(f)
	}
	return nil
}
