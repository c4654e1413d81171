package worktree

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An Authorship says whether the user wrote a text of one file in the main checkout. The evidence is the reflog of the
// user's own checkouts. A commit's author is none: anyone can give any name, and a worker's work lands under the user's.
type Authorship struct {
	ctx  context.Context //nolint:containedctx // it lives for one question, and reads git only as far as that needs
	git  git
	file string

	isUnknowable bool // the file is not what git would have at its path
	isUsersLink  bool // it is an untracked link to a file outside the checkout

	written map[string]string // the commits that the user made, each with the commit that HEAD was at before
	copied  map[string]bool   // the commits that a rebase, a cherry-pick, a revert or a merge made for the user
	stashed map[string]bool   // the commits of the stashes that were made on the checkout's branch

	ownChanges, allChanges []fileChange
	hasAllChanges          bool
	versions               map[string]string // the file's text, by commit
	err                    error
}

// A fileChange is a commit that changed the file.
type fileChange struct {
	commit  string
	parents []string
	at      int64
}

// ReadAuthorship reads the reflogs for a file at the top of the main checkout. isWorkers tells the linked worktrees that
// are not the user's.
func (r *Repo) ReadAuthorship(ctx context.Context, file string, isWorkers func(path string) bool) (*Authorship, error) {
	a := &Authorship{
		ctx: ctx, git: git{dir: r.Main}, file: file,
		written: map[string]string{}, copied: map[string]bool{}, stashed: map[string]bool{}, versions: map[string]string{},
	}
	// On macOS, a tracked file with other capitals answers to the same name.
	tracked := splitNUL(a.run("", "ls-files", "-z", "--", ":(icase)"+file))
	a.isUnknowable = slices.ContainsFunc(tracked, func(name string) bool { return name != file })
	if path := filepath.Join(r.Main, file); isSymlink(path) {
		target, err := filepath.EvalSymlinks(path)
		a.isUnknowable = true
		a.isUsersLink = err == nil && len(tracked) == 0 && !strings.HasPrefix(target, r.Main+"/")
	}
	if a.isUnknowable {
		return a, a.err
	}
	a.readReflog("HEAD")
	byWorkers := map[string]bool{}
	for _, admin := range slices.Sorted(slices.Values(r.adminDirs())) {
		head := "worktrees/" + filepath.Base(admin) + "/HEAD"
		if path := worktreeOf(admin); path != "" && !isWorkers(path) {
			a.readReflog(head)
			continue
		}
		for _, line := range a.reflog(head, "%H %gs") {
			if commit, message, _ := strings.Cut(line, " "); isCommitting(message) {
				byWorkers[commit] = true
			}
		}
	}
	a.readMergedBranches(byWorkers)
	if commits := slices.Collect(maps.Keys(a.written)); len(commits) > 0 {
		a.ownChanges = a.changes(strings.Join(commits, "\n")+"\n", "--no-walk", "--stdin")
	}
	return a, a.err
}

func isSymlink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// run runs git, and keeps the first error.
func (a *Authorship) run(input string, args ...string) (out string) {
	if a.err == nil {
		out, a.err = a.git.input(input).run(a.ctx, args...)
	}
	return out
}

// reflog returns the lines of a reflog, oldest first.
func (a *Authorship) reflog(ref, format string) []string {
	out := a.run("", "log", "--walk-reflogs", "--ignore-missing", "--no-show-signature", "-z", "--format="+format, ref, "--")
	lines := splitNUL(out)
	slices.Reverse(lines)
	return lines
}

func (a *Authorship) readReflog(ref string) {
	before := ""
	for _, line := range a.reflog(ref, "%H %gs") {
		commit, message, _ := strings.Cut(line, " ")
		command, _, _ := strings.Cut(message, ": ")
		switch action := actionOf(message); {
		case isCommitting(message):
			a.written[commit] = before
		case action != switched && action != reset && command != landAction && command != "am":
			a.copied[commit] = true
		}
		before = commit
	}
}

func isCommitting(reflogMessage string) bool {
	command, _, _ := strings.Cut(reflogMessage, ": ")
	return slices.Contains([]string{"commit", "commit (initial)", "commit (amend)", "commit (merge)"}, command)
}

