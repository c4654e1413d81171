package listing

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// clone copies a file. Only APFS can share its blocks.
func clone(to string, from *os.File, mode fs.FileMode) error {
	if unix.Fclonefileat(int(from.Fd()), unix.AT_FDCWD, to, 0) == nil {
		return nil
	}
	return write(to, from, mode)
}
