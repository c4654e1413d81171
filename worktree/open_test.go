package worktree

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

func must[T any](value T, err error) T {
	ok(err)
	return value
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func TestOpen(t *testing.T) {
	src := gittest.New(t, "sub/deep/f", "x")
	top := gittest.At(t, gittest.TempDir(t))
	const odd = `é "it's" $x`
	top.Git("clone", "-q", src.Dir, odd)
	top.Git("-C", odd, "worktree", "add", "-q", "../linked")
	top.Git("-C", odd, "-c", "protocol.file.allow=always", "submodule", "add", "-q", src.Dir, "mod")
	top.Git("-C", odd+"/mod", "worktree", "add", "-q", "../../modtree")
	top.Git("clone", "-q", "--bare", src.Dir, "bare.git")
	top.Git("-C", "bare.git", "worktree", "add", "-q", "../ofbare")
	top.Git("clone", "-q", "--bare", src.Dir, "hub/.git")
	top.Git("clone", "-q", "--separate-git-dir", "apart.git", src.Dir, "apart")
	ok(os.Symlink(top.Path(odd+"/sub"), top.Path("link")))
	for dir, paths := range map[string][3]string{
		odd:                {odd + "/.git", odd, odd},
		odd + "/sub/deep":  {odd + "/.git", odd, odd},
		odd + "/.git/refs": {odd + "/.git", odd, ""},
		odd + "/mod/sub":   {odd + "/.git/modules/mod", odd + "/mod", odd + "/mod"},
		"modtree":          {odd + "/.git/modules/mod", odd + "/mod", "modtree"},
		"link":             {odd + "/.git", odd, odd},
		"linked/sub":       {odd + "/.git", odd, "linked"},
		"bare.git":         {"bare.git", "ofbare", ""},
		"ofbare":           {"bare.git", "ofbare", "ofbare"},
		"hub":              {"hub/.git", "", ""},
		"apart":            {"apart.git", "apart", "apart"},
	} {
		want := Repo{Common: paths[0], Main: paths[1], Here: paths[2]}
		for _, path := range []*string{&want.Common, &want.Main, &want.Here} {
			if *path != "" {
				*path = top.Path(*path)
			}
		}
		equal(t, *must(Open(t.Context(), top.Path(dir))), want)
		equal(t, must(must(Open(t.Context(), top.Path(dir))).Resolve(t.Context(), "")).Commit, src.Head())
	}
	for _, dir := range []string{top.Dir, top.Path("absent"), src.Path("README.md")} {
		if _, err := Open(t.Context(), dir); !errors.Is(err, ErrNotRepo) {
			t.Errorf("Open(%q): %v", dir, err)
		}
	}
}

func TestInheritedGitDirIsIgnored(t *testing.T) {
	a, b := gittest.New(t), gittest.New(t, "b", "b")
	want := a.Head()
	t.Setenv("GIT_DIR", b.Path(".git"))
	equal(t, must(must(Open(t.Context(), a.Dir)).Resolve(t.Context(), "")).Commit, want)
	equal(t, strings.Join(proc.WithoutGitVariables([]string{"GIT_DIR=x", "GIT_SSH=y", "A=GIT_DIR"}), " "), "GIT_SSH=y A=GIT_DIR")
}

func TestMissingOrOldGit(t *testing.T) {
	user, bin := gittest.New(t), gittest.At(t, t.TempDir())
	repo := must(Open(t.Context(), user.Dir))
	t.Setenv("PATH", bin.Dir)
	_, err := Open(t.Context(), user.Dir)
	equal(t, errors.Is(err, ErrGit), true)
	bin.Write("git", "#!/bin/sh\n[ $1 = version ] || exit 129\necho git version 2.30.2\n")
	_, err = repo.Files(t.Context(), "HEAD")
	equal(t, errors.Is(err, ErrGit) && strings.Contains(err.Error(), "2.30.2"), true)
}

func TestResolve(t *testing.T) {
	user := gittest.New(t)
	first := user.Head()
	user.Git("tag", "-a", "-m", "v1", "v1")
	user.Git("tag", "both")
	user.Git("update-ref", "refs/remotes/origin/main", first)
	second := user.Commit("Second", "main", "a file named as the branch")
	user.Git("branch", "both")
	repo := must(Open(t.Context(), user.Dir))
	for name, want := range map[string]Base{
		"":            {"refs/heads/main", second, "main"},
		"main":        {"refs/heads/main", second, "main"},
		"both":        {"refs/heads/both", second, "both"},
		"origin/main": {"refs/remotes/origin/main", first, ""},
		"v1":          {"refs/tags/v1", first, ""},
		"main~1":      {first, first, ""},
		first[:10]:    {first, first, ""},
	} {
		equal(t, must(repo.Resolve(t.Context(), name)), want)
		equal(t, must(repo.Resolve(t.Context(), want.Ref)), want)
	}
	for _, name := range []string{"nope", "--all", "v1..main", "README.md", "main:README.md", "^main"} {
		if _, err := repo.Resolve(t.Context(), name); err == nil || !strings.Contains(err.Error(), "is not a branch") {
			t.Errorf("Resolve(%q): %v", name, err)
		}
	}
	user.Git("checkout", "-q", "--detach")
	equal(t, must(repo.Resolve(t.Context(), "")), Base{second, second, ""})
	_, err := must(Open(t.Context(), gittest.Empty(t).Dir)).Resolve(t.Context(), "")
	equal(t, err.Error(), "this branch has no commits yet")
	equal(t, slices.Equal(must(repo.Files(t.Context(), second)), []string{"README.md", "main"}), true)
}

func TestFreeBranch(t *testing.T) {
	for taken, want := range map[string]string{
		"other": "wave/a", "wave/a": "wave/a.2", "wave/a/b/c wave/a.2": "wave/a.3", "wave": "wave-a", "Wave wave-a": "wave-a.2",
		"wave/ab": "wave/a", "wave/A": "wave/a.2", "Wave/a": "wave/a.2",
	} {
		user := gittest.New(t)
		for branch := range strings.FieldsSeq(taken) {
			user.Git("branch", branch)
		}
		repo := must(Open(t.Context(), user.Dir))
		equal(t, must(repo.FreeBranch(t.Context(), "wave/"+"a")), want)
		user.Git("pack-refs", "--all")
		equal(t, must(repo.FreeBranch(t.Context(), "wave/"+"a")), want)
		ok(repo.Create(t.Context(), filepath.Join(t.TempDir(), "a"), want, user.Head()))
	}
}
