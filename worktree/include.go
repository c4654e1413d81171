package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// IncludeFile, in the main checkout, lists the ignored files that each worktree needs, in the syntax of .gitignore.
const IncludeFile = ".worktreeinclude"

// Included is a set of files in the main checkout that are copied into worktrees.
type Included struct {
	root  string
	names []string // sorted; a name that ends in a slash is a git clone, which is copied whole
}

// Sources yields the name of each file or clone, and its path in the main checkout.
func (in Included) Sources() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, name := range in.names {
			if !yield(name, filepath.Join(in.root, name)) {
				return
			}
		}
	}
}

// Included lists the files of the main checkout that git ignores and .worktreeinclude lists. It adds the files that
// were copied into the worktree at path before, because the user may since have switched to a branch that has no list.
// With no list it runs no git.
func (r *Repo) Included(ctx context.Context, path string) (Included, error) {
	if r.Main == "" {
		return Included{}, nil
	}
	names, err := r.listIncluded(ctx)
	if err != nil {
		return Included{}, err
	}
	if admin := r.adminDir(path); admin != "" {
		earlier, err := copies(admin)
		if err != nil {
			return Included{}, err
		}
		names = append(names, slices.DeleteFunc(earlier, func(name string) bool { return !r.canCopy(name) })...)
	}
	slices.Sort(names)
	return Included{root: r.Main, names: withoutContentsOfClones(slices.Compact(names))}, nil
}

// EnvFilesLeftOut lists the files such as .env, at the top of the main checkout, that git ignores and that are not
// copied into worktrees.
func (r *Repo) EnvFilesLeftOut(ctx context.Context) ([]string, error) {
	ignored, err := r.git().list(ctx,
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--", ".env", ".env.*")
	if err != nil || len(ignored) == 0 {
		return nil, err
	}
	included, err := r.listIncluded(ctx)
	return slices.DeleteFunc(ignored, func(name string) bool {
		return strings.Contains(name, "/") || slices.Contains(included, name)
	}), err
}

// Include adds files at the top of the main checkout to IncludeFile.
func (r *Repo) Include(names []string) error {
	path := filepath.Join(r.Main, IncludeFile)
	list, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(list) > 0 && list[len(list)-1] != '\n' {
		list = append(list, '\n')
	}
	return os.WriteFile(path, append(list, "/"+strings.Join(names, "\n/")+"\n"...), 0o666)
}

func (r *Repo) listIncluded(ctx context.Context) ([]string, error) {
	list := filepath.Join(r.Main, IncludeFile)
	if !exists(list) {
		return nil, nil
	}
	listed, err := r.git().list(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+list)
	if err != nil || len(listed) == 0 {
		return nil, err
	}
	for i, name := range listed {
		listed[i] = "./" + name // so that git does not read a leading colon as pathspec magic
	}
	ignored, err := r.git().input(joinNUL(listed)).list(ctx, "check-ignore", "-z", "--stdin", "--no-index")
	noneIgnored := exited(err, 1)
	if err != nil && !noneIgnored {
		return nil, err
	}
	for i, name := range ignored {
		ignored[i] = strings.TrimPrefix(name, "./")
	}
	return ignored, nil
}

// canCopy reports whether a name from a list of copies is still a file or a clone in the main checkout.
func (r *Repo) canCopy(name string) bool {
	info, err := os.Lstat(filepath.Join(r.Main, name))
	return err == nil && filepath.IsLocal(name) && info.IsDir() == isClone(name)
}

func isClone(name string) bool { return strings.HasSuffix(name, "/") }

// withoutContentsOfClones drops, from a sorted list, the names that are inside a listed clone.
func withoutContentsOfClones(names []string) []string {
	var kept []string
	clone := ""
	for _, name := range names {
		if clone != "" && strings.HasPrefix(name, clone) {
			continue
		}
		if isClone(name) {
			clone = name
		}
		kept = append(kept, name)
	}
	return kept
}

// files returns the file that name stands for, or all the files of a clone that are outside its git folder.
func (in Included) files(name string) ([]string, error) {
	if !isClone(name) {
		return []string{name}, nil
	}
	var files []string
	clone := os.DirFS(filepath.Join(in.root, name))
	err := fs.WalkDir(clone, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir():
			files = append(files, name+file)
		}
		return nil
	})
	return files, err
}

// Digest returns a text that changes when an included file does, or "" if there are none.
func (in Included) Digest() (string, error) {
	if len(in.names) == 0 {
		return "", nil
	}
	sum := sha256.New()
	for _, name := range in.names {
		files, err := in.files(name)
		if err != nil {
			return "", fmt.Errorf("%s: %w", IncludeFile, err)
		}
		for _, file := range files {
			version, err := fileVersion(filepath.Join(in.root, file))
			if err != nil {
				return "", fmt.Errorf("%s: %w", IncludeFile, err)
			}
			fmt.Fprintf(sum, "%q %s\n", file, version)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:12]), nil
}

