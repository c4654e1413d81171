// Package gittest builds real scratch repositories for tests. They never read the user's home folder or git config.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// isolateTest gives the rest of the test, and its children, an empty home folder with a git identity.
// Such a test cannot be parallel. A package with parallel tests calls Main instead.
func isolateTest(t testing.TB) {
	t.Helper()
	if err := isolate(TempDir(t), t.Setenv); err != nil {
		t.Fatal(err)
	}
}

// Main isolates a whole test binary and runs it: os.Exit(gittest.Main(m)).
func Main(m *testing.M) int {
	home, err := os.MkdirTemp("", "gittest")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	if err := isolate(home, func(name, value string) { _ = os.Setenv(name, value) }); err != nil {
		panic(err)
	}
	return m.Run()
}

// marker is set to the home folder while that is a scratch one.
const marker = "GITTEST_HOME"

// refFormatVariable chooses the ref format of every repository that the tests make: "files" or "reftable".
const refFormatVariable = "GITTEST_REF_FORMAT"

const baseConfig = `[user]
name = Test
email = test@example.invalid
[init]
defaultBranch = main
[gc]
auto = 0
[maintenance]
auto = false
`

func isolate(home string, setenv func(name, value string)) error {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "XDG_") {
			setenv(name, "") // so that a test's clean-up restores it
			_ = os.Unsetenv(name)
		}
	}
	setenv("HOME", home)
	setenv(marker, home)
	setenv("GIT_CONFIG_NOSYSTEM", "1")
	config := baseConfig
	if format := os.Getenv(refFormatVariable); format != "" {
		config += "[init]\ndefaultRefFormat = " + format + "\n"
	}
	return os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(config), 0o600)
}

// TempDir is t.TempDir without symlinks, as git reports paths.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Repo is a checkout. Its methods fail the test on any error.
type Repo struct {
	Dir string
	t   testing.TB
}

// New makes a repository on branch main with one commit: README.md, and the
// given files as path, content, path, content... It calls isolateTest unless that
// or Main has been called.
func New(t testing.TB, files ...string) *Repo {
	t.Helper()
	r := Empty(t)
	r.Write("README.md", "# scratch\n")
	r.Commit("Start", files...)
	return r
}

// Empty is New without the commit.
func Empty(t testing.TB) *Repo {
	t.Helper()
	if home := os.Getenv(marker); home == "" || home != os.Getenv("HOME") {
		isolateTest(t)
	}
	parent := At(t, TempDir(t))
	parent.Git("init", "--quiet", "--template=", "repo")
	return At(t, parent.Path("repo"))
}

// At wraps a checkout that exists, such as a worker's worktree.
func At(t testing.TB, dir string) *Repo { return &Repo{Dir: dir, t: t} }

// Path returns the absolute path of a file in the checkout.
func (r *Repo) Path(name string) string { return filepath.Join(r.Dir, name) }

// Try runs git and returns its trimmed output, both streams, and its error.
func (r *Repo) Try(args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir = r.Dir
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

// Git runs git and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	out, err := r.Try(args...)
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

// Write writes files given as path, content, path, content... One that starts
// with "#!" is executable.
func (r *Repo) Write(files ...string) {
	r.t.Helper()
	for i := 0; i < len(files); i += 2 {
		path, content := r.Path(files[i]), files[i+1]
		mode := os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		r.check(os.MkdirAll(filepath.Dir(path), 0o755))
		r.check(os.WriteFile(path, []byte(content), mode))
	}
}

// Read returns a file's content.
func (r *Repo) Read(name string) string {
	r.t.Helper()
	data, err := os.ReadFile(r.Path(name))
	r.check(err)
	return string(data)
}

// Has reports whether a file or folder exists.
func (r *Repo) Has(name string) bool {
	_, err := os.Lstat(r.Path(name))
	return err == nil
}

// Remove deletes a file or folder.
func (r *Repo) Remove(name string) {
	r.t.Helper()
	r.check(os.RemoveAll(r.Path(name)))
}

// Commit writes files as Write does, commits everything, and returns the id.
func (r *Repo) Commit(subject string, files ...string) string {
	r.t.Helper()
	r.Write(files...)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "-m", subject)
	return r.Head()
}

// RefLock returns the path of the file that git holds while it changes a ref, such as "refs/heads/main".
func (r *Repo) RefLock(ref string) string {
	r.t.Helper()
	common := r.Git("rev-parse", "--path-format=absolute", "--git-common-dir")
	if _, err := os.Stat(filepath.Join(common, "reftable")); err == nil {
		return filepath.Join(common, "reftable", "tables.list.lock")
	}
	return filepath.Join(common, ref+".lock")
}

// Head returns the id of the commit checked out.
func (r *Repo) Head() string {
	r.t.Helper()
	return r.Git("rev-parse", "HEAD")
}

func (r *Repo) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
