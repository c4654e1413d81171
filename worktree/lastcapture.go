package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A lastCapture says what a tree was made from. It is kept only if readIndex found nothing to attend to.
type lastCapture struct {
	index string // a digest of the index, and of the names that are left out
	edits string // a digest of git's status, and of each file that was added to that index
	tree  string
}

// NotingCaptures returns a view whose captures, of one worktree, are noted in a file. That file is safe to lose.
func (r *Repo) NotingCaptures(file string) *Repo {
	view := *r
	view.captureFile = file
	return &view
}

// SinceLastCapture returns a view for asking whether a worktree has changed. If it has the very index, status and files that
// were last noted, that tree is used again. So the view does not notice a new filter in git's config.
func (r *Repo) SinceLastCapture() *Repo {
	view := *r
	view.reusesCapture = true
	return &view
}

func (r *Repo) readLastCapture(ctx context.Context) lastCapture {
	text, _ := os.ReadFile(r.captureFile)
	if fields := strings.Fields(string(text)); len(fields) == 3 && isObjectID(fields[2]) {
		if isKept, _ := r.HasTree(ctx, fields[2]); isKept {
			return lastCapture{fields[0], fields[1], fields[2]}
		}
	}
	return lastCapture{}
}

func (l lastCapture) save(file string) {
	_ = os.WriteFile(file, fmt.Appendln(nil, l.index, l.edits, l.tree), 0o600)
}

// digestFiles digests some text, and the content, mode and time of files in dir. It returns "" if one cannot be read.
func digestFiles(text []string, dir string, names ...string) string {
	digest := sha256.New()
	fmt.Fprintf(digest, "%q\n", text)
	for _, name := range names {
		path := filepath.Join(dir, name)
		if target, err := os.Readlink(path); err == nil {
			fmt.Fprintf(digest, "%q\n", target)
		} else if describeFile(digest, path) != nil {
			return ""
		}
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

func describeFile(to io.Writer, path string) error {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may have become a pipe
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	fmt.Fprintln(to, info.Mode(), info.Size(), info.ModTime().UnixNano())
	_, err = io.CopyN(to, file, info.Size())
	return err
}
