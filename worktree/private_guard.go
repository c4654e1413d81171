package worktree

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/sandbox"
)

// writing returns a runner that may write the files of the checkout at path.
func (r *Repo) writing(path string) git {
	admin := r.adminDir(path)
	g := r.in(path, admin)
	if isSandboxed(admin) {
		g.common = r.Common
	}
	return g
}

// guarded returns the runner as it must be for a sandboxed checkout. A process there can swap a link in for a folder just
// before git writes a file into it. So git can write only the checkout, its index and the git folder, and has the git
// folder at mountPoint, a path that no link can guess.
func (g git) guarded(mountPoint string) (_ git, err error) {
	m := sandbox.Mounts{}
	m.Read("/")
	m.Write(g.dir)
	m.WriteAs(mountPoint, g.common)
	g.env = slices.Clone(g.env)
	for i, entry := range g.env {
		if index, isIndex := strings.CutPrefix(entry, "GIT_INDEX_FILE="); isIndex {
			m.Write(filepath.Dir(index))
		} else if admin, isAdmin := strings.CutPrefix(entry, "GIT_DIR="+g.common); isAdmin {
			g.env[i] = "GIT_DIR=" + mountPoint + admin
		}
	}
	m.Read(filepath.Join(g.dir, ".git"))
	g.prefix, err = sandbox.Policy{Mounts: m}.Prefix(g.dir)
	return g, err
}
