//go:build agents

package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var all = []string{"opencode", "gemini", "claude", "codex", "pi"} // the slowest first

func each(t *testing.T, agents []string, test func(u *user, agent string)) {
	t.Parallel()
	for _, agent := range agents {
		t.Run(agent, func(t *testing.T) { test(newUser(t), agent) })
	}
}

func TestFromBriefToLandedCommit(t *testing.T) { each(t, all, briefToCommit) }

func TestWithNoStatusReports(t *testing.T) {
	each(t, []string{"claude", "codex"}, func(u *user, agent string) {
		u.write(".config/wavedeck/config.toml", fmt.Sprintf("agents.%s.command = ['rig.test', 'mute', %[1]q]", agent))
		briefToCommit(u, agent)
	})
}

func briefToCommit(u *user, agent string) {
	const goal = "Add a greeting — héllo 世界."
	u.dispatch(agent, goal+"\nRUN: touch first.txt\nWAVEDECK: report --status blocked --note 'Which one?'\n",
		"--permission-mode", "acceptEdits", "--owns", "*.txt", "--check", "test -f first.txt -a -f second.txt")
	if note := u.gate("blocked").Report.Note; note != "Which one?" {
		u.Errorf("the note is %q", note)
	}
	u.awaitText("Finished.", "--transcript")
	u.kill()

	u.wavedeck(0, "resume", "w", "--wait", patience,
		"The short one.\nRUN: touch second.txt\nWAVEDECK: report --status done\nSAY: Do you want to proceed?")
	u.gate("released")
	u.sent(1, goal)
	u.sent(1, "The short one.")
	u.sent(0, "Reminder from wavedeck")
	w := u.wavedeck(0, "show", "w").Worker
	if status := u.git("-C", w.Worktree, "status", "--short"); status != "?? first.txt\n?? second.txt" {
		u.Errorf("the work should be uncommitted: %q", status)
	}
	if agent == "codex" && !strings.Contains(u.lastRequest().Body, "`sandbox_mode` is `workspace-write`") {
		u.Error("Codex is not in its sandbox")
	}
	u.wavedeck(0, "land", "w")
	if files := u.git("show", "--name-only", "--format=", "main"); files != "first.txt\nsecond.txt" {
		u.Errorf("the landed commit has %q", files)
	}

	text := u.wavedeck(0, "read", "w", "--transcript").Text
	if strings.Count(text, goal) != 1 || !strings.Contains(text, "The short one.") {
		u.Errorf("the transcript is:\n%s", text)
	}
	// Each of the six replies claims 100 and 10 tokens.
	u.eventually("the usage", func() bool {
		usage := u.wavedeck(0, "show", "w").Worker.Usage
		return usage != nil && usage.Input == 600 && usage.Output == 60
	})
}

func TestKilledBeforeAnyReport(t *testing.T) {
	each(t, []string{"codex", "opencode"}, func(u *user, agent string) {
		u.dispatch(agent, "Think it over.\nRUN: touch begun\nSLEEP: 600\n")
		u.eventually("the first step", func() bool { return len(u.model.Requests()) >= 2 })
		u.kill()
		u.gate("worker_gone")
		u.wavedeck(0, "resume", "w", "--wait", patience, "WAVEDECK: report --status done")
		u.gate("released")
		u.sent(1, "Think it over.")
	})
}

func TestLostConversation(t *testing.T) {
	u := newUser(t)
	u.dispatch("claude", "Think it over.\nWAVEDECK: report --status blocked --note why\n")
	u.gate("blocked")
	u.awaitText("Finished.", "--transcript")
	u.kill()
	if err := os.RemoveAll(filepath.Join(u.home, ".claude/projects")); err != nil {
		t.Fatal(err)
	}
	if a := u.wavedeck(1, "resume", "w", "Go on."); !strings.Contains(a.Error, "--fresh") {
		t.Errorf("resume says %q", a.Error)
	}
	u.wavedeck(0, "resume", "w", "--wait", patience, "--fresh", "Go on.")
	u.gate("blocked")
	u.sent(1, "Handover from wavedeck")
}

// With no permission mode, each agent still reports unasked, here with a here-document.
func TestLongBrief(t *testing.T) {
	each(t, all, func(u *user, agent string) {
		var body strings.Builder
		body.WriteString("!touch ran\n")
		for i := 0; body.Len() < 100<<10; i++ {
			fmt.Fprintf(&body, "行 %d: héllo 世界 🙂 \"q\" 'a' `b` $X \\ <t> & 敏捷的棕色狐狸跳过了懒狗\n", i)
		}
		body.WriteString(`WAVEDECK: report --status done --note 'a -> b' --file - <<'EOF'\nfound $it\nEOF`)
		u.dispatch(agent, body.String())
		u.gate("released")
		u.sent(1, body.String())
		if status := u.git("-C", u.wavedeck(0, "show", "w").Worker.Worktree, "status", "--short"); status != "" {
			u.Errorf("the first line ran as a command: %s", status)
		}
	})
}

// The modes that no other test uses.
func TestReportsInEveryMode(t *testing.T) {
	each(t, []string{
		"opencode bypassPermissions", "gemini manual", "gemini bypassPermissions",
		"claude plan", "claude dontAsk", "claude auto", "claude bypassPermissions",
		"codex dontAsk", "codex auto", "codex bypassPermissions",
	}, func(u *user, both string) {
		agent, mode, _ := strings.Cut(both, " ")
		u.write(".claude/settings.json", `{"skipDangerousModePermissionPrompt":true}`)
		u.dispatch(agent, "WAVEDECK: report --status done\n", "--permission-mode", mode)
		u.gate("released")
	})
}
