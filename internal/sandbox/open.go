package sandbox

import (
	"fmt"
	"os"
	"syscall"
)

// OpenFile opens a file in a folder that a sandbox can write. It refuses a link that leads out of the folder, by which
// the sandbox could have a hidden file read for it. It refuses a pipe, which would never end.
func OpenFile(folder, name string) (*os.File, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, fmt.Errorf("%s is not a regular file", file.Name())
	}
	return file, nil
}