// readMergedBranches finds the commits of a worktree that the user has removed, and whose branch they have merged. The
// branch's reflog does not say in which worktree a commit was made, so none counts that a worker is known to have had.
func (a *Authorship) readMergedBranches(byWorkers map[string]bool) {
	var unclaimed []string
	for _, c := range a.changes("", "HEAD", "--not", "--glob="+pins+"*", "--branches="+DefaultBranchPrefix+"*") {
		if _, isWritten := a.written[c.commit]; !isWritten && !byWorkers[c.commit] {
			unclaimed = append(unclaimed, c.commit)
		}
	}
	if len(unclaimed) == 0 {
		return
	}
	const most = 20
	branches := a.run("", "for-each-ref", "--merged=HEAD", "--sort=-committerdate", "--count="+strconv.Itoa(most), "--format=%(refname)", heads)
	for branch := range strings.FieldsSeq(branches) {
		before := ""
		for _, line := range a.reflog(branch, "%H %gs") {
			commit, message, _ := strings.Cut(line, " ")
			if isCommitting(message) && slices.Contains(unclaimed, commit) {
				a.written[commit] = before
			}
			before = commit
		}
	}
}

// isInHead reports whether HEAD has the commit.
func (a *Authorship) isInHead(commit string) bool {
	return a.run("", "rev-list", "--max-count=1", commit, "--not", "HEAD", "--") == ""
}

func (a *Authorship) readStashes() {
	branch := strings.TrimSpace(a.run("", "branch", "--show-current"))
	for _, line := range a.reflog("refs/stash", "%H %P%n%s") {
		ids, subject, _ := strings.Cut(line, "\n")
		if strings.HasPrefix(subject, "WIP on "+branch+": ") || strings.HasPrefix(subject, "On "+branch+": ") {
			for i, id := range strings.Fields(ids) {
				a.stashed[id] = i != 1 // the first parent is the commit that was checked out
			}
		}
	}
}

func (a *Authorship) changes(input string, revisions ...string) (changes []fileChange) {
	args := []string{"log", "--full-history", "--ignore-missing", "--no-show-signature", "--no-follow", "--format=%ct %H %P"}
	for line := range strings.Lines(a.run(input, slices.Concat(args, revisions, []string{"--", a.file})...)) {
		if fields := strings.Fields(line); len(fields) >= 2 {
			at, _ := strconv.ParseInt(fields[0], 10, 64)
			changes = append(changes, fileChange{fields[1], fields[2:], at})
		}
	}
	return changes
}

// version returns the file as a checkout of the commit would have it, or "" if it has none.
func (a *Authorship) version(commit string) string {
	content, isRead := a.versions[commit]
	if !isRead && commit != "" {
		if a.run(commit+":"+a.file+"\n", "cat-file", "--batch-check=%(objecttype)") == "blob\n" {
			content = a.run("", "cat-file", "--filters", commit+":"+a.file)
		}
		a.versions[commit] = content
	}
	return content
}

// IsUsers reports whether the user wrote a text that the file has now. isIn looks for it in a version of the file. An
// uncommitted text counts only with uncommitted.
//
// Git can put another commit's text into the files or the index, from where the user then commits it. So a text is not
// the user's if a commit from elsewhere, on any branch, had it first.
func (a *Authorship) IsUsers(isIn func(version string) bool, uncommitted bool) (bool, error) {
	if a.isUnknowable {
		return a.isUsersLink && uncommitted, nil
	}
	has := func(commit string) bool { return isIn(a.version(commit)) }
	adds := func(c fileChange) bool { return has(c.commit) && !slices.ContainsFunc(c.parents, has) }
	var writtenAt []int64
	for _, c := range a.ownChanges {
		if adds(c) && !has(a.written[c.commit]) {
			writtenAt = append(writtenAt, c.at)
		}
	}
	wasCommitted := len(writtenAt) > 0
	if !wasCommitted && (!uncommitted || has("HEAD")) {
		return false, a.err
	}
	if !a.hasAllChanges {
		a.readStashes()
		a.hasAllChanges = true
		a.allChanges = a.changes("", "--all", "--reflog", "FETCH_HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")
	}
	for _, c := range a.allChanges {
		if a.stashed[c.commit] || !adds(c) {
			continue
		}
		_, isWritten := a.written[c.commit]
		// A forge that squashes the user's commit gives the text back in a later one. Within one second, only that the
		// user has since pulled it tells it from a commit that they copied from.
		isLater := wasCommitted && c.at <= time.Now().Unix() &&
			(c.at > slices.Min(writtenAt) || c.at == slices.Min(writtenAt) && a.isInHead(c.commit))
		if !wasCommitted || !isWritten && !a.copied[c.commit] && !isLater {
			return false, a.err
		}
	}
	return a.err == nil, a.err
}
