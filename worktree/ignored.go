package worktree

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// How much of a worktree's ignored files is saved.
const (
	maxSavedFile  = 10 << 20
	maxSavedBytes = 100 << 20
	maxSavedFiles = 5000

	maxSavedFromBuild = 200     // files in one build folder
	maxBuildText      = 1 << 20 // one of those
)

// IgnoredFiles sorts a worktree's ignored files by what removing it does to them.
type IgnoredFiles struct {
	// Ignored lists them all: the files, and the folders with a final slash.
	Ignored []string
	// Written lists the small files and links that a worker or a person may have written. They are to be saved.
	Written []string
	// LikelyOutput lists those of them that are saved only to be safe: logs, programs, what is in a build folder, and
	// the copies for .worktreeinclude.
	LikelyOutput []string `json:",omitempty"`
	// Disposable lists the other files, and with a final slash the folders that hold any: build output, unchanged
	// copies of the main checkout's files, and whatever is too large.
	Disposable []string
	// Copies lists those of them that the main checkout has too.
	Copies []string
}

// An ignoredFile is a file or a link, under one of the names that git lists as ignored.
type ignoredFile struct {
	fs.FileInfo
	name, listedAs string
	buildFolder    string    // the outermost one that it is in, or ""
	folderChanged  time.Time // when its own folder last gained or lost a file
}

// sortIgnored sorts the ignored files and folders of the worktree at path. It follows no link.
func (r *Repo) sortIgnored(path string, ignored []string) (sorted IgnoredFiles) {
	var candidates []ignoredFile
	unsaved := map[string]int{}
	for _, listed := range ignored {
		files, passedOver := listIgnored(path, listed)
		unsaved[listed] = len(files) + passedOver
		candidates = append(candidates, withoutBuildOutput(path, files)...)
	}
	// If not all fit, the files that git lists by name come first, and then the smallest.
	slices.SortStableFunc(candidates, func(a, b ignoredFile) int {
		return cmp.Or(cmp.Compare(len(a.name)-len(a.listedAs), len(b.name)-len(b.listedAs)), cmp.Compare(a.Size(), b.Size()))
	})
	room := int64(maxSavedBytes)
	included, _ := copies(r.adminDir(path)) // without the list, more files count as written
	for _, f := range candidates {
		fits := f.Size() <= min(room, maxSavedFile) && len(sorted.Written) < maxSavedFiles
		if fits && r.isUnchangedCopy(path, f) {
			if f.name == f.listedAs {
				sorted.Copies = append(sorted.Copies, f.name)
			}
		} else if fits {
			sorted.Written = append(sorted.Written, f.name)
			if f.looksLikeOutput(path) || slices.Contains(included, f.name) {
				sorted.LikelyOutput = append(sorted.LikelyOutput, f.name)
			}
			room -= f.Size()
			unsaved[f.listedAs]--
		}
	}
	slices.Sort(sorted.Written)
	sorted.Ignored = ignored
	sorted.Disposable = slices.DeleteFunc(slices.Clone(ignored), func(listed string) bool { return unsaved[listed] == 0 })
	return sorted
}

// listIgnored returns the files under a name that git lists, and counts the caches and unreadable folders it left out.
func listIgnored(worktree, listed string) (files []ignoredFile, passedOver int) {
	var visit func(name, buildFolder string, folderChanged time.Time)
	visit = func(name, buildFolder string, folderChanged time.Time) {
		path := filepath.Join(worktree, name)
		info, err := os.Lstat(path)
		switch {
		case err != nil || isCache(filepath.Base(name)):
			passedOver++
		case info.IsDir():
			if buildFolder == "" && isBuildFolder(path) {
				buildFolder = name
			}
			entries, err := os.ReadDir(path)
			if err != nil {
				passedOver++
			}
			for _, entry := range entries {
				visit(name+"/"+entry.Name(), buildFolder, info.ModTime())
			}
		case info.Mode().IsRegular() || info.Mode().Type() == fs.ModeSymlink:
			files = append(files, ignoredFile{info, name, listed, buildFolder, folderChanged})
		}
	}
	visit(strings.TrimSuffix(listed, "/"), "", time.Time{})
	return files, passedOver
}

// isCache reports whether only a program ever writes a file or folder of this name.
func isCache(name string) bool {
	switch name {
	case "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".eslintcache", ".DS_Store":
		return true
	}
	return slices.Contains([]string{".pyc", ".o", ".class", ".tsbuildinfo"}, filepath.Ext(name))
}

func (f ignoredFile) looksLikeOutput(worktree string) bool {
	isProgram := f.Mode().IsRegular() && f.Mode()&0o100 != 0 && !isSmallText(worktree, f)
	return f.buildFolder != "" || isProgram || slices.Contains([]string{".log", ".out", ".coverage"}, filepath.Ext(f.name))
}

