package worktree

// Git LFS keeps the content of its files outside git's objects, so no pack carries it.

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/wavedeck/wavedeck/internal/sandbox"
)

// An LFSStore is the folder in which Git LFS keeps a repository's content. Each object is named by its SHA-256.
type LFSStore struct{ dir string }

// LFSStore returns the repository's store, which need not exist.
func (r *Repo) LFSStore(ctx context.Context) LFSStore {
	return LFSStore{relativeTo(r.Common, cmp.Or(r.configValue(ctx, "lfs.storage"), "lfs"))}
}

func isLFSID(id string) bool { return len(id) == 2*sha256.Size && isObjectID(id) }

func (s LFSStore) path(id string) string { return filepath.Join(s.dir, "objects", id[:2], id[2:4], id) }

func (s LFSStore) has(id string) bool { return isLFSID(id) && exists(s.path(id)) }

// Lacking returns those of the objects that the store does not have.
func (s LFSStore) Lacking(ids []string) []string { return slices.DeleteFunc(slices.Clone(ids), s.has) }

func (s LFSStore) present(ids []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !s.has(id) })
}

// WriteArchive writes those of the objects that the store has as a tar archive.
func (s LFSStore) WriteArchive(to io.Writer, ids []string) error {
	archive := tar.NewWriter(to)
	for _, id := range s.present(ids) {
		if err := addToArchive(archive, s.path(id), id); err != nil {
			return err
		}
	}
	return archive.Close()
}

// ReadArchive adds the objects of an archive. Each is kept as soon as it is whole.
func (s LFSStore) ReadArchive(from io.Reader) error {
	return readArchive(from, func(header *tar.Header, content io.Reader) error { return s.add(header.Name, content) })
}

var errDamagedLFS = errors.New("the content of a Git LFS object does not match its name")

func (s LFSStore) add(id string, content io.Reader) error {
	if !isLFSID(id) {
		return fmt.Errorf("%w: %q", errDamagedLFS, id)
	}
	temp := filepath.Join(s.dir, "tmp") // git-lfs clears what a kill leaves here
	if err := errors.Join(os.MkdirAll(temp, 0o777), os.MkdirAll(filepath.Dir(s.path(id)), 0o777)); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(s.path(id), renameio.WithTempDir(temp), renameio.WithPermissions(0o666))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(file, sum), content); err != nil {
		return err
	}
	if fmt.Sprintf("%x", sum.Sum(nil)) != id {
		return fmt.Errorf("%w: %s", errDamagedLFS, id)
	}
	return file.CloseAtomicallyReplace()
}

// bringLFSOut copies the content that git-lfs has stored in a sandbox to the repository's store.
func (p privateGit) bringLFSOut(ctx context.Context) error {
	var names []string
	// A folder that cannot be read has nothing that git-lfs wrote.
	_ = filepath.WalkDir(filepath.Join(p.dir(), "lfs", "objects"), func(path string, _ fs.DirEntry, _ error) error {
		if isLFSID(filepath.Base(path)) {
			names = append(names, strings.TrimPrefix(path, p.dir()+"/"))
		}
		return nil
	})
	if len(names) == 0 {
		return nil
	}
	store := p.repo.LFSStore(ctx)
	for _, name := range names {
		id := filepath.Base(name)
		if store.has(id) {
			continue
		}
		file, err := sandbox.OpenFile(p.dir(), name)
		if err != nil {
			continue // git-lfs did not write it
		}
		err = store.add(id, file)
		_ = file.Close()
		if err != nil && !errors.Is(err, errDamagedLFS) {
			return err
		}
	}
	return nil
}
