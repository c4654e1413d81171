package proc

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// A Checkout is a folder in which a worker or a check runs. In this package, every other checkout of the same
// repository is "foreign". That is usually the main checkout, but a controller's worktree is foreign to its workers.
type Checkout struct {
	Dir string
	// Main is the main checkout, and GitDir is the git folder that all checkouts share.
	Main, GitDir string
	// Scratch is a folder outside Dir for the files that the environment needs. It is made on demand.
	Scratch string
	// Tracked lists the repository's source files. It is called only if something leads to a foreign checkout.
	Tracked func() ([]string, error)
}

// Env builds the environment of a worker or a check from its caller's. Whatever led to the sources of a foreign
// checkout leads to the same place in c.Dir. To that end it also mends untracked links and virtualenvs in c.Dir, so
// call it again after a command that may have made some. It writes only in c.Dir and c.Scratch.
func (c Checkout) Env(ctx context.Context, inherited []string) (Env, error) {
	r := newRedirector(c)
	r.uvEnvironment = Env{Vars: inherited}.Get("UV_PROJECT_ENVIRONMENT")
	r.mendCheckout()
	env := Env{Dir: c.Dir}
	for _, entry := range CleanEnv(inherited) {
		if name, value, _ := strings.Cut(entry, "="); value != "" {
			entry = name + "=" + r.variable(name, value)
		}
		env.Vars = append(env.Vars, entry)
	}
	env.Vars = append(env.Vars, "PWD="+c.Dir)
	env.Vars = append(env.Vars, r.cargoDirs(env)...)
	env.Vars = append(env.Vars, r.inheritTrust(ctx, env)...)
	r.inspectGlobalPython(ctx, env)
	slices.Sort(r.leaks)
	env.Leaks = slices.Compact(r.leaks)
	return env, errors.Join(r.errs...)
}

// searchPaths are the variables that list folders in which to look for code.
var searchPaths = []string{
	"PATH", "PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH",
}

// namesUserFiles reports whether a variable says where the user's settings and logins are. It must stay as it is, even
// if the repository is the user's home folder.
func namesUserFiles(name string) bool {
	return slices.Contains([]string{"HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"}, name) ||
		strings.HasPrefix(name, "XDG_") || strings.HasPrefix(name, "WAVEDECK_")
}

// variable returns the value that a variable must have in the checkout.
func (r *redirector) variable(name, value string) string {
	switch {
	case namesUserFiles(name), name == miseTrust: // redirected, it would trust files that have changed
		return value
	case name == "VIRTUAL_ENV", name == "UV_PROJECT_ENVIRONMENT" && filepath.IsAbs(value) && isVirtualenv(value):
		return r.virtualenv(value)
	case slices.Contains(buildVariables, name):
		return r.buildDir(name, value)
	case name == "GOWORK":
		return r.goWork(value)
	case slices.Contains(searchPaths, name):
		var dirs []string
		for _, dir := range filepath.SplitList(value) {
			dirs = append(dirs, r.searchDir(name, dir)...)
		}
		return strings.Join(dirs, string(filepath.ListSeparator))
	}
	return r.replacePaths(value, r.source)
}

// searchDir returns the folders that replace one folder of a search path.
func (r *redirector) searchDir(name, dir string) []string {
	if !filepath.IsAbs(dir) {
		return []string{dir}
	}
	dir = filepath.Clean(dir)
	if venv := filepath.Dir(dir); filepath.Base(dir) == "bin" && isVirtualenv(venv) {
		return []string{filepath.Join(r.virtualenv(venv), "bin")}
	}
	var dirs []string
	rel, isForeign := r.locate(dir)
	if isForeign {
		dirs = append(dirs, filepath.Join(r.Dir, rel))
	}
	holdsSources := isForeign && r.isSource(rel)
	mayHoldLinks := isForeign || name == "NODE_PATH"
	switch {
	case holdsSources && name != "PATH":
		return dirs
	case holdsSources, mayHoldLinks && r.hasWorkspaceLinks(dir):
		// The tools and packages that were installed there are still needed.
		mirror := r.scratchFor(dir)
		r.note(r.mirror(dir, mirror))
		return append(dirs, mirror)
	}
	return append(dirs, dir)
}

// scratchFor returns the place in Scratch for what replaces path.
func (r *redirector) scratchFor(path string) string {
	return filepath.Join(r.Scratch, shortHash(resolve(path)), filepath.Base(path))
}

func shortHash(s string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(s))) }

// goWork returns the value of GOWORK for the checkout. If the file is not tracked, it makes a copy that uses the
// checkout's modules.
func (r *redirector) goWork(path string) string {
	if own := r.source(path); own != path || !filepath.IsAbs(path) {
		return own
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return path // go says what is wrong
	}
	work, err := modfile.ParseWork(path, data, nil)
	if err != nil {
		r.leakf("GOWORK names a file that wavedeck cannot read: %v", err)
		return path
	}
	redirected := false
	redirect := func(line *modfile.Line, dir string) {
		dir = absolute(filepath.Dir(path), dir)
		own := r.source(dir)
		redirected = redirected || own != dir
		line.Token[len(line.Token)-1] = modfile.AutoQuote(own)
	}
	for _, use := range work.Use {
		redirect(use.Syntax, use.Path)
	}
	for _, replace := range work.Replace {
		if isFolder := replace.New.Version == ""; isFolder {
			redirect(replace.Syntax, replace.New.Path)
		}
	}
	if !redirected {
		return path
	}
	own := r.scratchFor(path)
	r.note(replaceFile(own, string(modfile.Format(work.Syntax)), 0o600))
	return own
}
