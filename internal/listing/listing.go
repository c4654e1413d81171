// Package listing records what a folder holds, and later takes the folder back to that.
//
// A file counts as untouched only if its inode, size, mode and times are those recorded. One of those is the time of its
// last change, which every write sets and no program can set back. No walk follows a link.
package listing

import (
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A Stamp tells one state of a file from another.
type Stamp struct {
	Mode, Owner, Links      uint32
	Inode                   uint64
	Size, Modified, Changed int64
}

func stampOf(st *unix.Stat_t) Stamp {
	return Stamp{uint32(st.Mode), st.Uid, uint32(st.Nlink), st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano()} //nolint:unconvert // macOS has other types
}

// Stat returns the stamp of a file, a folder or a link.
func Stat(path string) (Stamp, error) {
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); err != nil {
		return Stamp{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	return stampOf(&st), nil
}

func (s Stamp) IsDir() bool     { return s.Mode&unix.S_IFMT == unix.S_IFDIR }
func (s Stamp) IsLink() bool    { return s.Mode&unix.S_IFMT == unix.S_IFLNK }
func (s Stamp) IsRegular() bool { return s.Mode&unix.S_IFMT == unix.S_IFREG }

// matches ignores a folder's times, which change with its entries.
func (s Stamp) matches(now Stamp) bool {
	return s == now || s.IsDir() && s.Mode == now.Mode && s.Owner == now.Owner && s.Inode == now.Inode
}

// LooksLike is true if at most the links to a file differ. A writer can fake that, so it only serves to find accidents.
func (s Stamp) LooksLike(now Stamp) bool {
	now.Links, now.Changed = s.Links, s.Changed
	return s == now
}

// An Origin says what put an entry there.
type Origin uint8

const (
	Tracked   Origin = iota // git
	Included                // a copy from the main checkout
	Installed               // the setting deps
)

// An Entry is a file, a link or a folder.
type Entry struct {
	Name string
	Stamp
	Origin    Origin
	Version   uint64   // of what it is a copy of
	NamesRoot bool     // it holds the absolute path of the listed folder
	Children  []*Entry // sorted by name

	isNew bool // see read
}

func byName(e *Entry, name string) int { return strings.Compare(e.Name, name) }

// Find returns the entry at a path below e, or nil.
func (e *Entry) Find(path string) *Entry {
	for name := range strings.SplitSeq(path, "/") {
		i, found := slices.BinarySearchFunc(e.Children, name, byName)
		if !found {
			return nil
		}
		e = e.Children[i]
	}
	return e
}

func (e *Entry) add(child *Entry) {
	i, _ := slices.BinarySearchFunc(e.Children, child.Name, byName)
	e.Children = slices.Insert(e.Children, i, child)
}

// All yields each entry below e with its path, a folder before what it holds.
func (e *Entry) All() iter.Seq2[string, *Entry] { return e.Where(func(*Entry) bool { return true }) }

// Where is All for the wanted entries. It spends no time on the paths of the others.
func (e *Entry) Where(isWanted func(*Entry) bool) iter.Seq2[string, *Entry] {
	return func(yield func(string, *Entry) bool) { e.visit("", isWanted, yield) }
}

// TrackedFiles yields the regular files of git's that have this name.
func (e *Entry) TrackedFiles(name string) iter.Seq2[string, *Entry] {
	return e.Where(func(c *Entry) bool { return c.Name == name && c.Origin == Tracked && c.IsRegular() })
}

func (e *Entry) visit(prefix string, isWanted func(*Entry) bool, yield func(string, *Entry) bool) bool {
	for _, c := range e.Children {
		if isWanted(c) && !yield(prefix+c.Name, c) {
			return false
		}
		if len(c.Children) > 0 && !c.visit(prefix+c.Name+"/", isWanted, yield) {
			return false
		}
	}
	return true
}

// Bytes estimates the room that e takes on disk.
func (e *Entry) Bytes() int64 {
	const block = 4096
	size := (e.Size + block - 1) / block * block
	for _, c := range e.Children {
		size += c.Bytes()
	}
	return size
}

// Settle makes the stamps safe to rely on. A file's clock moves in ticks, so a write within the tick of the last one would
// not show. Settle waits for the next tick, which it reads by touching the file clock. If ticks are long, it invalidates the
// newest stamps instead.
func (e *Entry) Settle(clock string) error {
	newest := e.newest()
	for tries := 0; ; tries++ {
		if err := os.Chtimes(clock, time.Now(), time.Now()); err != nil {
			return err
		}
		now, err := Stat(clock)
		if err != nil || now.Changed > newest {
			return err
		}
		if tries == 20 {
			e.invalidate(now.Changed)
			return nil
		}
		time.Sleep(time.Duration(min(tries, 1)) * time.Millisecond)
	}
}

func (e *Entry) newest() int64 {
	newest := e.Changed
	for _, c := range e.Children {
		newest = max(newest, c.newest())
	}
	return newest
}

func (e *Entry) invalidate(since int64) {
	if e.Changed >= since {
		e.Changed = 0
	}
	for _, c := range e.Children {
		c.invalidate(since)
	}
}
