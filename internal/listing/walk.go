package listing

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// read lists one folder, whose stamp is now. The top of a listing has no name, and its .git is left out. Each entry is
// the listed one if that matches, and else isNew.
func (e *Entry) read(dir string, now Stamp) ([]*Entry, error) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	folder := os.NewFile(uintptr(fd), dir)
	defer folder.Close()
	listed := e.Children
	if now != e.Stamp { // or else it has the same names
		names, err := folder.Readdirnames(0)
		if err != nil {
			return nil, err
		}
		slices.Sort(names)
		listed = make([]*Entry, 0, len(names))
		for _, name := range names {
			if e.Name != "" || name != ".git" {
				listed = append(listed, cmp.Or(e.Find(name), &Entry{Name: name}))
			}
		}
	}
	found := make([]*Entry, len(listed))
	for i, old := range listed {
		var st unix.Stat_t
		if err := unix.Fstatat(fd, old.Name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return nil, &fs.PathError{Op: "lstat", Path: dir + "/" + old.Name, Err: err}
		}
		if found[i] = old; !old.matches(stampOf(&st)) {
			found[i] = &Entry{Name: old.Name, Stamp: stampOf(&st), isNew: true}
		}
	}
	return found, nil
}

// A limiter bounds how many folders are worked on at once.
type limiter chan struct{}

func newLimiter() limiter { return make(limiter, 2*runtime.GOMAXPROCS(0)) }

// folders calls do for each folder among the entries, and waits for them all.
func (limit limiter) folders(entries []*Entry, do func(*Entry) error) error {
	var others errgroup.Group
	for _, e := range entries {
		if !e.IsDir() {
			continue
		}
		select {
		case limit <- struct{}{}:
			others.Go(func() error {
				defer func() { <-limit }()
				return do(e)
			})
		default:
			if err := do(e); err != nil {
				return errors.Join(err, others.Wait())
			}
		}
	}
	return others.Wait()
}

// Record brings the listing up to date, and gives an origin to what is new. It reads only the folders that have gained or
// lost an entry, so call it after a writer that replaces files, as git does, and only if nobody else has written.
func (e *Entry) Record(dir string, origin Origin) error { return e.record(newLimiter(), dir, origin) }

func (e *Entry) record(limit limiter, dir string, origin Origin) error {
	now, err := Stat(dir)
	if err != nil {
		return err
	}
	if now != e.Stamp {
		found, err := e.read(dir, now)
		if err != nil {
			return err
		}
		for i, f := range found {
			if !f.isNew {
				continue
			}
			f.isNew, f.Origin = false, origin
			if old := e.Find(f.Name); old != nil && old.LooksLike(f.Stamp) { // an invalidated stamp stays, and so does its origin
				found[i] = old
			} else if f.IsDir() {
				f.Changed = 0 // so that it is read
			}
		}
		e.Stamp, e.Children = now, found
	}
	return limit.folders(e.Children, func(sub *Entry) error { return sub.record(limit, dir+"/"+sub.Name, origin) })
}

// Scrub deletes all that the listing lacks or that has been touched, and any folder that this leaves empty. What
// remains in the folder and in the listing is as it was recorded.
func (e *Entry) Scrub(dir string) error { return e.scrub(newLimiter(), dir, true) }

// Sweep is a quick Scrub that only frees room. It misses a file that was edited in place.
func (e *Entry) Sweep(dir string) error { return e.scrub(newLimiter(), dir, false) }

func (e *Entry) scrub(limit limiter, dir string, everyFile bool) error {
	now, err := Stat(dir)
	if err != nil || !e.matches(now) {
		return cmp.Or(err, fmt.Errorf("%s is not the folder that was listed", dir))
	}
	if everyFile || now != e.Stamp {
		found, err := e.read(dir, now)
		if err != nil {
			return err
		}
		kept := found[:0]
		for _, f := range found {
			if !f.isNew {
				kept = append(kept, f)
			} else if err := RemoveAll(dir + "/" + f.Name); err != nil {
				return err
			}
		}
		e.Children = kept
	}
	var emptied sync.Map
	err = limit.folders(e.Children, func(sub *Entry) error {
		path, wasEmpty := dir+"/"+sub.Name, len(sub.Children) == 0
		if err := sub.scrub(limit, path, everyFile); err != nil || wasEmpty || len(sub.Children) > 0 {
			return err
		}
		emptied.Store(sub, true)
		return os.Remove(path)
	})
	for sub := range emptied.Range {
		e.Children = slices.DeleteFunc(e.Children, func(child *Entry) bool { return child == sub })
	}
	return err
}

// Remove deletes the files and empty folders of one origin that are unwanted, and any folder that this leaves empty.
func (e *Entry) Remove(dir string, origin Origin, unwanted func(path string, e *Entry) bool) error {
	return e.remove(dir, "", origin, unwanted)
}

func (e *Entry) remove(root, prefix string, origin Origin, unwanted func(string, *Entry) bool) (err error) {
	e.Children = slices.DeleteFunc(e.Children, func(c *Entry) bool {
		switch {
		case err != nil:
			return false
		case len(c.Children) > 0:
			if err = c.remove(root, prefix+c.Name+"/", origin, unwanted); err != nil || len(c.Children) > 0 {
				return false
			}
		case c.Origin != origin || !unwanted(prefix+c.Name, c):
			return false
		}
		err = RemoveAll(root + "/" + prefix + c.Name)
		return err == nil
	})
	return err
}

// Additions lists what the folder has gained, as Installed, among the folders that lead to it. It also returns the
// stamps of the listed paths that have been touched. That of a deleted one is zero.
func (e *Entry) Additions(dir string) (added *Entry, touched map[string]Stamp, err error) {
	added, touched = &Entry{}, map[string]Stamp{}
	if err := added.Record(dir, Installed); err != nil {
		return nil, nil, err
	}
	added.subtract(e, "", touched)
	return added, touched, nil
}

func (e *Entry) subtract(before *Entry, prefix string, touched map[string]Stamp) {
	e.Origin = Tracked
	for _, old := range before.Children {
		if e.Find(old.Name) == nil {
			touched[prefix+old.Name] = Stamp{}
		}
	}
	e.Children = slices.DeleteFunc(e.Children, func(c *Entry) bool {
		old := before.Find(c.Name)
		switch {
		case old == nil:
			return false
		case !old.matches(c.Stamp):
			touched[prefix+c.Name] = c.Stamp
		case c.IsDir():
			c.subtract(old, prefix+c.Name+"/", touched)
			return len(c.Children) == 0
		}
		return true
	})
}

// Add takes in the result of Additions.
func (e *Entry) Add(added *Entry) {
	for _, c := range added.Children {
		if old := e.Find(c.Name); old != nil {
			old.Add(c)
		} else {
			e.add(c)
		}
	}
}

// EachFile calls do for each file and link, several at a time.
func (e *Entry) EachFile(do func(path string, file *Entry) error) error {
	return e.eachFile(newLimiter(), "", do)
}

func (e *Entry) eachFile(limit limiter, prefix string, do func(string, *Entry) error) error {
	for _, file := range e.Children {
		if !file.IsDir() {
			if err := do(prefix+file.Name, file); err != nil {
				return err
			}
		}
	}
	return limit.folders(e.Children, func(sub *Entry) error { return sub.eachFile(limit, prefix+sub.Name+"/", do) })
}

// RemoveAll is os.RemoveAll, but also removes read-only folders, such as a Go module cache.
func RemoveAll(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