// fileVersion describes a small file by its content. It describes a large one by its size and time, to stay cheap.
// It follows a link, because a check reads the file that the link leads to.
func fileVersion(path string) (string, error) {
	const maxHashed = 64 << 10
	target, _ := os.Readlink(path) // "" if it is no link
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), err != nil && target != "":
		return fmt.Sprintf("%q absent", target), nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return fmt.Sprintf("%q %v", target, info.Mode()), nil
	case info.Size() > maxHashed:
		return fmt.Sprintf("%q %v %d %d", target, info.Mode(), info.Size(), info.ModTime().UnixNano()), nil
	}
	content, err := os.ReadFile(path)
	return fmt.Sprintf("%q %v %x", target, info.Mode(), sha256.Sum256(content)), err
}

// copiesFile, in a worktree's admin folder, lists what Copy put in the worktree. Snapshots leave those names out.
const copiesFile = "wavedeck-copies"

// partial ends the name of a copy that is still being written.
const partial = ".wavedeck-partial"

// CopyIncluded copies the included files into the worktree at path.
func (r *Repo) CopyIncluded(ctx context.Context, path string) error {
	included, err := r.Included(ctx, path)
	if err != nil {
		return err
	}
	return r.Copy(included, path)
}

// Copy copies included files into the worktree at path. It overwrites nothing, so it may be run again. The copies never
// enter a snapshot, whatever becomes of .gitignore.
func (r *Repo) Copy(included Included, path string) error {
	included.names = slices.DeleteFunc(slices.Clone(included.names), func(name string) bool {
		return exists(filepath.Join(path, name))
	})
	if len(included.names) == 0 {
		return nil
	}
	admin := r.adminDir(path)
	if admin == "" {
		return r.missing(path)
	}
	// The list is written first, so that a kill cannot leave a secret that is not on it.
	if err := recordCopies(admin, included); err != nil {
		return fmt.Errorf("%s: %w", IncludeFile, err)
	}
	// Writing through a root keeps a symlinked folder in the worktree from leading a copy out of it.
	root, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range included.names {
		if err := copyAtomically(root, filepath.Clean(name), filepath.Join(included.root, name)); err != nil {
			return fmt.Errorf("%s: %w", IncludeFile, err)
		}
	}
	return nil
}

// copies returns the names that Copy has put in the worktree of an admin folder.
func copies(admin string) ([]string, error) {
	data, err := os.ReadFile(filepath.Join(admin, copiesFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return splitNUL(string(data)), err
}

func recordCopies(admin string, included Included) error {
	names, err := copies(admin)
	if err != nil {
		return err
	}
	for _, name := range included.names {
		files, err := included.files(name)
		if err != nil {
			return err
		}
		names = append(names, files...)
		// Git names a clone with a slash while it is untracked, and without one once it has been added. If its git
		// folder is deleted, git names each of its files.
		if isClone(name) {
			names = append(names, name, strings.TrimSuffix(name, "/"))
		}
	}
	return renameio.WriteFile(filepath.Join(admin, copiesFile), []byte(joinNUL(names)), 0o600)
}

// copyAtomically copies the file, link or folder at source to name in root. The copy gets its name once it is whole.
func copyAtomically(root *os.Root, name, source string) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if err := root.RemoveAll(name + partial); err != nil {
		return err
	}
	if err := copyTree(root, name+partial, source); err != nil {
		_ = root.RemoveAll(name + partial)
		return err
	}
	return root.Rename(name+partial, name)
}

func copyTree(root *os.Root, name, source string) error {
	return filepath.WalkDir(source, func(from string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		to := name + strings.TrimPrefix(from, source)
		switch {
		case entry.IsDir():
			return root.Mkdir(to, 0o777)
		case entry.Name() == ".git":
			return nil // this names a git folder elsewhere, which the copy must not share with the original
		case entry.Type() == fs.ModeSymlink:
			return copyLink(root, to, from)
		case entry.Type().IsRegular():
			return copyFile(root, to, from)
		}
		return nil // a socket or a pipe has no content
	})
}

func copyLink(root *os.Root, name, source string) error {
	target, err := os.Readlink(source)
	if err != nil {
		return err
	}
	// A relative link that leads out of the checkout would dangle in the worktree.
	if !filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
		target = relativeTo(filepath.Dir(source), target)
	}
	return root.Symlink(target, name)
}

func copyFile(root *os.Root, name, source string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	return copyToNew(root, name, info.Mode().Perm(), in)
}
