package listing

import (
	"io/fs"
	"os"
)

// clone copies a file. Between files, io.Copy calls copy_file_range, which makes a reflink on Btrfs and XFS.
func clone(to string, from *os.File, mode fs.FileMode) error { return write(to, from, mode) }
