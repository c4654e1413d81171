package worktree

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/text"
)

// LoggedCommit is a commit with what a rebase or an amendment keeps of it.
type LoggedCommit struct {
	ID       string
	Authored time.Time
	Message  string

	author string // the email address
}

// CommitsSince lists, newest first, the commits of tip that were made since the given time and whose messages hold
// any of the phrases.
func (r *Repo) CommitsSince(ctx context.Context, tip string, since time.Time, phrases ...string) ([]LoggedCommit, error) {
	args := []string{"--fixed-strings", fmt.Sprintf("--max-age=%d", since.Unix()), tip}
	for _, phrase := range phrases {
		args = append(args, "--grep="+phrase)
	}
	if !isObjectID(tip) {
		return r.log(ctx, args)
	}
	out, err := r.remembered(ctx, slices.Concat(logCommand, args, []string{"--"})...)
	return parseLog(out), err
}

// IsSnapshotOn reports whether a snapshot is known to have been taken with head checked out.
func (r *Repo) IsSnapshotOn(ctx context.Context, snapshot, head string) bool {
	return head != "" && r.onlyParent(ctx, snapshot) == head
}

// CommitsBetween lists, oldest first, the commits of tip that none of the others has. It leaves out merges, and the
// commits that wavedeck makes for itself.
func (r *Repo) CommitsBetween(ctx context.Context, tip string, others ...string) ([]LoggedCommit, error) {
	commits, err := r.log(ctx, append([]string{"--reverse", "--no-merges", tip, "--not"}, others...))
	return slices.DeleteFunc(commits, func(c LoggedCommit) bool { return c.author == ownEmail }), err
}

// show prints one commit in one of git's formats.
func (r *Repo) show(ctx context.Context, commit, format string) (string, error) {
	return r.git().line(ctx, "rev-list", "--max-count=1", "--no-commit-header", "--format="+format, commit, "--")
}

// Subject returns the first line of a commit's message.
func (r *Repo) Subject(ctx context.Context, commit string) (string, error) {
	return r.show(ctx, commit, "%s")
}

// Message returns a commit's whole message.
func (r *Repo) Message(ctx context.Context, commit string) (string, error) {
	message, err := r.show(ctx, commit, "%B")
	return strings.TrimSpace(message), err
}

var logCommand = []string{"log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H %at %ae%n%B"}

func (r *Repo) log(ctx context.Context, args []string, pathspecs ...string) ([]LoggedCommit, error) {
	out, err := r.git().run(ctx, slices.Concat(logCommand, args, []string{"--"}, pathspecs)...)
	return parseLog(out), err
}

func parseLog(out string) (commits []LoggedCommit) {
	for _, record := range splitNUL(out) {
		id, rest, _ := strings.Cut(record, " ")
		seconds, rest, _ := strings.Cut(rest, " ")
		author, message, _ := strings.Cut(rest, "\n")
		unix, _ := strconv.ParseInt(seconds, 10, 64)
		commits = append(commits, LoggedCommit{ID: id, Authored: time.Unix(unix, 0), Message: message, author: author})
	}
	return commits
}

// ContainsCommitChange reports whether the change that a commit made is in tip, or in one of its commits after since.
// An empty since means after the commit's parent. A commit that git has collected is not contained.
func (r *Repo) ContainsCommitChange(ctx context.Context, tip, since, commit string) (bool, error) {
	parent, err := r.lookup(ctx, commit+"^")
	if err != nil || parent == "" {
		return false, err
	}
	return r.ContainsChange(ctx, tip, cmp.Or(since, parent), parent, commit)
}

// A CommittedFile is a file of the caller's checkout that is as a commit left it.
type CommittedFile struct {
	Given   string // as the caller spelt it
	Path    string // from the top of the checkout
	Message string // of that commit
}

// LastCommitsOf finds the commit that last changed each file. It leaves out a file that is outside the caller's checkout,
// has been edited since that commit, or has had none since the given time.
func (r *Repo) LastCommitsOf(ctx context.Context, files []string, since time.Time) (found []CommittedFile, err error) {
	given := map[string]string{}
	top, _ := filepath.EvalSymlinks(r.Here)
	for _, file := range files {
		full, _ := filepath.Abs(file)
		folder, _ := filepath.EvalSymlinks(filepath.Dir(full))
		if path, err := filepath.Rel(top, filepath.Join(folder, filepath.Base(file))); err == nil && filepath.IsLocal(path) {
			given[path] = file
		}
	}
	if len(given) == 0 {
		return nil, nil
	}
	_, edited, err := r.Uncommitted(ctx)
	if err != nil {
		return nil, err
	}
	args := []string{"log", "-z", "--no-show-signature", "--no-renames", "--name-only", "--format=/%B", fmt.Sprint("--max-age=", since.Unix()), "--"}
	for path := range given {
		args = append(args, ":(top,literal)"+path)
	}
	fields, err := git{dir: r.Here}.list(ctx, args...)
	message := ""
	for _, field := range fields {
		field = strings.TrimPrefix(field, "\n")
		if text, isCommit := strings.CutPrefix(field, "/"); isCommit { // no path begins so
			message = text
		} else if file := given[field]; file != "" && !slices.Contains(edited, field) {
			found = append(found, CommittedFile{file, field, message})
			delete(given, field)
		}
	}
	return found, err
}

// Describe names a commit for a message, by its short id and its subject.
func (r *Repo) Describe(ctx context.Context, commit string) (string, error) {
	out, err := r.show(ctx, commit, "%h %s")
	id, subject, _ := strings.Cut(out, " ")
	return id + " " + text.Quote(text.Clip(subject, 60)), err
}

// LastMessages returns the messages of a commit and of its newest ancestors, without those of merges.
func (r *Repo) LastMessages(ctx context.Context, commit string, most int) (messages []string, err error) {
	commits, err := r.log(ctx, []string{"--no-merges", "--max-count=" + strconv.Itoa(most), commit})
	for _, c := range commits {
		messages = append(messages, strings.TrimSpace(c.Message))
	}
	return messages, err
}

// CommitsTouching lists, newest first, up to limit commits of tip that change any of the paths, and that other lacks.
func (r *Repo) CommitsTouching(ctx context.Context, tip, other string, limit int, paths []string) ([]LoggedCommit, error) {
	const mostPaths = 100
	var pathspecs []string
	for _, path := range paths[:min(len(paths), mostPaths)] {
		pathspecs = append(pathspecs, ":(top,literal)"+path)
	}
	commits, err := r.log(ctx, []string{"--no-merges", tip, "^" + other}, pathspecs...)
	return commits[:min(len(commits), limit)], err
}
