package worktree

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Inventory is everything that would be lost by removing a worktree and its branch.
type Inventory struct {
	// Snapshot has no Commit. If the folder is gone, it has the last commit's tree. If the branch is gone too, it is
	// empty.
	Snapshot
	// Gone means that the worktree's folder is not there.
	Gone bool
	// KeepReason, unless empty, says why someone may not have finished with the worktree.
	KeepReason string
	IgnoredFiles

	branchTip string
	tips      []string // the newest of the commits that no other branch, tag or remote has
}

// HasHistory reports whether there are commits or staged files that exist nowhere else.
func (inv Inventory) HasHistory() bool { return len(inv.tips) > 0 || len(inv.staged) > 0 }

// Inspect makes the inventory of the worktree at path and its branch. The known commits, such as the one that it was
// forked from, do not count as its own.
func (r *Repo) Inspect(ctx context.Context, path, branch string, known ...string) (inv Inventory, err error) {
	admin := r.adminDir(path)
	if err := r.SyncPrivateGit(ctx, path); err != nil {
		inv.KeepReason = err.Error() // a worker that has wrecked its own git can still be discarded
	}
	inv.Gone = !exists(path) || isUnfinished(admin)
	if isUnfinished(admin) {
		admin = "" // it was never used, and git may not be able to read it
	}
	head, err := r.readHead(ctx, admin)
	if err != nil {
		return inv, err
	}
	if inv.branchTip, err = r.lookup(ctx, heads+branch); err != nil {
		return inv, err
	}
	if inv.Gone {
		inv.Snapshot, err = r.lastCommit(ctx, head, inv.branchTip)
	} else {
		err = r.inspectFiles(ctx, &inv, path, admin)
		inv.IgnoredFiles = r.sortIgnored(path, inv.Ignored)
	}
	if err != nil {
		return inv, err
	}
	own, err := r.ownCommits(ctx, worktreeRefs{admin, head, branch, inv.branchTip}, known)
	inv.tips = own.tips
	if err != nil || admin == "" {
		return inv, err
	}
	inv.Uncaptured = append(inv.Uncaptured, submoduleWork(ctx, filepath.Join(admin, "modules"), inModule)...)
	private, isSandboxed := r.privateGitOf(path)
	if isSandboxed {
		inv.Uncaptured = append(inv.Uncaptured, private.submoduleWork(ctx)...)
	}
	if exists(filepath.Join(admin, "locked")) {
		inv.Uncaptured = append(inv.Uncaptured, `it is under "git worktree lock"`)
	}
	operation, err := r.pausedOperation(ctx, admin)
	if err != nil {
		return inv, err
	}
	switch {
	case operation != "":
		inv.KeepReason = operation + " is paused in it"
	case isSandboxed && private.hasStash():
		inv.KeepReason = "it has a stash, which exists only in its sandbox"
	case inv.KeepReason == "":
		inv.KeepReason, err = r.describeSplit(ctx, inv, head, branch, own)
	}
	return inv, err
}

// lastCommit stands in for the snapshot of a worktree whose folder is gone.
func (r *Repo) lastCommit(ctx context.Context, head headState, branchTip string) (Snapshot, error) {
	commit := branchTip
	if head.detached {
		commit = head.commit
	}
	if commit == "" {
		return Snapshot{}, nil
	}
	tree, err := r.lookup(ctx, commit+"^{tree}")
	return Snapshot{Head: commit, Tree: tree}, err
}

// describeSplit returns a reason to keep a worktree if its HEAD or its branch has commits that the other lacks.
func (r *Repo) describeSplit(
	ctx context.Context, inv Inventory, head headState, branch string, own commitSet,
) (string, error) {
	if inv.Head == inv.branchTip {
		return "", nil
	}
	shared := ""
	if inv.Head != "" && inv.branchTip != "" {
		var err error
		if shared, err = r.MergeBase(ctx, inv.Head, inv.branchTip); err != nil {
			return "", err
		}
	}
	isAhead := func(commit string) bool { return own.commits[commit] && commit != shared }
	switch {
	case head.detached && isAhead(inv.Head):
		return "it has commits on a detached HEAD", nil
	case isAhead(inv.branchTip):
		return fmt.Sprintf("branch %q has commits that its worktree has not", branch), nil
	}
	return "", nil
}

