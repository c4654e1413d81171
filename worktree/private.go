package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"github.com/wavedeck/wavedeck/internal/listing"
	"github.com/wavedeck/wavedeck/internal/sandbox"
)

// A sandboxed checkout has two git folders. Outside, it is an ordinary worktree. Inside, a private git folder is mounted
// at the real one's path, and borrows the real objects. No git outside a sandbox ever runs on the private folder, since
// it would obey that folder's config. SyncPrivateGit keeps the two in step.
//
// The private folder is kept in the worktree's admin folder, so it goes when that does.
const (
	sandboxFolder   = "wavedeck-sandbox"
	borrowedObjects = "/run/wavedeck/objects" // where a sandbox sees the real objects
)

// privateGit is the private git folder of one checkout.
type privateGit struct {
	repo        *Repo
	path, admin string // of the checkout, outside
}

func (p privateGit) file(name string) string { return filepath.Join(p.admin, sandboxFolder, name) }
func (p privateGit) dir() string             { return p.file("git") }

// ownAdmin is the private folder's counterpart of the admin folder, from the private folder's top.
func (p privateGit) ownAdmin() string { return filepath.Join("worktrees", filepath.Base(p.admin)) }

// privateGitOf returns the private git folder of the checkout at path, and reports whether it exists.
func (r *Repo) privateGitOf(path string) (privateGit, bool) {
	admin := r.adminDir(path)
	return privateGit{r, path, admin}, isSandboxed(admin)
}

func isSandboxed(admin string) bool {
	return admin != "" && exists(filepath.Join(admin, sandboxFolder))
}

// MakePrivateGit gives the checkout at path a private git folder, unless it has one. The branch is the checkout's own,
// or "" for one that has none. Git in the sandbox refuses to check out the branch base, which wavedeck moves.
func (r *Repo) MakePrivateGit(ctx context.Context, path, branch, base string) error {
	p, isMade := r.privateGitOf(path)
	if isMade {
		return nil
	} else if p.admin == "" {
		return r.missing(path)
	}
	var refs string
	var config []string
	var head headState
	var reads errgroup.Group
	reads.Go(func() (err error) {
		refs, err = r.git().run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", heads, "refs/remotes/", "refs/tags/")
		return err
	})
	reads.Go(func() (err error) {
		config, err = r.git().list(ctx, "config", "--local", "--includes", "--list", "-z")
		return err
	})
	reads.Go(func() (err error) {
		head, err = r.readHead(ctx, p.admin)
		return err
	})
	if err := reads.Wait(); err != nil {
		return err
	}
	headFile := "ref: " + heads + branch
	if head.detached {
		headFile = head.commit
	}
	// It is built under another name, so that it appears whole.
	staging := filepath.Join(p.admin, sandboxFolder+".new")
	gitDir := filepath.Join(staging, "git")
	if err := errors.Join(listing.RemoveAll(staging), copyAdmin(p.admin, filepath.Join(gitDir, p.ownAdmin()))); err != nil {
		return err
	}
	files := map[string]string{
		"HEAD":                              "ref: " + heads + "wavedeck-main-checkout\n",
		"config":                            privateConfig(config),
		"packed-refs":                       refs,
		"refs/heads/.keep":                  "\n",
		"objects/info/alternates":           borrowedObjects + "\n",
		filepath.Join(p.ownAdmin(), "HEAD"): headFile + "\n",
	}
	for _, name := range []string{"shallow", "info/exclude", "info/attributes"} {
		content, _ := os.ReadFile(filepath.Join(r.Common, name))
		files[name] = string(content)
	}
	if base != "" { // a worktree that stands for the user's checkout
		const standIn = "worktrees/wavedeck.base/"
		files[standIn+"HEAD"], files[standIn+"commondir"] = "ref: "+heads+base+"\n", "../..\n"
		files[standIn+"gitdir"], files[standIn+"locked"] = "/outside-the-sandbox/.git\n", "it is the user's\n"
	}
	for name, content := range files {
		if content == "" {
			continue
		}
		file := filepath.Join(gitDir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
			return err
		}
	}
	if err := (syncState{Branch: branch, Head: head.commit}).save(filepath.Join(staging, stateFile)); err != nil {
		return err
	}
	return os.Rename(staging, filepath.Join(p.admin, sandboxFolder))
}