func isBuildFolder(path string) bool {
	switch filepath.Base(path) {
	case "node_modules", "vendor", "target", "build", "_build", "dist", "out", "obj", "coverage", "Pods",
		".next", ".nuxt", ".svelte-kit", ".turbo", ".gradle", ".tox", ".terraform", ".cache", ".yarn":
		return true
	}
	return exists(filepath.Join(path, "CACHEDIR.TAG")) || exists(filepath.Join(path, "pyvenv.cfg"))
}

// withoutBuildOutput drops what a tool has made. Any folder with more files than can be saved counts as a build folder.
func withoutBuildOutput(worktree string, files []ignoredFile) (written []ignoredFile) {
	byFolder := map[string][]ignoredFile{}
	for _, f := range files {
		byFolder[f.buildFolder] = append(byFolder[f.buildFolder], f)
	}
	for folder, files := range byFolder {
		switch {
		case folder != "":
			files = writtenAmongOutput(worktree, folder, files)
		case len(files) > maxSavedFiles:
			files = writtenAmongOutput(worktree, filepath.Clean(files[0].listedAs), files)
		}
		written = append(written, files...)
	}
	slices.SortFunc(written, func(a, b ignoredFile) int { return cmp.Compare(a.name, b.name) })
	return written
}

// writtenAmongOutput picks the text files of a build folder that stand out. A tool writes many files in one burst, and
// an agent or a person writes a few at a time. Within a burst, it takes the few that are at the top of the folder, and
// the few that were edited in place.
func writtenAmongOutput(worktree, folder string, files []ignoredFile) (written []ignoredFile) {
	const few, pause, editDelay = 50, time.Second, 100 * time.Millisecond
	slices.SortStableFunc(files, func(a, b ignoredFile) int { return b.ModTime().Compare(a.ModTime()) })
	ifFew := func(files []ignoredFile, matches func(ignoredFile) bool) []ignoredFile {
		files = slices.DeleteFunc(slices.Clone(files), func(f ignoredFile) bool { return !matches(f) })
		if len(files) > few {
			return nil
		}
		return files
	}
	isAtTop := func(f ignoredFile) bool { return filepath.Dir(f.name) == folder }
	isEdited := func(f ignoredFile) bool { return !isAtTop(f) && f.ModTime().Sub(f.folderChanged) > editDelay }
	for len(files) > 0 {
		n := 1
		for n < len(files) && files[n-1].ModTime().Sub(files[n].ModTime()) < pause {
			n++
		}
		burst := files[:n]
		files = files[n:]
		if n > few {
			burst = slices.Concat(ifFew(burst, isAtTop), ifFew(burst, isEdited))
		}
		for _, f := range burst {
			if len(written) < maxSavedFromBuild && isSmallText(worktree, f) {
				written = append(written, f)
			}
		}
	}
	return written
}

func isSmallText(worktree string, f ignoredFile) bool {
	if !f.Mode().IsRegular() || f.Size() > maxBuildText {
		return false
	}
	content, err := os.ReadFile(filepath.Join(worktree, f.name))
	return err != nil || bytes.IndexByte(content, 0) < 0
}

// isUnchangedCopy reports whether the main checkout has the same file, so that deleting this one loses nothing.
func (r *Repo) isUnchangedCopy(worktree string, f ignoredFile) bool {
	original, copied := filepath.Join(r.Main, f.name), filepath.Join(worktree, f.name)
	info, err := os.Lstat(original)
	if r.Main == "" || err != nil || info.Mode().Type() != f.Mode().Type() {
		return false
	}
	if !f.Mode().IsRegular() {
		was, _ := os.Readlink(original)
		is, _ := os.Readlink(copied)
		return is == was || is == relativeTo(filepath.Dir(original), was)
	}
	if info.Size() != f.Size() {
		return false
	}
	was, errWas := os.ReadFile(original)
	is, errIs := os.ReadFile(copied)
	return errWas == nil && errIs == nil && bytes.Equal(was, is)
}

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
	err := unpackSaved(to, from)
	from.CloseWithError(err)
	if fetchErr := <-fetched; fetchErr != nil {
		return fetchErr
	}
	return err
}

func unpackSaved(to string, from io.Reader) error {
	root, err := openSaved(to)
	if err != nil {
		return err
	}
	defer root.Close()
	room, count := int64(maxSavedBytes), 0
	return readArchive(from, func(header *tar.Header, content io.Reader) error {
		room -= header.Size
		count++
		if room < 0 || count > maxSavedFiles || !filepath.IsLocal(header.Name) {
			return fmt.Errorf("the other machine has sent too many files, or the wrong one: %q", header.Name)
		}
		return replaceSaved(root, header.Name, func(temp string) error {
			if header.Typeflag == tar.TypeSymlink {
				return root.Symlink(header.Linkname, temp)
			}
			return writeNew(root, temp, fs.FileMode(header.Mode).Perm(), func(file *os.File) error {
				_, err := io.Copy(file, content)
				return errors.Join(err, file.Sync()) // the original is about to be deleted
			})
		})
	})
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