// inspectFiles captures the worktree and lists its ignored files. It then walks the other files for what git status
// does not mention: a repository inside a tracked folder, and a folder that cannot be read.
func (r *Repo) inspectFiles(ctx context.Context, inv *Inventory, path, admin string) (err error) {
	if inv.Snapshot, err = r.SinceLastCapture().captureFiles(ctx, path); err != nil {
		return err
	}
	ignored := map[string]bool{}
	addIgnored := func(g git, prefix string) error {
		names, err := g.list(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
		for _, name := range names {
			ignored[prefix+name] = true
		}
		return err
	}
	if err := addIgnored(r.in(path, admin), ""); err != nil {
		return err
	}
	copied, err := copies(admin)
	if err != nil {
		return err
	}
	for _, name := range copied {
		ignored[name] = true
	}
	return fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		dir := filepath.Dir(name)
		switch {
		case err != nil:
			inv.Uncaptured = append(inv.Uncaptured, fmt.Sprintf("%q cannot be read", name))
		case entry.Name() == ReportFolder && entry.IsDir() && isUnusedReportFolder(filepath.Join(path, name)):
			return fs.SkipDir
		case entry.IsDir() && ignored[name+"/"]:
			inv.Ignored = append(inv.Ignored, name+"/")
			return fs.SkipDir
		case ignored[name]:
			inv.Ignored = append(inv.Ignored, name)
		case entry.IsDir() && entry.Name() == ".git":
			phrase := fmt.Sprintf("%q is a nested repository", dir)
			if !slices.Contains(inv.Uncaptured, phrase) {
				inv.Uncaptured = append(inv.Uncaptured, phrase)
			}
			return fs.SkipDir
		case entry.Name() == ".git" && isSandboxed(admin): // no git may run in a folder that a sandbox set up
		case entry.Name() == ".git" && dir != ".": // a submodule, which has ignore rules of its own
			return addIgnored(git{dir: filepath.Join(path, dir)}, dir+"/")
		}
		return nil
	})
}

// submoduleWork describes each submodule repository under dir that has commits which no remote has. It includes those
// that are not checked out. All of them would be deleted with the worktree.
func submoduleWork(ctx context.Context, dir string, open func(module string) (git, error)) (phrases []string) {
	entries, _ := os.ReadDir(dir) // absent without submodules
	for _, entry := range entries {
		module := filepath.Join(dir, entry.Name())
		if !entry.IsDir() {
			continue
		}
		if !exists(filepath.Join(module, "HEAD")) { // a folder in a submodule's path
			phrases = append(phrases, submoduleWork(ctx, module, open)...)
			continue
		}
		unpushed := ""
		g, err := open(module)
		if err == nil {
			unpushed, err = g.run(ctx, "rev-list", "--max-count=1", "--all", "--reflog", "--not", "--remotes")
		}
		if err != nil || unpushed != "" {
			phrases = append(phrases, fmt.Sprintf("submodule %q has commits that no remote has", entry.Name()))
		}
		phrases = append(phrases, submoduleWork(ctx, filepath.Join(module, "modules"), open)...)
	}
	return phrases
}

func inModule(module string) (git, error) {
	return git{dir: module}.with("GIT_DIR="+module, "GIT_WORK_TREE="+module), nil
}

// worktreeRefs names a worktree and its branch. Either may be gone.
type worktreeRefs struct {
	admin     string
	head      headState
	branch    string
	branchTip string
}