// copyAdmin copies an admin folder without its refs and reflogs, whose format may not be the private folder's.
func copyAdmin(admin, to string) error {
	return fs.WalkDir(os.DirFS(admin), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "logs" || name == "refs" || name == "reftable" || name == sandboxFolder+".new"):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o700)
		}
		return copyIndex(filepath.Join(admin, name), filepath.Join(to, name))
	})
}

// MountCheckout lets a sandbox work in the checkout at path, with its private git folder in place of the real one.
func (r *Repo) MountCheckout(m sandbox.Mounts, path string) error {
	p, isMade := r.privateGitOf(path)
	if !isMade {
		return r.missing(path)
	}
	p.mount(m)
	hooks := filepath.Join(r.Common, "hooks")
	m.ReadAs(hooks, hooks)
	m.Write(path)
	// Git outside follows this file.
	m.Read(filepath.Join(path, ".git"))
	return nil
}

func (p privateGit) mount(m sandbox.Mounts) {
	objects := filepath.Join(p.repo.Common, "objects")
	m.WriteAs(p.repo.Common, p.dir())
	m.ReadAs(borrowedObjects, objects)
	// git-lfs looks beside the borrowed objects.
	m.ReadAs(filepath.Join(borrowedObjects, "..", "lfs", "objects"), filepath.Join(p.repo.Common, "lfs", "objects"))
	alternates, _ := os.ReadFile(filepath.Join(objects, "info", "alternates"))
	for folder := range strings.SplitSeq(string(alternates), "\n") {
		m.Reveal(folder)
	}
}

// inside returns a runner for the private git folder. Its sandbox holds that, the checkout as read-only, and the system's
// programs.
func (p privateGit) inside(ctx context.Context) (git, error) {
	// The git on PATH may be a wrapper that needs the home folder.
	programs, err := p.repo.git().line(ctx, "--exec-path")
	if err != nil {
		return git{}, err
	}
	mounts := sandbox.System(filepath.Dir(filepath.Dir(programs)))
	p.mount(mounts)
	mounts.Read(p.path)
	workTree := "/"
	if exists(p.path) {
		workTree = p.path
	}
	prefix, err := sandbox.Policy{Mounts: mounts, Network: &sandbox.Network{}, EndsWithCommand: true}.Prefix(workTree)
	g := git{dir: "/", confined: append(prefix, filepath.Join(programs, "git"))}
	return g.with("GIT_DIR="+filepath.Join(p.repo.Common, p.ownAdmin()), "GIT_WORK_TREE="+workTree).with(ownIdentity...), err
}

// changedSubmodules returns those of the submodules that have edits or new commits.
func changedSubmodules(ctx context.Context, inside git, submodules []string) ([]string, error) {
	command := []string{"--literal-pathspecs", "diff-files", "-z", "--name-only", "--ignore-submodules=none", "--"}
	return inside.list(ctx, append(command, submodules...)...)
}

// submoduleWork is the function of that name, for the submodules that were cloned in the sandbox.
func (p privateGit) submoduleWork(ctx context.Context) []string {
	return submoduleWork(ctx, filepath.Join(p.dir(), p.ownAdmin(), "modules"), func(module string) (git, error) {
		inside, err := p.inside(ctx)
		return inside.with("GIT_DIR=" + p.repo.Common + strings.TrimPrefix(module, p.dir())), err
	})
}

// hasStash reports whether the sandbox has stashed work, which no ref outside holds.
func (p privateGit) hasStash() bool {
	info, err := os.Lstat(filepath.Join(p.dir(), "logs", "refs", "stash"))
	return err == nil && info.Size() > 0
}

const stateFile = "state.json"

// syncState is what the two git folders had when they were last in step.
type syncState struct {
	Branch string `json:"branch"`
	Head   string `json:"head"`
	Reflog []byte `json:"reflog"` // of the private HEAD
}

func (s syncState) save(path string) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600)
}
