package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Writers returns the processes that have one of the files open for writing.
func Writers(paths []string) (writers []Process, err error) {
	isWritten := func(link string) bool {
		target, _ := os.Readlink(link)
		info, err := os.Lstat(link) // its mode says how the file was opened
		return err == nil && info.Mode()&0o200 != 0 && slices.ContainsFunc(paths, func(path string) bool {
			return filepath.Base(path) == filepath.Base(target) && sameFile(path, link)
		})
	}
	table, err := list()
	for _, e := range table {
		if links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", e.PID)); slices.ContainsFunc(links, isWritten) {
			writers = append(writers, e.Process)
		}
	}
	return writers, err
}
