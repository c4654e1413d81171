package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// EvidenceFolder has a brief's attachments. It is inside the worktree, because agents ask a person before they read
// anywhere else.
const EvidenceFolder = ReportFolder + "/evidence"

// An Attachment is a file to give to a worker.
type Attachment struct {
	Name string // with no folder
	Open func() (*os.File, error)
}

// CommitAttachments stores the files as they are now, in a commit on no branch. It returns "" for none.
func (r *Repo) CommitAttachments(ctx context.Context, files []Attachment) (string, error) {
	if len(files) == 0 {
		return "", nil
	}
	var entries []string
	for _, attachment := range files {
		file, err := attachment.Open()
		if err != nil {
			return "", err
		}
		g := r.git()
		g.stdinFile = file
		id, err := g.storeInput(ctx)
		if err := errors.Join(err, file.Close()); err != nil {
			return "", err
		}
		entries = append(entries, "100644 blob "+id+"\t"+attachment.Name)
	}
	return r.commitEntries(ctx, entries)
}

// AddAttachments returns a commit with the attachments of another, which may be "", and with these files by name.
func (r *Repo) AddAttachments(ctx context.Context, commit string, files map[string][]byte) (_ string, err error) {
	var entries []string
	if commit != "" {
		if entries, err = r.git().list(ctx, "ls-tree", "-z", "--full-tree", commit); err != nil {
			return "", err
		}
	}
	for name, content := range files {
		id, err := r.git().input(string(content)).storeInput(ctx)
		if err != nil {
			return "", err
		}
		entries = slices.DeleteFunc(entries, func(entry string) bool { return strings.HasSuffix(entry, "\t"+name) })
		entries = append(entries, "100644 blob "+id+"\t"+name)
	}
	return r.commitEntries(ctx, entries)
}

func (r *Repo) commitEntries(ctx context.Context, entries []string) (string, error) {
	tree, err := r.git().input(joinNUL(entries)).line(ctx, "mktree", "-z")
	if err != nil {
		return "", err
	}
	return r.Commit(ctx, tree, "Evidence")
}

// WriteAttachments makes EvidenceFolder, under dir in the worktree at path, hold just the files of such a commit.
func (r *Repo) WriteAttachments(ctx context.Context, commit, path, dir string) error {
	names, err := r.Files(ctx, commit)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(path) // a link in the worktree must not lead the write elsewhere
	if err != nil {
		return err
	}
	defer root.Close()
	folder := filepath.Join(dir, EvidenceFolder)
	if err := errors.Join(root.RemoveAll(folder), root.MkdirAll(folder, 0o755)); err != nil {
		return err
	}
	for _, name := range names {
		err := writeNew(root, filepath.Join(folder, name), 0o644, func(file *os.File) error {
			g := r.git()
			g.stdoutFile = file
			_, err := g.run(ctx, "cat-file", "blob", commit+":"+name)
			return err
		})
		if err != nil {
			return err
		}
	}
	return copyToNew(root, filepath.Join(folder, ".gitignore"), 0o644, strings.NewReader("*\n"))
}
