//go:build agents

package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

const askWhy = "WAVEDECK: report --status blocked --note why\n"

func TestWrapperWithItsOwnSettingsFolderIsResumed(t *testing.T) {
	each(t, []string{"claude", "codex"}, func(u *user, agent string) {
		variable, settings := "CLAUDE_CONFIG_DIR", ".claude.json"
		if agent == "codex" {
			variable, settings = "CODEX_HOME", ".codex/config.toml"
		}
		b, err := os.ReadFile(filepath.Join(u.home, settings))
		if err != nil {
			u.Fatal(err)
		}
		u.write("second/"+filepath.Base(settings), string(b))
		wrapper := u.write("wrapper.sh", fmt.Sprintf(`%s=$HOME/second exec %s "$@"`, variable, agent))
		u.write(".config/wavedeck/config.toml", fmt.Sprintf("agents.%s.command = ['sh', %q]", agent, wrapper))

		u.dispatch(agent, "Think it over.\n"+askWhy, "--permission-mode", "acceptEdits")
		u.gate("blocked")
		u.eventually("the usage", func() bool { return u.wavedeck(0, "show", "w").Worker.Usage != nil })
		u.kill()
		u.wavedeck(0, "resume", "w", "--wait", patience, "WAVEDECK: report --status done")
		u.gate("released")
		u.sent(1, "Think it over.")
	})
}

func TestReplacedConversationIsResumed(t *testing.T) {
	each(t, all, func(u *user, agent string) {
		command := "/clear"
		if agent == "pi" || agent == "opencode" {
			command = "/new"
		}
		u.dispatch(agent, "Think it over.\n"+askWhy, "--permission-mode", "acceptEdits")
		u.gate("blocked")
		u.awaitText("Finished.")
		u.runSlashCommand(command, "Finished.")
		u.wavedeck(0, "send", "w", "Start again.\n"+askWhy)
		u.gate("blocked")
		u.awaitText("Start again.", "--transcript")
		u.kill()

		u.wavedeck(0, "resume", "w", "--wait", patience, "WAVEDECK: report --status done")
		u.gate("released")
		u.sent(1, "Start again.")
		u.sent(0, "Think it over.")
	})
}

func TestMessageReachesClaudeWithWorkInTheBackground(t *testing.T) {
	calls := map[string]string{
		"shell":   "BACKGROUND: sleep 600",
		"monitor": `CALL: Monitor {"command":"sleep 600","description":"Watch","timeout_ms":600000,"persistent":false}`,
		"subagent": `CALL: Agent {"description":"Help","prompt":"HOLD: on","subagent_type":"general-purpose",` +
			`"run_in_background":true}`,
	}
	each(t, []string{"shell", "monitor", "subagent"}, func(u *user, kind string) {
		// Claude Code offers Monitor only where this is not set.
		u.env = append(u.env, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=", "DISABLE_TELEMETRY=")
		u.dispatch("claude", calls[kind]+"\n"+askWhy, "--permission-mode", "acceptEdits")
		u.gate("blocked")
		u.awaitText(map[string]string{"shell": "1 shell", "monitor": "1 monitor", "subagent": "Finished."}[kind])
		u.wavedeck(0, "send", "w", "Because.\nWAVEDECK: report --status done")
		u.gate("released")
		u.sent(1, "Because.")
	})
}

func TestBriefReachesGeminiUnchangedWithNoWindowTitle(t *testing.T) {
	each(t, []string{`"dynamicWindowTitle":false`, `"hideWindowTitle":true`}, func(u *user, setting string) {
		u.write(".gemini/settings.json", `{"ui":{`+setting+`},`+dotfiles[".gemini/settings.json"][1:])
		const goal = "Read @README.md, mail a@example.com, and keep\n@Override and \\@ as they are."
		u.dispatch("gemini", goal+"\nSLEEP: 3\n"+askWhy, "--permission-mode", "acceptEdits")
		u.gate("blocked")
		u.wavedeck(0, "send", "w", "Because.\nWAVEDECK: report --status done")
		u.gate("released")
		u.sent(1, goal)
		u.sent(1, "Because.")
		u.sent(0, "Reminder from wavedeck")
	})
}
