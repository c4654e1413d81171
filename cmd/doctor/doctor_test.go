package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
	"github.com/wavedeck/wavedeck/worktree"
)

// newRepo makes a repository, and gives the test an empty state home.
func newRepo(t *testing.T) *gittest.Repo {
	t.Setenv("WAVEDECK_HOME", filepath.Join(t.TempDir(), "state"))
	return gittest.New(t)
}

// expectFinding fails the test unless a finding about the repository has this level, and a fix that contains fix.
func expectFinding(t *testing.T, all []Finding, level Level, fix string) {
	t.Helper()
	for _, f := range all {
		if f.Name == "repo" && f.Level == level && strings.Contains(f.Mend, fix) {
			return
		}
	}
	t.Fatalf("no %s with %q among %+v", level, fix, all)
}

func TestAStaleGitLockIsFound(t *testing.T) {
	for name, lockIn := range map[string]func(*gittest.Repo) string{
		"the index": func(repo *gittest.Repo) string { return repo.Path(".git/index.lock") },
		"a branch":  func(repo *gittest.Repo) string { return repo.RefLock("refs/heads/main") },
	} {
		t.Run(name, func(t *testing.T) {
			repo := newRepo(t)
			lock, anHourAgo := lockIn(repo), time.Now().Add(-time.Hour)
			if err := errors.Join(os.WriteFile(lock, nil, 0o600), os.Chtimes(lock, anHourAgo, anHourAgo)); err != nil {
				t.Fatal(err)
			}
			all, err := Examine(t.Context(), repo.Dir)
			if err != nil {
				t.Fatal(err)
			}
			expectFinding(t, all, warning, lock)
		})
	}
}

func TestARepositoryThatGitRefusesIsAProblem(t *testing.T) {
	repo := newRepo(t)
	t.Setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1") // git's own way to test safe.directory without a second user
	all, err := Examine(t.Context(), repo.Dir)
	if !errors.Is(err, ErrUnfit) {
		t.Fatalf("got %v, want ErrUnfit", err)
	}
	expectFinding(t, all, problem, "safe.directory")
}

func TestAnAgentNewerThanTheLastTestedIsAWarning(t *testing.T) {
	dir := t.TempDir()
	for name, version := range map[string]string{"pi": "pi 1.100.0", "codex": "codex-cli 0.99.0", "kimi": "unknown flag"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho "+version), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
	var f findings
	f.checkAgents(t.Context(), settings.Settings{})
	warnings := slices.DeleteFunc(f, func(found Finding) bool { return found.Level == fine })
	if len(warnings) != 1 || !strings.Contains(warnings[0].Detail, "is version 1.100.0") {
		t.Errorf("the warnings are %v", warnings)
	}
}

func TestOwnCommentsAreSaidToNotifyNobody(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for _, c := range []struct {
		settings settings.Settings
		want     bool
	}{{settings.Settings{}, true}, {settings.Settings{NoComments: true}, false}, {settings.Settings{OnEvent: "true"}, false}} {
		var f findings
		f.checkForge(t.Context(), nil, c.settings)
		if said := slices.ContainsFunc(f, func(found Finding) bool { return strings.Contains(found.Detail, "does not notify you") }); said != c.want {
			t.Errorf("with %+v, the findings are %v", c.settings, f)
		}
	}
}

func TestAnInstallInSetupIsSuggestedForDeps(t *testing.T) {
	repo := &worktree.Repo{Main: t.TempDir()}
	for setup, want := range map[string]string{"npm ci && npm run build": `deps = "npm ci"`, "yarn build": "", "npm install left-pad": ""} {
		var f findings
		f.checkDeps(settings.Settings{Setup: []string{setup}}, repo)
		if (len(f) == 0) != (want == "") || len(f) > 0 && !strings.Contains(f[0].Mend, want) {
			t.Errorf("%q gives %v", setup, f)
		}
	}
}