// A commitSet is the commits that only one worktree and its branch lead to.
type commitSet struct {
	commits map[string]bool
	tips    []string // the commits that are not a parent of another one
}

// ownCommits finds the commits that would become unreachable without a worktree and its branch. It follows their
// reflogs and the refs of paused operations too. Refs and reflogs are read through git, because with reftable they are
// not files.
func (r *Repo) ownCommits(ctx context.Context, of worktreeRefs, known []string) (commitSet, error) {
	revisions, err := r.reflogEntries(ctx, of)
	if err != nil {
		return commitSet{}, err
	}
	revisions = append(revisions, of.head.commit, of.branchTip)
	if of.admin != "" && r.leadsOnlyTo(known, of.admin, revisions) {
		return commitSet{}, nil
	}
	g := r.git()
	args := []string{"rev-list", "--ignore-missing", "--parents", "--topo-order", "--stdin"}
	if of.admin != "" {
		g = r.at(of.admin)
		args = append(args, "--glob=refs/worktree", "--glob=refs/bisect", "--glob=refs/rewritten")
		revisions = append(revisions, "ORIG_HEAD", "MERGE_AUTOSTASH")
		// These are files with any ref format.
		for _, name := range []string{"MERGE_HEAD", "rebase-merge/autostash", "rebase-apply/autostash"} {
			ids, _ := os.ReadFile(filepath.Join(of.admin, name))
			revisions = append(revisions, strings.Fields(string(ids))...)
		}
	}
	for _, commit := range known {
		revisions = append(revisions, "^"+commit)
	}
	revisions = slices.DeleteFunc(revisions, func(revision string) bool { return revision == "" || revision == "^" })
	args = append(args, "--not", "--exclude="+of.branch, "--branches", "--tags", "--remotes")
	out, err := g.input(strings.Join(revisions, "\n")+"\n").run(ctx, args...)

	own := commitSet{commits: map[string]bool{}}
	isParent := map[string]bool{}
	for line := range strings.Lines(out) { // "COMMIT PARENT...", children first
		ids := strings.Fields(line)
		own.commits[ids[0]] = true
		if !isParent[ids[0]] {
			own.tips = append(own.tips, ids[0])
		}
		for _, parent := range ids[1:] {
			isParent[parent] = true
		}
	}
	return own, err
}

// leadsOnlyTo reports whether the commits are all known ones, and the admin folder plainly names no other.
func (r *Repo) leadsOnlyTo(known []string, admin string, commits []string) bool {
	refs, _ := os.ReadDir(filepath.Join(admin, "refs"))
	if len(refs) > 0 || r.usesReftable() || paused(admin) != "" || exists(filepath.Join(admin, "MERGE_AUTOSTASH")) {
		return false
	}
	before, _ := os.ReadFile(filepath.Join(admin, "ORIG_HEAD"))
	isOwn := func(commit string) bool { return commit == "" || !slices.Contains(known, commit) }
	return !slices.ContainsFunc(append(strings.Fields(string(before)), commits...), isOwn)
}

// reflogEntries lists the commits that the worktree's HEAD and its branch have been on.
func (r *Repo) reflogEntries(ctx context.Context, of worktreeRefs) ([]string, error) {
	g := r.git()
	var refs []string
	if of.branchTip != "" {
		refs = append(refs, heads+of.branch)
	}
	if of.admin != "" {
		g = r.at(of.admin)
		refs = append(refs, "HEAD")
	}
	if len(refs) == 0 {
		return nil, nil
	}
	args := slices.Concat([]string{"rev-list", "--walk-reflogs"}, refs, []string{"--"})
	if of.admin != "" && of.head.commit == "" {
		// Git cannot walk the reflog of a HEAD that is on no commit. Taking every reflog keeps more, and loses nothing.
		args = []string{"rev-list", "--no-walk", "--reflog"}
	}
	return g.fields(ctx, args...)
}
