package ledger

import (
	"errors"
	"io/fs"
	"os"
)

// SaveComment keeps a comment on the worker's diff that a person has not sent yet, or removes it if data is nil.
func (d WorkerDir) SaveComment(name string, data []byte) error {
	if data == nil {
		return os.RemoveAll(d.Path("comments", name))
	}
	if err := os.MkdirAll(d.Path("comments"), 0o700); err != nil {
		return err
	}
	return replaceFile(d.Path("comments", name), data)
}

// Comments returns what SaveComment has kept, by name.
func (d WorkerDir) Comments() (map[string][]byte, error) {
	names, err := readNames(d.Path("comments"))
	comments := map[string][]byte{}
	for _, name := range names {
		if name[0] == '.' {
			continue // it is being written
		}
		data, readErr := os.ReadFile(d.Path("comments", name))
		if readErr == nil {
			comments[name] = data
		} else if !errors.Is(readErr, fs.ErrNotExist) {
			err = errors.Join(err, readErr)
		}
	}
	return comments, err
}
