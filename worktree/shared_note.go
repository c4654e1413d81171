package worktree

import (
	"context"
)

// A SharedNote is a text that clones share through a ref on a remote. The ref names a commit that has no files and no
// parents, and whose message is the text. None of it is stored in this repository.
type SharedNote struct {
	Commit string // empty if the remote has no such ref
	Text   string
}

// ReadSharedNote reads a note where pushes to the remote go. It fetches nothing if the note is still the known one.
func (r *Repo) ReadSharedNote(ctx context.Context, remote, ref string, known SharedNote) (SharedNote, error) {
	commit, url, err := r.pushedRef(ctx, remote, ref)
	switch commit {
	case "":
		return SharedNote{}, err
	case known.Commit:
		return known, nil
	}
	note := SharedNote{Commit: commit}
	err = r.ReadOnly(func(view *Repo) (err error) {
		if err = view.fetch(ctx, remote, url, ref); err == nil {
			note.Text, err = view.Message(ctx, commit) // this fails if the ref has just moved
		}
		return err
	})
	return note, err
}

// SwapSharedNote replaces a note in one atomic step, and fails unless that is still the old one. An empty text deletes it.
func (r *Repo) SwapSharedNote(ctx context.Context, remote, ref string, old SharedNote, text string) (note SharedNote, err error) {
	note.Text = text
	err = r.ReadOnly(func(view *Repo) error {
		if text != "" {
			tree, err := view.git().line(ctx, "mktree")
			if err != nil {
				return err
			}
			note.Commit, err = view.git().input(text).with(ownIdentity...).line(ctx, "commit-tree", "--no-gpg-sign", tree)
			if err != nil {
				return err
			}
		}
		_, err := view.git().overNetwork(ctx, remote, "push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no",
			"--force-with-lease="+ref+":"+old.Commit, "--", remote, note.Commit+":"+ref)
		return err
	})
	return note, err
}
