//go:build agents

package rig

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/model"
)

// The model in these tests follows each brief to the letter. Nobody answers a permission prompt,
// so one would end a gate as stalled.

// obey makes the model obedient, and adds a check to the repository that no agent would run without asking.
func (u *user) obey() {
	u.model.Obedient = true
	u.write(filepath.Base(u.repo)+"/check.sh", "test -s \"$1\" && echo \"checked $1\"\n")
	// Gemini closes a command's pty 200 ms after the command ends. On a busy machine, it has not always read the output
	// by then. With pipes, it reads to the end.
	u.write(".gemini/settings.json", `{"tools":{"shell":{"enableInteractiveShell":false}},`+dotfiles[".gemini/settings.json"][1:])
	u.git("add", ".")
	u.git("commit", "-qm", "Add a check")
}

// toolSaid checks that some tool call gave the model a text.
func (u *user) toolSaid(text string) {
	u.Helper()
	if !slices.ContainsFunc(u.model.Requests(), func(r model.Request) bool {
		return strings.Contains(strings.Join(r.Results, "\n"), text)
	}) {
		u.Errorf("no tool call gave %q; the last gave %q", text, u.lastRequest().Results)
	}
}

// handedIn checks that the worker's report holds the obedient model's findings.
func (u *user) handedIn(name string) {
	u.Helper()
	path := u.wavedeck(0, "gate", name, "--timeout", patience, "--stall", "2s").Report.File
	if b, err := os.ReadFile(path); err != nil || strings.TrimSpace(string(b)) != strings.TrimSpace(model.Findings) {
		u.Errorf("%s handed in %q, %v", name, b, err)
	}
}

func (u *user) landedFiles() string { return u.git("show", "--name-only", "--format=", "main") }

// The agent plays both the impl worker and its reviewer.
func TestObedientWorkIsReviewedAndLands(t *testing.T) {
	each(t, all, func(u *user, agent string) {
		u.obey()
		u.dispatch(agent, `---
owns: work.txt
check:
  - sh check.sh work.txt
  - sh check.sh README.* 2>&1 && sh check.sh check.sh '(a, b)' | grep checked
review: true
---
Do the work.
`, "--permission-mode", "acceptEdits")
		u.gate("released")
		u.toolSaid("checked work.txt")
		u.toolSaid("checked check.sh")
		u.handedIn("w")

		u.wavedeck(0, "gate", "w", "--verify")
		u.wavedeck(0, "dispatch", "--ready", "--wait", patience)
		u.handedIn("w-review")
		u.toolSaid("+The work.")

		u.wavedeck(0, "land", "w")
		if files := u.landedFiles(); files != "work.txt" {
			u.Errorf("the landed commit has %q", files)
		}
	})
}

func TestObedientReaderHandsInItsFindings(t *testing.T) {
	cases := []string{"gemini default", "claude default", "claude dontAsk"} // where the agent may edit nothing else
	for _, agent := range all {
		cases = append(cases, agent+" acceptEdits")
	}
	each(t, cases, func(u *user, both string) {
		agent, mode, _ := strings.Cut(both, " ")
		u.obey()
		u.dispatch(agent, "---\nkind: reader\n---\nLook for faults.\n", "--permission-mode", mode)
		u.handedIn("w")
		u.wavedeck(0, "gate", "w", "--verify")
	})
}

func TestObedientClaudeAsController(t *testing.T) {
	u := newUser(t)
	u.obey()
	u.dispatch("claude", "Build the shop.\n",
		"--role", "controller", "--permission-mode", "acceptEdits", "--check", "sh check.sh part.txt")
	u.gate("released")
	u.toolSaid("checked part.txt")
	u.wavedeck(0, "land", "w")
	if files := u.landedFiles(); files != "part.txt" {
		t.Errorf("the landed commit has %q", files)
	}
}

// The grant for a check does not cover a longer command.
func TestOnlyTheCheckAsWrittenIsGranted(t *testing.T) {
	each(t, []string{"opencode", "gemini", "claude"}, func(u *user, agent string) {
		u.obey()
		u.dispatch(agent, "RUN: sh check.sh README.md\nRUN: sh check.sh README.md more\n",
			"--permission-mode", "acceptEdits", "--check", "sh check.sh README.md")
		u.gate("stalled")
		if results := u.lastRequest().Results; len(results) != 1 {
			u.Errorf("the agent ran %d commands, want only the check: %q", len(results), results)
		}
	})
}

