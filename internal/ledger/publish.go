package ledger

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
)

// publish makes data appear at path whole. Once it returns, the data survives a power cut.
func publish(path string, data []byte) error {
	if err := replaceFile(path, data); err != nil {
		return err
	}
	return syncPath(filepath.Dir(path))
}

// replaceFile makes data appear at path whole. After a power cut, the file has either this content or the one before.
func replaceFile(path string, data []byte) error { return replaceAfter(orderWrites, path, data) }

// replaceAfter is replaceFile, with the function that syncs the file before it appears.
func replaceAfter(sync func(*os.File) error, path string, data []byte) error {
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return err
	}
	if _, err = temp.Write(data); err == nil {
		err = sync(temp)
	}
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
		return err
	}
	crashpoint.Hit("publish " + filepath.Base(path))
	return nil
}

func writeAndClose(f *os.File, data []byte) error {
	_, err := f.Write(data)
	if err == nil {
		err = orderWrites(f)
	}
	return errors.Join(err, f.Close())
}

func publishJSON[T any](path string, v T) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return publish(path, append(data, '\n'))
}

// renameJSON makes v appear at path whole, and does not wait for the disk. The caller holds a lock that guards temp.
func renameJSON[T any](temp, path string, v T) error {
	data, err := json.Marshal(v)
	if err == nil {
		err = os.WriteFile(temp, data, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(temp, path)
}

func readJSON[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// readIfExists returns nil, and no error, for a missing file.
func readIfExists[T any](path string) (*T, error) {
	v := new(T)
	err := readJSON(path, v)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return v, err
}

// readOrZero returns the zero value for a file that is missing or damaged.
func readOrZero[T any](path string) (v T) {
	if readJSON(path, &v) != nil {
		return *new(T)
	}
	return v
}

// fill writes files into a folder that nobody reads yet. They need no renames, and wait for the disk together.
func fill(dir string, files map[string][]byte) error {
	var writes errgroup.Group
	for name, data := range files {
		f, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return errors.Join(err, writes.Wait())
		}
		writes.Go(func() error { return writeAndClose(f, data) })
	}
	err := errors.Join(syncPath(dir), writes.Wait())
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

// readNames lists a folder in order. A folder that does not exist is empty.
func readNames(dir string) ([]string, error) {
	// With O_NONBLOCK, Go makes four fewer calls to fcntl.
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
