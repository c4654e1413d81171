package worktree

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Inventory is all that would go with a worktree and its branch.
type Inventory struct {
	// Snapshot has no Commit. If the folder is gone it is the last commit's
	// tree, or empty when the branch is gone too.
	Snapshot
	Gone bool
	// KeepReason, unless empty, is why someone may not have finished with it.
	KeepReason string
	// Ignored lists the ignored files, and folders with a final slash.
	Ignored []string

	branchTip string
	tips      []string // of the commits that no other branch, tag or remote has
}

// HasHistory reports whether there are commits or staged files that exist nowhere else.
func (h Inventory) HasHistory() bool { return len(h.tips)+len(h.staged) > 0 }

// Inspect takes stock of the worktree at path and its branch. The known
// commits, such as its fork, are not counted as its own.
func (r *Repo) Inspect(ctx context.Context, path, branch string, known ...string) (h Inventory, err error) {
	admin := r.adminDir(path)
	if h.branchTip, err = r.git().lookup(ctx, heads+branch); err != nil {
		return h, err
	}
	if h.Gone = !exists(path) || isUnfinished(admin); h.Gone {
		h.Head = cmp.Or(detachedHead(admin), h.branchTip)
		if h.Head != "" {
			h.Tree, err = r.git().lookup(ctx, h.Head+"^{tree}")
		}
	} else if h.Snapshot, err = r.Capture(ctx, path); err == nil {
		err = r.inspectFiles(ctx, &h, path, admin)
	}
	if err != nil {
		return h, err
	}
	own, err := r.ownCommits(ctx, &h, admin, branch, known)
	if err != nil {
		return h, err
	}
	if admin == "" {
		return h, nil
	}
	h.Uncaptured = append(h.Uncaptured, submoduleWork(ctx, filepath.Join(admin, "modules"))...)
	if exists(filepath.Join(admin, "locked")) && !isUnfinished(admin) {
		h.Uncaptured = append(h.Uncaptured, `it is under "git worktree lock"`)
	}
	shared := ""
	if h.Head != h.branchTip && h.Head != "" && h.branchTip != "" {
		shared, err = r.mergeBase(ctx, h.Head, h.branchTip)
	}
	switch {
	case paused(admin) != "":
		h.KeepReason = paused(admin) + " is paused in it"
	case h.Head == h.branchTip:
	case own[h.Head] && shared != h.Head && detachedHead(admin) != "":
		h.KeepReason = "it has commits on a detached HEAD"
	case own[h.branchTip] && shared != h.branchTip:
		h.KeepReason = fmt.Sprintf("branch %q has commits that its worktree has not", branch)
	}
	return h, err
}

func detachedHead(admin string) string {
	head, _ := os.ReadFile(filepath.Join(admin, "HEAD"))
	if admin == "" || strings.HasPrefix(string(head), "ref:") {
		return ""
	}
	return strings.TrimSpace(string(head))
}

// ownCommits finds the commits that only this worktree and its branch lead to,
// through their reflogs too, and notes their tips.
func (r *Repo) ownCommits(ctx context.Context, h *Inventory, admin, branch string, known []string) (map[string]bool, error) {
	starts := []string{h.Head, h.branchTip}
	files := []string{filepath.Join(r.Common, "logs", heads, branch)}
	if admin != "" {
		for _, name := range []string{"logs/HEAD", "ORIG_HEAD", "MERGE_HEAD", "MERGE_AUTOSTASH", "rebase-merge/autostash", "rebase-apply/autostash"} {
			files = append(files, filepath.Join(admin, name))
		}
		_ = filepath.WalkDir(filepath.Join(admin, "refs"), func(name string, _ fs.DirEntry, err error) error {
			files = append(files, name)
			return err
		})
	}
	for _, file := range files {
		data, _ := os.ReadFile(file)
		for line := range strings.Lines(string(data)) {
			words := strings.Fields(line) // one id, or a reflog's old and new
			starts = append(starts, words[:min(len(words), 2)]...)
		}
	}
	var revs strings.Builder
	for i, id := range slices.Concat(starts, known) {
		if len(id) < 40 || strings.Trim(id, "0123456789abcdef") != "" {
			continue
		}
		if i >= len(starts) {
			id = "^" + id
		}
		fmt.Fprintln(&revs, id)
	}
	out, err := r.git().input(revs.String()).run(ctx, "rev-list", "--ignore-missing", "--parents", "--topo-order", "--stdin", "--not", "--exclude="+branch, "--branches", "--tags", "--remotes")
	own, isParent := map[string]bool{}, map[string]bool{}
	for line := range strings.Lines(out) {
		ids := strings.Fields(line)
		if own[ids[0]] = true; !isParent[ids[0]] {
			h.tips = append(h.tips, ids[0])
		}
		for _, parent := range ids[1:] {
			isParent[parent] = true
		}
	}
	return own, err
}

// inspectFiles lists the ignored files, and walks the rest for what git status
// passes over in silence: a repository inside a tracked folder, an unreadable folder.
func (r *Repo) inspectFiles(ctx context.Context, h *Inventory, path, admin string) error {
	ignored := map[string]bool{}
	list := func(g git, prefix string) error {
		names, err := g.list(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
		for _, name := range names {
			ignored[prefix+name] = true
		}
		return err
	}
	copied, err := copies(admin)
	if err != nil {
		return err
	}
	if err := list(r.in(path, admin), ""); err != nil {
		return err
	}
	slices.Sort(copied)
	return fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		_, isCopy := slices.BinarySearch(copied, name)
		switch dir := filepath.Dir(name); {
		case err != nil:
			h.Uncaptured = append(h.Uncaptured, fmt.Sprintf("%q cannot be read", name))
		case entry.IsDir() && ignored[name+"/"]:
			h.Ignored = append(h.Ignored, name+"/")
			return fs.SkipDir
		case ignored[name] || isCopy:
			h.Ignored = append(h.Ignored, name)
		case entry.IsDir() && entry.Name() == ".git":
			if phrase := fmt.Sprintf("%q is a nested repository", dir); !slices.Contains(h.Uncaptured, phrase) {
				h.Uncaptured = append(h.Uncaptured, phrase)
			}
			return fs.SkipDir
		case entry.Name() == ".git" && dir != ".":
			return list(git{dir: filepath.Join(path, dir)}, dir+"/")
		}
		return nil
	})
}

// submoduleWork names the submodule repositories under dir, checked out or not,
// that have commits which no remote has. They would go with the worktree.
func submoduleWork(ctx context.Context, dir string) (phrases []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		module := filepath.Join(dir, entry.Name())
		if exists(filepath.Join(module, "HEAD")) {
			g := git{dir: module}.with("GIT_DIR="+module, "GIT_WORK_TREE="+module)
			if out, err := g.run(ctx, "rev-list", "--max-count=1", "--all", "--reflog", "--not", "--remotes"); err != nil || out != "" {
				phrases = append(phrases, fmt.Sprintf("submodule %q has commits that no remote has", entry.Name()))
			}
			module = filepath.Join(module, "modules")
		}
		phrases = append(phrases, submoduleWork(ctx, module)...)
	}
	return phrases
}
