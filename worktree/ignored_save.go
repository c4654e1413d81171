package worktree

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// SaveFiles puts the named files of the worktree at path in the folder to, and leaves the worktree as it is. It makes
// hard links where it can, which need no room on a full disk. It may be run again after a kill.
func SaveFiles(path string, names []string, to string) error {
	if len(names) == 0 {
		return nil
	}
	root, err := openSaved(to)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		source := filepath.Join(path, name)
		err := replaceSaved(root, name, func(temp string) error {
			if target, err := os.Readlink(source); err == nil {
				return root.Symlink(target, temp)
			}
			if os.Link(source, filepath.Join(to, temp)) == nil {
				return nil
			}
			return copyFile(root, temp, source)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// SendFiles is the half of SaveFiles that runs where the worktree is. It writes a tar archive.
func SendFiles(path string, names []string, to io.Writer) error {
	if len(names) == 0 {
		return nil
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer root.Close()
	archive := tar.NewWriter(to)
	for _, name := range names {
		info, err := root.Lstat(name)
		if err != nil {
			return err
		}
		header := tar.Header{Name: name, Mode: int64(info.Mode().Perm()), Typeflag: tar.TypeReg, Format: tar.FormatGNU}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = root.ReadFile(name)
		} else {
			header.Typeflag = tar.TypeSymlink
			header.Linkname, err = root.Readlink(name)
		}
		if err != nil {
			return err
		}
		header.Size = int64(len(content))
		if err := archive.WriteHeader(&header); err != nil {
			return err
		}
		if _, err := archive.Write(content); err != nil {
			return err
		}
	}
	return archive.Close()
}

// ReceiveFiles saves, in the folder to, the archive that fetch gets from SendFiles. It writes nothing outside that
// folder, and no more than SendFiles may send, whatever the archive says.
func ReceiveFiles(to string, fetch func(io.Writer) error) error {
	from, pipe := io.Pipe()
	fetched := make(chan error)
	go func() {
		err := fetch(pipe)
		pipe.CloseWithError(err)
		fetched <- err
	}()
	err := unpackSaved(to, tar.NewReader(from))
	from.CloseWithError(err)
	if fetchErr := <-fetched; fetchErr != nil {
		return fetchErr
	}
	return err
}

func unpackSaved(to string, archive *tar.Reader) error {
	root, err := openSaved(to)
	if err != nil {
		return err
	}
	defer root.Close()
	room := int64(maxSavedBytes)
	for count := 1; ; count++ {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		room -= header.Size
		if room < 0 || count > maxSavedFiles || !filepath.IsLocal(header.Name) {
			return fmt.Errorf("the other machine has sent too many files, or the wrong one: %q", header.Name)
		}
		err = replaceSaved(root, header.Name, func(temp string) error {
			if header.Typeflag == tar.TypeSymlink {
				return root.Symlink(header.Linkname, temp)
			}
			file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(header.Mode).Perm())
			if err != nil {
				return err
			}
			_, err = io.Copy(file, archive)
			return errors.Join(err, file.Sync(), file.Close()) // the original is about to be deleted
		})
		if err != nil {
			return err
		}
	}
}

// openSaved makes the folder private, because ignored files are where secrets are kept.
func openSaved(folder string) (*os.Root, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(folder)
}

// replaceSaved has write make a file under a temporary name, and gives it its own name once it is whole.
func replaceSaved(root *os.Root, name string, write func(temp string) error) error {
	// Renaming a hard link onto another of the same file leaves both, so the temporary name is removed in any case.
	defer func() { _ = root.Remove(partial) }()
	_ = root.Remove(partial)
	err := root.MkdirAll(filepath.Dir(name), 0o700)
	if err == nil {
		err = write(partial)
	}
	if err == nil {
		err = root.Rename(partial, name)
	}
	if err != nil {
		return fmt.Errorf("saving the ignored file %q: %w", name, err)
	}
	return nil
}

// SavedFiles lists the files and links in a folder that SaveFiles or ReceiveFiles has filled.
func SavedFiles(folder string) (names []string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, path[len(folder)+1:])
		}
		return nil
	})
	return names
}
