package listing

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// ErrChanged means that a file is no longer as it was listed.
var ErrChanged = errors.New("it has changed since it was listed")

// A Copy is to give the folder To the files that are listed of the folder From.
type Copy struct {
	From, To string
	// Version returns the version that an entry's copy is to have.
	Version func(*Entry) uint64
	// Rewrite, if set, is given the content or the target of each entry that NamesRoot.
	Rewrite func([]byte) []byte
}

// Fill copies each entry of source that e lacks, and adds it to e. A copy shares its blocks with the original where the
// file system can do that, and is never a hard link.
func (e *Entry) Fill(source *Entry, job Copy) error { return job.fill(newLimiter(), e, source, "/") }

func (job Copy) fill(limit limiter, have, want *Entry, prefix string) error {
	for _, source := range want.Children {
		if old := have.Find(source.Name); old != nil {
			if old.IsDir() != source.IsDir() {
				return &fs.PathError{Op: "copy", Path: job.To + prefix + source.Name, Err: fs.ErrExist}
			}
			continue
		}
		to := job.To + prefix + source.Name
		err := job.copy(job.From+prefix+source.Name, to, source)
		if err != nil {
			return err
		}
		made := &Entry{Name: source.Name, Origin: source.Origin, Version: job.Version(source), NamesRoot: source.NamesRoot}
		if made.Stamp, err = Stat(to); err != nil {
			return err
		}
		have.add(made)
	}
	return limit.folders(want.Children, func(sub *Entry) error { return job.fill(limit, have.Find(sub.Name), sub, prefix+sub.Name+"/") })
}

func (job Copy) copy(from, to string, source *Entry) error {
	rewrites := source.NamesRoot && job.Rewrite != nil
	mode := fs.FileMode(source.Mode).Perm()
	if source.IsDir() {
		return os.Mkdir(to, mode|0o700)
	}
	if source.IsLink() {
		target, err := os.Readlink(from)
		if now, _ := Stat(from); err != nil || !source.LooksLike(now) {
			return fmt.Errorf("%s: %w", from, ErrChanged)
		}
		if rewrites {
			target = string(job.Rewrite([]byte(target)))
		}
		return os.Symlink(target, to)
	}
	in, err := source.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	// Python and others take a file's time as proof that what they compiled from it is current.
	modified := time.Unix(0, source.Modified)
	if rewrites {
		modified = modified.Add(time.Second)
		var content []byte
		if content, err = io.ReadAll(in); err == nil {
			err = write(to, bytes.NewReader(job.Rewrite(content)), mode)
		}
	} else {
		err = clone(to, in, mode)
	}
	return cmp.Or(err, os.Chtimes(to, modified, modified))
}

// Unshare gives the folder a copy in place of each listed file that has other hard links.
func (e *Entry) Unshare(dir string) error {
	return e.EachFile(func(name string, file *Entry) (err error) {
		if !file.IsRegular() || file.Links == 1 {
			return nil
		}
		path, temp := dir+"/"+name, filepath.Join(dir, filepath.Dir(name), ".wavedeck-"+rand.Text())
		if err := (Copy{}).copy(path, temp, file); err != nil {
			return errors.Join(err, os.RemoveAll(temp))
		}
		if err = os.Rename(temp, path); err == nil {
			file.Stamp, err = Stat(path)
		}
		return err
	})
}

// Open opens the file at path, if it is the one that e lists.
func (e *Entry) Open(path string) (*os.File, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", path, ErrChanged, err)
	}
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || !e.IsRegular() || !e.LooksLike(stampOf(&st)) {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, ErrChanged), unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), path), nil
}

func write(path string, content io.Reader, mode fs.FileMode) error {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, uint32(mode))
	if err != nil {
		return &fs.PathError{Op: "open", Path: path, Err: err}
	}
	out := os.NewFile(uintptr(fd), path)
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Close())
}
