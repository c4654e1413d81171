package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Stash is an entry of the stash, which all of a repository's worktrees share.
type Stash struct {
	Commit  string
	Subject string
	// Branch is the one that was checked out where it was made, or "" for a detached HEAD.
	Branch string
	// Listed means that "git stash list" has it. Otherwise it has been popped or dropped.
	Listed bool
	// Own means that it was made in the worktree that was asked about, or in a checkout for its checks.
	Own bool

	made time.Time
}

// The groups of refs. The first is inside a worker's own group.
const (
	stashPins      = "/stash"
	droppedStashes = "dropped-stash"
)

// usesReftable reports whether refs are in a format that says nothing without git.
func (r *Repo) usesReftable() bool { return exists(filepath.Join(r.Common, "reftable")) }

// ListedStashes returns the commits of "git stash list". With no stash it runs no git.
func (r *Repo) ListedStashes(ctx context.Context) ([]string, error) {
	if !exists(filepath.Join(r.Common, "logs", "refs", "stash")) && !r.usesReftable() {
		return nil, nil
	}
	return r.at(r.Common).fields(ctx, "rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--")
}

// pinnedStashes returns the commits that PinStashes has pinned in the group.
func (r *Repo) pinnedStashes(ctx context.Context, group string) ([]string, error) {
	return r.git().fields(ctx, "for-each-ref", "--format=%(objectname)", pins+group+stashPins+"/")
}

// PinStashes pins each entry of the stash in a group of refs, so that it can be put back whatever happens to it.
func (r *Repo) PinStashes(ctx context.Context, group string) error {
	listed, err := r.ListedStashes(ctx)
	if err != nil {
		return err
	}
	return r.pinAll(ctx, group+stashPins, listed)
}

// Stashes returns the entries that the worktree at path could have seen since it was made: those that are listed, those
// that are pinned in its group, and those that have come and gone with nobody looking. The last two
// count only if the stash has changed since work began there.
func (r *Repo) Stashes(ctx context.Context, path, branch, group string, since, began time.Time) ([]Stash, error) {
	since = since.Truncate(time.Second) // as commits keep it
	listed, err := r.ListedStashes(ctx)
	if err != nil {
		return nil, err
	}
	commits := slices.Clone(listed)
	// Git makes a lock file in this folder for each change to the stash.
	if r.usesReftable() || changedSince(filepath.Join(r.Common, "refs"), began) {
		pinned, err := r.pinnedStashes(ctx, group)
		if err != nil {
			return nil, err
		}
		loose, err := r.looseCommits(ctx, since)
		if err != nil {
			return nil, err
		}
		commits = slices.Concat(commits, pinned, loose)
	}
	stashes, err := r.ReadStashes(ctx, commits, listed)
	if err != nil || len(stashes) == 0 {
		return nil, err
	}
	return stashes, r.markOwn(ctx, stashes, path, branch, since)
}

// changedSince allows for a file system whose clock is a little behind.
func changedSince(path string, since time.Time) bool {
	info, err := os.Stat(path)
	return err == nil && !info.ModTime().Before(since.Add(-time.Second))
}

