package worktree

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// ReadChanged calls read with the new content of each changed file. For a file in Git LFS, that is the content which
// its pointer stands for, if this repository has it.
func (r *Repo) ReadChanged(ctx context.Context, changes []Change, read func(path string, content io.Reader) error) error {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Status == Deleted || c.IsRepository() })
	for ; len(changes) > 0; changes = changes[1:] {
		blob, found := r.smallBlob(ctx, changes[0].id)
		if !found {
			break
		}
		if err := r.readBlob(ctx, changes[0].Path, bufio.NewReader(bytes.NewReader(blob)), int64(len(blob)), read); err != nil {
			return err
		}
	}
	if len(changes) == 0 {
		return nil
	}
	var ids strings.Builder
	for _, c := range changes {
		ids.WriteString(c.id + "\n")
	}
	out, in, err := os.Pipe()
	if err != nil {
		return err
	}
	g, ended := r.git().input(ids.String()), make(chan error, 1)
	g.stdoutFile = in
	go func() {
		_, err := g.run(ctx, "cat-file", "--batch=%(objectsize)", "--buffer")
		ended <- errors.Join(err, in.Close())
	}()
	err = r.readBlobs(ctx, bufio.NewReader(out), changes, read)
	return errors.Join(err, out.Close(), <-ended)
}

func (r *Repo) readBlobs(ctx context.Context, batch *bufio.Reader, changes []Change, read func(string, io.Reader) error) error {
	for _, c := range changes {
		var size int64
		if _, err := fmt.Fscanln(batch, &size); err != nil {
			return fmt.Errorf("git cannot read %q: %w", c.Path, err)
		}
		if err := r.readBlob(ctx, c.Path, batch, size, read); err != nil {
			return err
		}
		if _, err := batch.Discard(len("\n")); err != nil {
			return err
		}
	}
	return nil
}

// readBlob takes size bytes from a stream, however few of them read does.
func (r *Repo) readBlob(ctx context.Context, path string, from *bufio.Reader, size int64, read func(string, io.Reader) error) error {
	const longestPointer = 1024
	start, _ := from.Peek(int(min(size, longestPointer))) // reading on meets the same error
	if object := r.openPointedTo(ctx, string(start)); object != nil {
		if err := errors.Join(read(path, object), object.Close()); err != nil {
			return err
		}
	}
	blob := &io.LimitedReader{R: from, N: size}
	if err := read(path, blob); err != nil {
		return err
	}
	_, err := from.Discard(int(blob.N))
	return err
}

// cannotAdd reports whether a reader has shown that no file which differs in to holds any of the texts.
func (r *Repo) cannotAdd(ctx context.Context, from, to string, texts ...string) bool {
	const mostFiles = 50 // for more, git's own search is quicker
	if !hasReaders(ctx) {
		return false
	}
	changes, err := r.Changes(ctx, from, to)
	return err == nil && len(changes) <= mostFiles && !slices.ContainsFunc(changes, func(c Change) bool {
		if c.Status == Deleted {
			return false
		}
		blob, found := r.smallBlob(ctx, c.id)
		return !found || slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(blob, []byte(text)) })
	})
}

// openPointedTo returns nil unless blob is a pointer of Git LFS whose object is here.
func (r *Repo) openPointedTo(ctx context.Context, blob string) *os.File {
	const idLength = 64
	_, id, _ := strings.Cut(blob, "\noid sha256:")
	if !strings.HasPrefix(blob, "version https://") || len(id) < idLength || !isLFSID(id[:idLength]) {
		return nil
	}
	file, _ := os.Open(r.LFSStore(ctx).path(id[:idLength]))
	return file
}

// HasText reports whether a file of a commit holds one line of text. The text is on no command line.
func (r *Repo) HasText(ctx context.Context, commit, text string) (bool, error) {
	return r.git().input(text+"\n").test(ctx, "grep", "--quiet", "--fixed-strings", "--no-textconv", "-f", "-", commit, "--")
}

// ReadSmall calls read with each included file of at most limit bytes: first the original, then its copy in the worktree
// at path, if that differs. It passes over clones and installed packages, which are other people's files.
func (in Included) ReadSmall(path string, limit int64, read func(name, content string)) {
	root, err := os.OpenRoot(path) // so that a worker's link leads nowhere else
	if err == nil {
		defer root.Close()
	}
	for _, name := range in.names {
		if isClone(name) || slices.ContainsFunc(strings.Split(name, "/"), isPackages) {
			continue
		}
		original := readIfSmall(os.OpenFile, filepath.Join(in.root, name), limit)
		read(name, original)
		if root == nil {
			continue
		}
		if copied := readIfSmall(root.OpenFile, name, limit); copied != original {
			read(name, copied)
		}
	}
}

// readIfSmall returns "" for anything but a small, regular file that can be read.
func readIfSmall(open func(string, int, fs.FileMode) (*os.File, error), name string, limit int64) string {
	file, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may be a pipe
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return ""
	}
	content, _ := io.ReadAll(io.LimitReader(file, limit))
	return string(content)
}

// AddedText lists the text files and links that hold text more often in to than in from.
func (r *Repo) AddedText(ctx context.Context, from, to, text string) (paths []string, err error) {
	if r.cannotAdd(ctx, from, to, text) {
		return nil, nil
	}
	out, err := r.diffTree(ctx, "-z", "--name-only", "--diff-filter=d", "-S"+text, from, to, "--")
	if err != nil {
		return nil, err
	}
	for _, path := range splitNUL(out) {
		now, err := r.Read(ctx, to, path)
		if err != nil {
			return nil, err
		}
		before, _ := r.Read(ctx, from, path) // the file may be new
		if !strings.Contains(now, "\x00") && strings.Count(now, text) > strings.Count(before, text) {
			paths = append(paths, path)
		}
	}
	return paths, nil
}
