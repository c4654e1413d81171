package worktree

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// LoggedCommit is a commit with what a rebase or an amendment keeps of it.
type LoggedCommit struct {
	ID       string
	Authored time.Time
	Message  string
}

// CommitsSince lists, newest first, the commits of tip that were made since the given time and whose messages hold
// any of the phrases.
func (r *Repo) CommitsSince(ctx context.Context, tip string, since time.Time, phrases ...string) ([]LoggedCommit, error) {
	args := []string{
		"log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H %at %B", "--fixed-strings",
		fmt.Sprintf("--max-age=%d", since.Unix()),
	}
	for _, phrase := range phrases {
		args = append(args, "--grep="+phrase)
	}
	records, err := r.git().list(ctx, append(args, tip, "--")...)
	var commits []LoggedCommit
	for _, record := range records {
		id, rest, _ := strings.Cut(record, " ")
		seconds, message, _ := strings.Cut(rest, " ")
		unix, _ := strconv.ParseInt(seconds, 10, 64)
		commits = append(commits, LoggedCommit{ID: id, Authored: time.Unix(unix, 0), Message: message})
	}
	return commits, err
}

// ContainsCommitChange reports whether the change that a commit made is in tip, or in one of its commits after since.
// An empty since means after the commit's parent. A commit that git has collected is not contained.
func (r *Repo) ContainsCommitChange(ctx context.Context, tip, since, commit string) (bool, error) {
	parent, err := r.git().lookup(ctx, commit+"^")
	if err != nil || parent == "" {
		return false, err
	}
	return r.ContainsChange(ctx, tip, cmp.Or(since, parent), parent, commit)
}

// HasBranch reports whether a local branch exists.
func (r *Repo) HasBranch(ctx context.Context, branch string) (bool, error) {
	id, err := r.git().lookup(ctx, heads+branch)
	return id != "", err
}
