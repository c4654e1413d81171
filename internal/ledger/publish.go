package ledger

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
)

// publish makes data appear at path whole, and survive a power cut once it returns.
func publish(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	err := syncPath(dir)
	crashpoint.Hit("publish " + filepath.Base(path))
	return err
}

func publishJSON[T any](path string, v T) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return publish(path, append(data, '\n'))
}

// fill writes files into a folder that nobody reads yet, so they need no renames, and can wait for the disk together.
func fill(dir string, files map[string][]byte) error {
	var syncs errgroup.Group
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	for name := range files {
		syncs.Go(func() error { return syncPath(filepath.Join(dir, name)) })
	}
	err := errors.Join(syncPath(dir), syncs.Wait())
	crashpoint.Hit("fill")
	return err
}

func syncPath(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}

// readNames lists a folder in order. One that does not exist is empty. O_NONBLOCK spares Go four calls to fcntl.
func readNames(dir string) ([]string, error) {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