// looseCommits lists the commits that have been written since a time, and not packed. A dropped entry is among them.
func (r *Repo) looseCommits(ctx context.Context, since time.Time) ([]string, error) {
	var ids []string
	for first := range 256 {
		prefix := fmt.Sprintf("%02x", first)
		folder := filepath.Join(r.Common, "objects", prefix)
		if !changedSince(folder, since) {
			continue
		}
		entries, _ := os.ReadDir(folder) // gc may have removed it
		for _, entry := range entries {
			if id := prefix + entry.Name(); isObjectID(id) && changedSince(filepath.Join(folder, entry.Name()), since) {
				ids = append(ids, id)
			}
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	if !hasReaders(ctx) {
		return r.commitsAmong(ctx, ids)
	}
	return slices.DeleteFunc(ids, func(id string) bool {
		if info, answered := r.askInfo(ctx, id); answered && info.kind != "commit" {
			return true
		}
		index, answered := r.peek(ctx, id+"^2") // every entry has a second parent
		return answered && index == ""
	}), nil
}

// ReadStashes describes entries, of which some are listed. It passes over the commits that "git stash" did not make.
func (r *Repo) ReadStashes(ctx context.Context, commits, listed []string) (stashes []Stash, err error) {
	if len(commits) == 0 {
		return nil, nil
	}
	out, err := r.git().input(strings.Join(commits, "\n")+"\n").run(ctx,
		"rev-list", "--ignore-missing", "--no-walk", "--min-parents=2", "--no-commit-header", "--format=%H %ct %s", "--stdin")
	for line := range strings.Lines(out) {
		id, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		stamp, subject, _ := strings.Cut(rest, " ")
		seconds, _ := strconv.ParseInt(stamp, 10, 64)
		s := Stash{Commit: id, Subject: subject, Listed: slices.Contains(listed, id), made: time.Unix(seconds, 0)}
		place, message, _ := strings.Cut(subject, ": ")
		branch, isStash := strings.CutPrefix(strings.Replace(place, "WIP on ", "On ", 1), "On ")
		if isStash && branch != "(no branch)" {
			s.Branch = branch
		}
		// An autostash is listed only if it could not be applied again.
		if s.Listed || isStash && message != "autostash" {
			stashes = append(stashes, s)
		}
	}
	return stashes, err
}

// markOwn goes by the branch, which is all that an entry says of where it was made. Checks and hooks run on a detached
// HEAD, and lint-staged makes an entry each time. So such an entry is someone else's only if the user's HEAD is detached.
func (r *Repo) markOwn(ctx context.Context, stashes []Stash, path, branch string, since time.Time) error {
	head, err := r.readHead(ctx, r.Common)
	if err != nil {
		return err
	}
	moves := ""
	if admin := r.adminDir(path); admin != "" {
		moves, _ = r.at(admin).run(ctx, "log", "--walk-reflogs", "--format=%gs", "HEAD", "--") // it fails on an unborn branch
	}
	for i, s := range stashes {
		wasOn := s.Branch == branch || strings.Contains(moves, " to "+s.Branch+"\n")
		stashes[i].Own = !s.made.Before(since) && (wasOn || s.Branch == "" && !head.detached)
	}
	return nil
}

// RestoreStash lists an entry again, unless it is listed.
func (r *Repo) RestoreStash(ctx context.Context, s Stash) error {
	if !isObjectID(s.Commit) {
		return fmt.Errorf("%q is not an entry of the stash", s.Commit)
	}
	listed, err := r.ListedStashes(ctx)
	if err != nil || slices.Contains(listed, s.Commit) {
		return err
	}
	_, err = r.at(r.Common).run(ctx, "update-ref", "--create-reflog", "-m", s.Subject, "refs/stash", s.Commit)
	return err
}

// MoveStashes takes the entries that were made on a branch since a time off the stash, and pins them in a group. It
// returns their refs.
func (r *Repo) MoveStashes(ctx context.Context, branch, group string, since time.Time) (refs []string, err error) {
	listed, err := r.ListedStashes(ctx)
	if err != nil {
		return nil, err
	}
	stashes, err := r.ReadStashes(ctx, listed, listed)
	if err != nil {
		return nil, err
	}
	for _, s := range stashes {
		if s.Branch != branch || branch == "" || s.made.Before(since.Truncate(time.Second)) {
			continue
		}
		ref, err := r.Pin(ctx, group+stashPins, s.Commit)
		if err == nil {
			err = r.dropStash(ctx, s.Commit)
		}
		if err != nil {
			return refs, err
		}
		refs = append(refs, ref)
	}
	return refs, nil
}

// dropStash drops an entry. Git does that only by position, so if someone stashes at that moment, the entry that goes
// in its place is put back.
func (r *Repo) dropStash(ctx context.Context, commit string) error {
	listed, err := r.ListedStashes(ctx)
	at := slices.Index(listed, commit)
	if err != nil || at < 0 {
		return err
	}
	out, err := git{dir: cmp.Or(r.Main, r.Here)}.line(ctx, "stash", "drop", fmt.Sprintf("stash@{%d}", at))
	if err != nil || strings.Contains(out, commit) {
		return err
	}
	other := strings.TrimSuffix(out[strings.LastIndex(out, "(")+1:], ")")
	message, err := r.Message(ctx, other)
	return cmp.Or(err, r.RestoreStash(ctx, Stash{Commit: other, Subject: message}), errors.New("the stash changed meanwhile"))
}

// KeepDroppedStashes gives the group's pinned entries that are no longer listed a ref that outlives the group. Nothing
// says whether their owner dropped them, or a worker.
func (r *Repo) KeepDroppedStashes(ctx context.Context, group string) error {
	pinned, err := r.pinnedStashes(ctx, group)
	if err != nil || len(pinned) == 0 {
		return err
	}
	listed, err := r.ListedStashes(ctx)
	if err != nil {
		return err
	}
	dropped := slices.DeleteFunc(pinned, func(commit string) bool { return slices.Contains(listed, commit) })
	return r.pinAll(ctx, droppedStashes+"/"+time.Now().UTC().Format(time.DateOnly), dropped)
}

// ForgetDroppedStashes deletes the refs that KeepDroppedStashes made on the days that ended before a time.
func (r *Repo) ForgetDroppedStashes(ctx context.Context, before time.Time) error {
	names, err := r.Pins(ctx, droppedStashes)
	var updates []string
	for _, name := range names {
		if day := filepath.Base(filepath.Dir(name)); day < before.UTC().Format(time.DateOnly) {
			updates = append(updates, "delete "+pins+name)
		}
	}
	return cmp.Or(err, r.updateRefs(ctx, updates))
}

// HasPrivateStash reports whether the worktree at path has a stash in its sandbox, which nobody else can see.
func (r *Repo) HasPrivateStash(path string) bool {
	private, isSandboxed := r.privateGitOf(path)
	return isSandboxed && private.hasStash()
}

// A StashMatch says how much of an entry's change is in some other change.
type StashMatch struct {
	// Paths are the entry's files of which the other change has most.
	Paths []string
	// Mostly means that it has most of the whole entry, and that this is more than a short line among other edits.
	Mostly bool
	// Traces means that it has most of the entry, however little that is, or just the same change to one file.
	Traces bool
}

// StashChanges returns what applying an entry would change, with its untracked files.
func (r *Repo) StashChanges(ctx context.Context, s Stash) ([]Change, error) {
	changes, err := r.Diff(ctx, s.Commit+"^", s.Commit)
	if err != nil {
		return nil, err
	}
	untracked, err := r.lookup(ctx, s.Commit+"^3")
	if err != nil || untracked == "" {
		return changes, err
	}
	empty, err := r.git().line(ctx, "hash-object", "-t", "tree", "--stdin")
	if err != nil {
		return nil, err
	}
	added, err := r.Diff(ctx, empty, untracked)
	return append(changes, added...), err
}

// MatchStash compares an entry's changes with other work. Both come with their patches. It weighs a line by its length,
// so that the braces and short lines that any two changes share count for little.
func MatchStash(stashed, work []Change) (match StashMatch) {
	const binaryWeight, shortLine = 100, 15
	total, shared, hasSameFile := 0, 0, false
	for _, change := range stashed {
		var other Change
		if i := slices.IndexFunc(work, func(c Change) bool { return c.Path == change.Path }); i >= 0 {
			other = work[i]
		}
		lines, otherLines := changedLines(change.Patch), changedLines(other.Patch)
		isSame := change.id == other.id && change.mode == other.mode || len(lines) > 0 && slices.Equal(lines, otherLines)
		weight, found := 0, 0
		for _, line := range lines {
			length := len(strings.TrimSpace(line[1:]))
			weight += length
			if _, has := slices.BinarySearch(otherLines, line); has {
				found += length
			}
		}
		if len(lines) == 0 {
			weight = binaryWeight
		}
		if isSame {
			found, hasSameFile = weight, true
		}
		if 2*found > weight {
			match.Paths = append(match.Paths, change.Path)
		}
		total, shared = total+weight, shared+found
	}
	hasMost := 2*shared > total
	match.Mostly = hasMost && (hasSameFile || shared > shortLine)
	match.Traces = hasMost || hasSameFile
	return match
}
