package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/disk"
	"github.com/wavedeck/wavedeck/internal/listing"
)

// In a plain repository, wavedeck writes a new worktree's few files itself, as gitrepository-layout describes them.
// "git worktree add" is not safe from a power cut (see mendHalfRegistered). It also reads every other worktree three times,
// so a wave's time would grow with the square of its size.

// register makes an empty worktree at path, and returns its admin folder, which is locked as unfinished. The worktree is on
// a new branch that starts at commit. If branch is "" it is detached there, and if commit is "" the branch exists.
func (r *Repo) register(ctx context.Context, path, branch, commit string) (admin string, err error) {
	r.mendHalfRegistered()
	if commit == "" { // git knows whether another worktree has the branch, as in a rebase
		return r.registerByGit(ctx, path, path, branch)
	}
	if !r.isPlain() || !isObjectID(commit) || r.adminDir(path) != "" {
		if branch == "" {
			return r.registerByGit(ctx, path, "--detach", path, commit)
		}
		return r.registerByGit(ctx, path, "--no-track", "-b", branch, path, commit)
	}
	head := commit
	if branch != "" {
		if _, err := r.git().run(ctx, "branch", "--no-track", "--", branch, commit); err != nil {
			return "", err
		}
		head = "ref: " + heads + branch
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return "", err
	}
	if admin, err = r.newAdminDir(filepath.Base(path)); err != nil {
		return "", err
	}
	if err := os.Mkdir(filepath.Join(admin, "logs"), 0o777); err != nil {
		return "", errors.Join(err, listing.RemoveAll(admin))
	}
	// History expects this entry, since git writes it too.
	firstMove := fmt.Sprintf("%s %s wavedeck <%s> %d +0000", strings.Repeat("0", len(commit)), commit, ownEmail, time.Now().Unix())
	gitFile := filepath.Join(realPath(path), ".git")
	// Git ignores an admin folder that has no gitdir, so it never sees one that is half written.
	for _, file := range []struct{ path, line string }{
		{filepath.Join(admin, "locked"), unfinished},
		{filepath.Join(admin, "commondir"), "../.."},
		{filepath.Join(admin, "HEAD"), head},
		{filepath.Join(admin, "logs", "HEAD"), firstMove},
		{filepath.Join(admin, "gitdir"), gitFile},
		{gitFile, "gitdir: " + admin},
	} {
		if err := os.WriteFile(file.path, []byte(file.line+"\n"), 0o666); err != nil {
			return "", errors.Join(err, listing.RemoveAll(admin))
		}
	}
	return admin, nil
}

// registerByGit is register for any repository. It runs "git worktree add" with args.
func (r *Repo) registerByGit(ctx context.Context, path string, args ...string) (admin string, err error) {
	add := []string{"worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", unfinished}
	if args[0] == "--detach" {
		add = append([]string{"-c", notSparse}, add...)
	}
	if _, err := r.git().run(ctx, append(add, args...)...); err != nil {
		return "", err
	}
	if admin = r.adminDir(path); admin == "" {
		return "", r.missing(path)
	}
	return admin, disk.Sync(admin) // in place of the HEAD of zeros
}

// isPlain reports whether git would give a new worktree nothing but the files that register writes. It would do more under
// an extension, such as reftable or a config for each worktree, in a sparse checkout, and in a shared repository.
func (r *Repo) isPlain() bool {
	config, err := os.ReadFile(filepath.Join(r.Common, "config"))
	config = bytes.ToLower(config)
	isSpecial := bytes.Contains(config, []byte("[extensions")) || bytes.Contains(config, []byte("sharedrepository"))
	isSparse := exists(filepath.Join(r.Common, "info", "sparse-checkout"))
	return err == nil && !isSpecial && !isSparse && r.isOrdinary()
}

// newAdminDir makes an admin folder. As git does, it adds a number to a name that is taken.
func (r *Repo) newAdminDir(name string) (string, error) {
	first := filepath.Join(r.Common, "worktrees", name)
	if err := os.MkdirAll(filepath.Dir(first), 0o777); err != nil {
		return "", err
	}
	for n, admin := 1, first; ; n, admin = n+1, first+strconv.Itoa(n) {
		if err := os.Mkdir(admin, 0o777); !errors.Is(err, fs.ErrExist) {
			return admin, err
		}
	}
}
