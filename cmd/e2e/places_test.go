package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
	"github.com/wavedeck/wavedeck/internal/testkit/slow"
)

// lands takes one agent from brief to a landed commit and a pruned worktree.
func (w world) lands(flags ...string) {
	w.T.Helper()
	w.agent("a", "RUN: echo new > new; "+blocked, append(flags, "--check=test -e new")...)
	w.gate(exitPerson, "blocked")
	w.Expect(exitOK, "send", "a", "RUN: "+done)
	w.gate(exitOK, "released", "--verify")
	w.contains(w.JSON(exitOK, "read", "a").Text, "scripted")
	w.Expect(exitOK, "land", "a")
	equal(w, "pruned", len(w.JSON(exitOK, "prune", "--apply").Removed), 1)
}

func TestWorkLandsFromAnyKindOfFolder(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	for name, try := range map[string]func(w world){
		"a subfolder": func(w world) {
			world{w.In(w.Repo.Path("sub"))}.lands()
			equal(w, "landed", w.Repo.Read("new"), "new\n")
		},
		"a linked worktree": func(w world) {
			linked := filepath.Join(w.Tmp, "linked")
			w.Repo.Git("worktree", "add", "-b", "topic", linked)
			world{w.In(linked)}.lands()
			equal(w, "landed on its branch", w.read("linked/new"), "new\n")
			equal(w, "landed on main", w.Repo.Has("new"), false)
		},
		"a bare repository": func(w world) {
			bare := filepath.Join(w.Tmp, "bare.git")
			w.Repo.Git("clone", "--bare", ".", bare)
			world{w.In(bare)}.lands()
			equal(w, "landed", gittest.At(w.T, bare).Git("show", "main:new"), "new")
		},
		"a branch named wave": func(w world) {
			w.Repo.Git("branch", "wave")
			w.lands()
		},
		"a detached HEAD": func(w world) {
			w.Repo.Git("checkout", "--detach")
			w.plain("adrift", "touch f; "+done, "--check=true")
			w.gate(exitOK, "released", "--verify")
			w.contains(w.JSON(exitUsage, "land", "adrift").Error, "branch")
			w.Expect(exitOK, "stop", "adrift")
			w.lands("--base=main")
		},
		"no commits": func(w world) {
			empty := w.In(gittest.Empty(w.T).Dir)
			w.contains(empty.JSON(exitUsage, "dispatch", "--", "true").Error, "no commits")
			equal(w, "workers", len(empty.JSON(exitOK, "ls").Workers), 0)
		},
		"odd paths and a very long home": func(w world) {
			const odd = `it's "é" $x; y`
			real, link := filepath.Join(w.Tmp, odd), filepath.Join(w.Tmp, "link")
			w.Repo.Git("clone", ".", filepath.Join(real, odd))
			w.must(os.Symlink(real, link))
			longHome := filepath.Join(link, strings.Repeat("long home ", 20))
			world{w.In(filepath.Join(link, odd)).With("WAVEDECK_HOME=" + longHome)}.lands()
			equal(w, "landed", w.read(filepath.Join(real, odd, "new")), "new\n")
		},
	} {
		t.Run(name, func(t *testing.T) { try(newWorld(t, "sub/file", "")) })
	}
}

func TestControlCodesFromAWorkerNeverReachTheTerminal(t *testing.T) {
	w := newWorld(t)
	const controlCodes = "\x1b]52;c;aGk=\a\u202e"
	// Control codes go in its output, in a file's name, and in the name and the status of a malformed report.
	const script = `printf '\033[31m\342\200\256x' | tee "$(printf 'f\033[2J')"
printf '{"status":"\\u001b"}' > "$WAVEDECK_REPORTS/$(printf '\033')".json; ` + done
	w.plain("a", script, "--prompt=title "+controlCodes, `--check=cat f*; false`)
	w.ended("a")
	for _, args := range [][]string{
		{"verify", "a"}, {"gate", "a"}, {"ls", "--changes"}, {"show", "a"}, {"read", "a"}, {"diff", "a"},
		{"handoff"}, {"show", controlCodes},
	} {
		result := w.Run(args...)
		printed := result.Stdout + result.Stderr
		if printed == "" || strings.ContainsAny(printed, "\x1b\a\u202e") {
			t.Errorf("%q printed %q", args, printed)
		}
	}
}