// The commands are those under "One task" in the README. The user has made settings and a hook, and is asked nothing.
func TestObedientClaudeTakesTheFirstTaskOfTheReadme(t *testing.T) {
	u := newUser(t)
	u.write("shop/login.txt", "Sing in\n")
	u.write("shop/Makefile", "test:\n\ttest -f installed && grep 'Sign in' login.txt\n")
	u.write("shop/.gitignore", "installed\n")
	u.obey()
	u.wavedeck(0, "init")
	settings, err := os.ReadFile(u.home + "/shop/.wavedeck.toml")
	if err != nil {
		t.Fatal(err)
	}
	u.write("shop/.wavedeck.toml", "setup = 'touch installed'\n"+string(settings))
	hook := u.write("shop/.git/hooks/pre-commit", "#!/bin/sh\ngit diff --cached --name-only >>"+u.home+"/hook-saw\n")
	if err := os.Chmod(hook, 0o755); err != nil {
		t.Fatal(err)
	}
	u.model.Improvise = func(string) string {
		return "RUN: rm login.txt\nWRITE: login.txt Sign in\nRUN: make test\nWAVEDECK: report --status done"
	}

	u.wavedeck(0, "dispatch", "Fix the typo on the login page")
	u.wavedeck(0, "gate", "--timeout", patience)
	tree := u.wavedeck(0, "show", "1").Worker.Worktree
	u.toolSaid("Sign in")
	u.wavedeck(0, "land", "1", "--prune")

	if files, text := u.landedFiles(), u.git("show", "main:login.txt"); files != "login.txt" || text != "Sign in" {
		t.Errorf("the landed commit has %q, and the page says %q", files, text)
	}
	if saw, err := os.ReadFile(u.home + "/hook-saw"); !strings.Contains(string(saw), "login.txt") {
		t.Errorf("the hook saw %q: %v", saw, err)
	}
	if _, err := os.Stat(tree); filepath.Base(tree) != "fix-the-typo-on" || !os.IsNotExist(err) {
		t.Errorf("the worktree %q was not pruned: %v", tree, err)
	}
}

// The commands are those under "A first wave" in the README.
func TestFirstWaveOfTheReadme(t *testing.T) {
	each(t, []string{"claude", "codex"}, func(u *user, agent string) {
		u.obey()
		u.model.Improvise = func(message string) string {
			switch {
			case strings.Contains(message, "Keep people signed in"):
				return "WAVEDECK: report --status blocked --note 'Which token store?'"
			case strings.Contains(message, "Use the existing token store."):
				return "WRITE: src/auth/store.txt Tokens.\nRUN: sh check.sh src/auth/store.txt\n" +
					"WAVEDECK: report --status done"
			}
			return "HOLD: search is still at work when auth lands"
		}
		const brief = "---\nagent: %s\nowns: src/%s\ncheck: sh check.sh src/%[2]s/store.txt\n---\n%s\n"
		auth := u.write("auth.md", fmt.Sprintf(brief, agent, "auth", "Keep people signed in between visits."))
		search := u.write("search.md", fmt.Sprintf(brief, agent, "search", "Add a search box."))

		u.wavedeck(0, "init")
		u.wavedeck(0, "dispatch", auth, search)
		blocked := u.wavedeck(3, "gate", "--any", "auth,search", "--timeout", patience)
		if blocked.Report.Note != "Which token store?" {
			u.Fatalf("the first gate gave %+v", blocked)
		}
		u.wavedeck(0, "resume", "auth", "Use the existing token store.")
		u.wavedeck(0, "gate", "--any", "auth,search", "--rework", "--timeout", patience)
		tree := u.wavedeck(0, "show", "auth").Worker.Worktree
		u.wavedeck(0, "land", "auth")
		u.wavedeck(0, "prune", "--apply")

		if files := u.landedFiles(); files != "src/auth/store.txt" {
			u.Errorf("the landed commit has %q", files)
		}
		if _, err := os.Stat(tree); filepath.Base(tree) != "auth" || !os.IsNotExist(err) {
			u.Errorf("the worktree %q was not pruned: %v", tree, err)
		}
	})
}

func TestAnObedientReaderHandsInFromASubfolder(t *testing.T) {
	each(t, all, func(u *user, agent string) {
		u.write("shop/web/index.html", "Hello\n")
		u.obey()
		u.dispatch(agent, "Read the page.", "--kind", "reader", "--dir", "web", "--permission-mode", "acceptEdits")
		u.handedIn("w")
	})
}

func TestAnAgentOpensAScreenshotWithNoPrompt(t *testing.T) {
	const path = ".wavedeck-report/evidence/shot.png"
	calls := map[string]string{
		"claude": `CALL: Read {"file_path": "` + path + `"}`,
		"codex":  "RUN: head -c 4 " + path + " | tail -c 3",
	}
	each(t, []string{"claude", "codex"}, func(u *user, agent string) {
		var shot bytes.Buffer
		if err := png.Encode(&shot, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
			u.Fatal(err)
		}
		file := filepath.Join(u.TempDir(), "shot.png")
		if err := os.WriteFile(file, shot.Bytes(), 0o644); err != nil {
			u.Fatal(err)
		}
		u.dispatch(agent, "Look.\n"+calls[agent]+"\nWAVEDECK: report --status done", "--evidence", file, "--permission-mode", "acceptEdits")
		u.wavedeck(0, "gate", "w", "--timeout", patience)
		if last := u.lastRequest(); !strings.Contains(last.Body, `"image/png"`) && !strings.Contains(last.Results[0], "PNG") {
			u.Errorf("it read %q", last.Results[0])
		}
	})
}
