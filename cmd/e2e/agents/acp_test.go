//go:build agents

package rig

import (
	"fmt"
	"strings"
	"testing"
)

var throughACP = []string{"kilo", "qwen", "cline", "copilot", "kimi"}

// useModelThroughACP points one agent at the model. Other agents would read some of these variables too.
func (u *user) useModelThroughACP(agent string) {
	url := u.modelURL + "/v1"
	u.env = append(u.env, map[string][]string{
		"copilot": {"COPILOT_PROVIDER_BASE_URL=" + url, "COPILOT_PROVIDER_API_KEY=dummy", "COPILOT_MODEL=model", "COPILOT_OFFLINE=true"},
		"qwen":    {"OPENAI_BASE_URL=" + url, "OPENAI_API_KEY=dummy", "OPENAI_MODEL=model"},
		"kimi":    {"KIMI_MODEL_BASE_URL=" + url, "KIMI_MODEL_API_KEY=dummy", "KIMI_MODEL_NAME=model", "KIMI_MODEL_PROVIDER_TYPE=openai"},
		"cline":   {"CLINE_API_KEY=dummy", "CLINE_PROVIDER=openai-compatible", "CLINE_MODEL=model"},
		"kilo":    {"KILO_DISABLE_MODELS_FETCH=1", "KILO_DISABLE_DEFAULT_PLUGINS=1"},
	}[agent]...)
}

// One worker goes through it all, since these agents are slow to start.
func TestFromBriefToLandedCommitThroughACP(t *testing.T) {
	// The model gives 11 replies of 100 tokens. Kilo counts only the last of each turn, and none of one that is interrupted.
	tokens := map[string]int{"copilot": 1100, "qwen": 1100, "kilo": 300}
	each(t, throughACP, func(u *user, agent string) {
		u.useModelThroughACP(agent)
		goal := strings.Repeat("Add a greeting: héllo 世界 \"q\" `b` $X @README.md\n", 2000) + "That is all."
		const check = "test -f first.txt && test -f second.txt"
		if agent == "cline" { // it asks even before it reads
			goal += "\n" + `CALL: read_files {"files":[{"path":"README.md"}]}` + "\n" + `CALL: search_codebase {"queries":["shop"]}`
		}
		u.dispatch(agent, goal+"\nWRITE: first.txt hello\nWAVEDECK: report --status blocked --note 'Which one?'\n",
			"--permission-mode", "acceptEdits", "--owns", "*.txt", "--check", check)
		if note := u.gate("blocked").Report.Note; note != "Which one?" {
			u.Errorf("the note is %q", note)
		}
		u.awaitText("● Finished.")
		u.kill()

		u.wavedeck(0, "resume", "w", "--wait", patience,
			"The short one.\nRUN: cp first.txt second.txt && git add -N .\nRUN: "+check+"\nWAVEDECK: report --status blocked --note More?\nSAY: Copied.")
		if a := u.gate("stalled"); !strings.Contains(a.Error, "cp first.txt second.txt") {
			u.Errorf("the gate does not say what is asked: %q", a.Error)
		}
		u.press("Permission needed", "y\r")
		u.awaitText("● Copied.")
		u.gate("blocked")
		u.sent(1, "That is all.")
		u.sent(2000, "Add a greeting: héllo 世界 \"q\" `b` $X @README.md\n")
		u.sent(1, "The short one.")

		u.wavedeck(0, "send", "w", "FAIL: 400")
		if a := u.gate("stalled"); agent != "kimi" && !strings.Contains(a.Error, "scripted failure") {
			u.Errorf("the gate does not give the error: %q", a.Error)
		}
		u.wavedeck(0, "send", "w", "Think.\nSLEEP: 600")
		u.eventually("the request", func() bool { return strings.Contains(u.lastRequest().Body, "SLEEP: 600") })
		u.wavedeck(0, "send", "w", "--interrupt",
			"WRITE: .wavedeck-report/text.md Found.\nRUN: "+check+"\nWAVEDECK: report --status done --file .wavedeck-report/text.md\nSAY: Handed in.")
		u.gate("released")
		u.awaitText("● Handed in.")
		u.sent(0, "Reminder from wavedeck")
		u.wavedeck(0, "land", "w")
		if files := u.landedFiles(); files != "first.txt\nsecond.txt" {
			u.Errorf("the landed commit has %q", files)
		}
		var counted int
		if usage := u.wavedeck(0, "show", "w").Worker.Usage; usage != nil {
			counted = usage.Input
		}
		if counted != tokens[agent] {
			u.Errorf("it has used %d input tokens, want %d", counted, tokens[agent])
		}
	})
}

// No permission mode is given, and the only host in reach is the model.
func TestThroughACPInASandbox(t *testing.T) {
	each(t, throughACP, func(u *user, agent string) {
		u.useModelThroughACP(agent)
		before := u.dotfileContents()
		u.dispatch(agent, "Begin the work.\nRUN: touch work.txt\n"+askWhy, "--sandbox", "--check", "test -f work.txt")
		u.gate("blocked")
		u.awaitText("● Finished.")
		u.kill()
		u.wavedeck(0, "resume", "w", "--wait", patience, "WAVEDECK: report --status done")
		u.gate("released")
		u.sent(1, "Begin the work.")
		u.wavedeck(0, "land", "w")
		if after := u.dotfileContents(); after != before {
			u.Errorf("the user's dotfiles have changed to:\n%s", after)
		}
	})
}

func TestPiTakesTheTrustOfTheMainCheckout(t *testing.T) {
	u := newUser(t)
	u.write("shop/.agents/skills/style/SKILL.md", "---\nname: style\ndescription: The house style.\n---\nBe brief.\n")
	u.git("add", ".")
	u.git("commit", "-qm", "Add a skill")
	u.wavedeck(3, "dispatch", "--name", "w", "--agent", "pi", "--wait", "60s", "--prompt", "WAVEDECK: report --status done")
	if a := u.gate("stalled"); !strings.Contains(strings.ToLower(a.Error), "trust") {
		t.Errorf("before any trust, the gate says %q", a.Error)
	}
	u.wavedeck(0, "stop", "--force", "w")
	u.write(".pi/agent/trust.json", fmt.Sprintf("{%q: true}", u.repo))
	u.wavedeck(0, "resume", "w", "--wait", patience)
	u.gate("released")
	if !strings.Contains(u.lastRequest().Body, "The house style.") {
		t.Error("pi has not loaded the repository's skill")
	}
}
