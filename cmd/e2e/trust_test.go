package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

// pull brings settings that were committed in another clone, under the user's own name.
func (w world) pull(settings string) {
	w.T.Helper()
	other := gittest.At(w.T, filepath.Join(gittest.TempDir(w.T), "other"))
	w.Repo.Git("clone", "--quiet", ".", other.Dir)
	other.Commit("Settings", ".wavedeck.toml", settings)
	w.Repo.Git("pull", "--quiet", "--ff-only", other.Dir)
}

// ran lists the files $T/ran-NAME that commands have made.
func (w world) ran() string {
	paths, err := filepath.Glob(w.Tmp + "/ran-*")
	w.must(err)
	return strings.ReplaceAll(strings.Join(paths, " "), w.Tmp+"/ran-", "")
}

func TestPulledCommandsWaitForApproval(t *testing.T) {
	w := newWorld(t)
	w.plain("old", "touch old; "+done, "--check=true")
	w.plain("boss", forever, "--role=controller")
	w.ended("old")
	const theirs = "setup = 'touch $T/ran-setup'\nteardown = 'touch $T/ran-teardown'\non-event = 'touch $T/ran-event'\n"
	w.pull(theirs)
	w.Repo.Write(".wavedeck.toml", theirs+"defaults.check = 'true # mine'\n")

	refusal := w.JSON(exitPerson, plainArgs("a", done)...).Error
	w.contains(refusal, "ran-setup", "ran-teardown", "ran-event", "wavedeck trust")
	equal(w, "the user's own check is asked about", strings.Contains(refusal, "mine"), false)
	w.Expect(exitPerson, plainArgs("a", done, "--yes")...)
	w.Expect(exitPerson, "run", w.brief("b", "kind: ops", done))
	w.Expect(exitPerson, "trust")
	w.contains(w.As("boss").JSON(exitUsage, "trust", "--yes").Error, "for a person")
	w.contains(w.mcp("--allow-unsafe").call("dispatch", `{"command": ["true"], "yes": true}`).text, "wavedeck trust")
	for _, command := range []string{"ls", "show old", "diff old", "gate old", "verify old", "land old --prune", "stop boss --force"} {
		w.Expect(exitOK, strings.Fields(command)...)
	}
	code, _ := w.converse(map[string]string{"Approve": "n"}, plainArgs("a", done)...)
	equal(w, "the exit after a no", code, exitPerson)
	equal(w, "what ran", w.ran(), "")

	code, shown := w.converse(map[string]string{"Approve": "y"}, plainArgs("a", done)...)
	w.contains(shown, "ran-setup")
	equal(w, "the exit after a yes", code, exitOK)
	w.ended("a")
	w.contains(w.ran(), "setup")
	w.plain("again", done)

	w.Repo.Git("checkout", "--", ".")
	w.pull(strings.Replace(theirs, "ran-setup", "ran-changed", 1))
	refusal = w.JSON(exitPerson, plainArgs("c", done)...).Error
	equal(w, "the commands that are asked about", strings.Count(refusal, "touch"), 1)
	w.contains(w.Expect(exitOK, "trust", "--yes").Stdout, "ran-changed")
	w.plain("c", done)

	// Another clone at the same path has no approvals.
	w.must(os.RemoveAll(w.Repo.Path(".git/wavedeck-approved")))
	w.Expect(exitPerson, plainArgs("d", done)...)
}

func TestALandedChangeToTheSettingsIsNotTheUsers(t *testing.T) {
	w := newWorld(t)
	w.plain("a", `echo "setup = 'touch \$T/ran-setup'" >.wavedeck.toml; `+done, "--owns=.wavedeck.toml", "--check=true")
	w.ended("a")
	w.Expect(exitOK, "land", "a")
	w.Repo.Git("commit", "--quiet", "--amend", "--message=Reworded")
	w.Expect(exitPerson, plainArgs("b", done)...)
	equal(w, "what ran", w.ran(), "")
}

func TestAWorkerKeepsItsCommandsOnAnotherBranch(t *testing.T) {
	settings := func(word string) string {
		return strings.ReplaceAll("setup = 'touch $T/ran-X-setup'\nteardown = 'touch $T/ran-X-teardown'\n"+
			"on-event = 'touch $T/ran-X-event'\nagents.mine.command = ['sh', '-c', 'touch a $T/ran-X-agent; sleep 999']\n", "X", word)
	}
	w := newWorld(t, ".wavedeck.toml", settings("first"))
	w.Expect(exitOK, "dispatch", "--name=a", "--agent=mine", "--interactive", "--check=true", "--hold")
	w.Repo.Git("switch", "--quiet", "--create", "other")
	w.Repo.Commit("Other settings", ".wavedeck.toml", settings("other"))
	w.Run("dispatch", "--ready", "--wait=1ms") // the agent has no prompt to reach
	w.Expect(exitOK, "exec", "a", "--", "sh", "-c", "until test -e a; do sleep 0.01; done")
	w.Expect(exitOK, "stop", "a", "--force")
	w.Expect(exitOK, "land", "a", "--prune")
	equal(w, "what ran", w.ran(), "first-agent first-event first-setup first-teardown")
}

