package worktree

import (
	"cmp"
	"context"
	"strings"
)

// A SharedNote is a text that clones share through a ref on a remote. The ref names a commit that has no files and no
// parents, and whose message is the text. None of it is stored in this repository.
type SharedNote struct {
	Commit string // empty if the remote has no such ref
	Text   string
}

// ReadSharedNote reads a note where pushes to the remote go. It fetches nothing if the note is still the known one.
func (r *Repo) ReadSharedNote(ctx context.Context, remote, ref string, known SharedNote) (note SharedNote, err error) {
	_, url := r.RemoteURLs(ctx, remote)
	url = cmp.Or(url, remote)
	out, err := r.git().overNetwork(ctx, remote, "ls-remote", "--", url, ref)
	commit, _, found := strings.Cut(out, "\t"+ref+"\n")
	if err != nil || !found {
		return note, err
	}
	if note.Commit = commit[strings.LastIndex(commit, "\n")+1:]; note.Commit == known.Commit {
		return known, nil
	}
	err = r.ReadOnly(func(view *Repo) error {
		_, err := view.git().overNetwork(ctx, remote,
			"fetch", "--quiet", "--no-tags", "--no-prune", "--no-auto-gc", "--no-write-commit-graph", "--no-write-fetch-head",
			"--no-recurse-submodules", "--", url, ref)
		if err == nil {
			note.Text, err = view.Message(ctx, note.Commit) // this fails if the ref has just moved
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
			tree, err := view.git().input("").line(ctx, "mktree")
			if err != nil {
				return err
			}
			note.Commit, err = view.git().input(text).with(
				"GIT_AUTHOR_NAME=wavedeck", "GIT_AUTHOR_EMAIL="+ownEmail, "GIT_COMMITTER_NAME=wavedeck", "GIT_COMMITTER_EMAIL="+ownEmail,
			).line(ctx, "commit-tree", "--no-gpg-sign", tree)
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
