package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// errNotRepo means that a folder is in no git repository.
var errNotRepo = errors.New("not a git repository")

// Repo is a repository. Its paths are absolute and free of symlinks.
type Repo struct {
	// Common is the git directory that all checkouts share: the repository's identity.
	Common string
	// Main is the main checkout, or "" if the repository is bare.
	Main string
	// Here is the checkout that Open's folder is in, or "" if it is in none.
	Here string

	scratch string // the folder that takes new objects, under ReadOnly
}

// Open finds the repository that dir is in. An ordinary checkout or linked
// worktree costs no git call, and any other layout costs one.
func Open(ctx context.Context, dir string) (*Repo, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return nil, noGit(err)
	}
	abs, err := filepath.Abs(dir)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNotRepo, err)
	}
	if info, err := os.Stat(abs); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%w: %q is not a folder", errNotRepo, abs)
	}
	if repo := openOrdinary(abs); repo != nil {
		return repo, nil
	}
	return openByGit(ctx, abs)
}

// openOrdinary returns nil wherever git might answer differently.
func openOrdinary(dir string) *Repo {
	if os.Getenv("GIT_CEILING_DIRECTORIES") != "" {
		return nil
	}
	for !exists(filepath.Join(dir, ".git")) {
		if exists(filepath.Join(dir, "HEAD")) || dir == filepath.Dir(dir) {
			return nil
		}
		dir = filepath.Dir(dir)
	}
	common := filepath.Join(dir, ".git")
	if admin := readLink(common, "gitdir: "); admin != "" {
		common = readLink(filepath.Join(admin, "commondir"), "")
	}
	if resolved, err := filepath.EvalSymlinks(common); err != nil || resolved != common || filepath.Base(common) != ".git" {
		return nil
	}
	config, err := os.ReadFile(filepath.Join(common, "config"))
	if err != nil || !bytes.Contains(config, []byte("\tbare = false\n")) || bytes.Contains(config, []byte("\tworktree =")) {
		return nil
	}
	return &Repo{Common: common, Main: filepath.Dir(common), Here: dir}
}

func openByGit(ctx context.Context, dir string) (*Repo, error) {
	// Outside a checkout the last option fails, after the others have printed.
	out, err := git{dir: dir}.line(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir", "--show-toplevel")
	lines := strings.Split(out, "\n")
	switch {
	case len(lines) < 2 && err != nil && strings.Contains(err.Error(), "not a git repository"):
		return nil, apperr.Errorf("%w: %q", errNotRepo, dir).WithHint("run this inside one, or pass --repo PATH")
	case len(lines) < 2 && err != nil:
		return nil, err
	case len(lines) < 2 || len(lines) > 3 || !filepath.IsAbs(lines[0]):
		if _, err := Version(ctx); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("the path of the repository at %q has a line break", dir)
	}
	repo := &Repo{Common: lines[0]}
	if len(lines) == 3 {
		repo.Here = lines[2]
	}
	if repo.Here != "" && lines[1] == repo.Common {
		repo.Main = repo.Here
	} else {
		repo.Main = mainCheckout(repo.Common)
	}
	return repo, nil
}

// mainCheckout reads the two settings that git itself writes to say where a
// git directory's checkout is.
func mainCheckout(common string) string {
	config, _ := os.ReadFile(filepath.Join(common, "config"))
	if _, rest, ok := strings.Cut(string(config), "\tworktree = "); ok {
		path, _, _ := strings.Cut(rest, "\n")
		return relativeTo(common, strings.Trim(path, `"`))
	}
	if filepath.Base(common) != ".git" || bytes.Contains(config, []byte("\tbare = true\n")) {
		return ""
	}
	return filepath.Dir(common)
}

// git runs in the repository, and in a checkout only if it has a main one.
func (r *Repo) git() git {
	g := git{dir: cmp.Or(r.Main, r.Common)}
	if r.scratch != "" {
		return g.with("GIT_OBJECT_DIRECTORY=" + r.scratch)
	}
	return g
}

// in runs git in a linked worktree. Its git directory is named outright: were
// the .git file deleted, git would find some enclosing repository instead.
func (r *Repo) in(path, admin string) git {
	g := r.git().with("GIT_DIR="+admin, "GIT_WORK_TREE="+path)
	g.dir = path
	return g
}

// readLink reads one of git's files that hold a path, or returns "".
func readLink(file, prefix string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<16 {
		return ""
	}
	data, _ := os.ReadFile(file)
	path, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if !ok || path == "" {
		return ""
	}
	return relativeTo(filepath.Dir(file), path)
}

func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