func TestABypassOverTheUsersModeNeedsApprovalWhoeverWroteIt(t *testing.T) {
	w := newWorld(t, ".wavedeck.toml", "defaults.permission-mode = 'bypassPermissions'")
	dryRun := []string{"dispatch", "--dry-run", "--json", "--agent=scripted", "--prompt=Work"}
	w.File("config/wavedeck/config.toml", "defaults.permission-mode = 'acceptEdits'")
	w = world{w.With("XDG_CONFIG_HOME=" + w.Tmp + "/config")}
	w.Expect(exitPerson, dryRun...)
	w.Expect(exitOK, "trust", "--yes")
	w.contains(w.Expect(exitOK, dryRun...).Stdout, "bypassPermissions")
}

// A controller's own server starts workers with no sandbox, so it is held to the settings.
func TestAnMCPClientRunsOnlyWhatTheSettingsHave(t *testing.T) {
	w := newWorld(t, ".wavedeck.toml", "defaults.agent = 'mine'\ndefaults.check = 'true'\nagents.mine.command = ['true']\n")
	w.plain("boss", forever, "--role=controller")
	boss := world{w.As("boss")}
	c := boss.mcp()
	boss.plain("plain", "touch a; "+done)
	boss.agent("scripted", "RUN: "+blocked)
	boss.Expect(exitOK, "dispatch", "--name=held", "--prompt=Work", "--hold")
	w.Repo.Write("a.md", "---\ncheck: touch $T/ran-check\n---\nWork")
	w.Repo.Write("b.md", "---\nreview: true\nargs: -x\n---\nWork")
	const own = `["touch $T/ran-check"]`
	for _, call := range [][2]string{
		{"dispatch", `"prompt": "Work", "check": ` + own},
		{"dispatch", `"files": ["` + w.Repo.Path("a.md") + `"]`},
		{"dispatch", `"prompt": "Work", "agent": "scripted"`},
		{"dispatch", `"prompt": "Work", "best-of": ["mine", "scripted"]`},
		{"dispatch", `"prompt": "Work", "model": "a;b"`},
		{"dispatch", `"prompt": "Work", "permission-mode": "auto"`},
		{"dispatch", `"prompt": "Work", "role": "controller"`},
		{"dispatch", `"prompt": "Work", "interns": true`},
		{"dispatch", `"prompt": "Work", "auto-push": true`},
		{"dispatch", `"prompt": "Work", "yes": true`},
		{"dispatch", `"prompt": "RUN: touch $T/ran-pane", "pane": "scripted"`},
		{"dispatch", `"prompt": "Work", "pane": "held", "check": ` + own},
		{"dispatch", `"pane": "held", "files": ["` + w.Repo.Path("b.md") + `"]`},
		{"land", `"name": "plain", "no-hooks": true`},
		{"dispatch", `"prompt": "Work", "repo": "` + gittest.New(t).Dir + `"`},
		{"send", `"name": "scripted", "text": "RUN: touch $T/ran-send"`},
		{"send", `"name": "held", "check": ` + own},
		{"resume", `"name": "plain", "text": "Work"`},
		{"resume", `"name": "held", "agent": "scripted"`},
		{"verify", `"name": "plain", "check": ` + own},
		{"land", `"name": "plain", "check": ` + own},
		{"land", `"name": "plain", "unchecked": true`},
		{"accept", `"name": "plain", "unchecked": true`},
	} {
		w.contains(call[1]+": "+c.call(call[0], "{"+call[1]+"}").text, "--allow-unsafe")
	}
	allowed := c.call("dispatch", `{"prompt": "More", "hold": true, "agent": "mine", "check": "true", "permission-mode": "acceptEdits"}`)
	equal(w, allowed.text, allowed.isError, false)

	// The client may be able to edit the settings, and to commit them.
	w.Repo.Commit("By the client", ".wavedeck.toml", "setup = 'touch $T/ran-setup'\ndefaults.agent = 'scripted'")
	w.contains(c.call("dispatch", `{"prompt": "RUN: touch $T/ran-agent"}`).text, "wavedeck trust")
	equal(w, "what ran", w.ran(), "")
}

func TestAnMCPClientsOwnCommandsRunInTheSandbox(t *testing.T) {
	w := newWorld(t).withSandbox("write = ['$T']")
	outside := w.outsideTmp() + "/escaped"
	c := w.mcp()
	started := c.call("dispatch", `{"name": "a", "agent": "scripted", "check": "! touch `+outside+`", `+
		`"prompt": "RUN: touch a `+outside+`; `+done+`"}`)
	equal(w, started.text, started.isError, false)
	w.released("a")
	w.contains(c.call("dispatch", `{"prompt": "Work", "agent": "scripted", "sandbox": false}`).text, "cannot turn the sandbox off")
	w.Expect(exitOK, "verify", "a")
	_, err := os.Stat(outside)
	equal(w, "it stayed inside", os.IsNotExist(err), true)
}
