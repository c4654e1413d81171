//go:build agents

package rig

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Nothing but the report is granted, and a queued message does not answer the prompt.
func TestPermissionPromptStalls(t *testing.T) {
	each(t, []string{"opencode", "gemini", "claude", "codex"}, func(u *user, agent string) {
		u.dispatch(agent, "ESCALATE: git commit --allow-empty -m allowed\nWAVEDECK: report --status planned\n",
			"--permission-mode", "acceptEdits")
		u.gate("stalled")
		u.wavedeck(0, "send", "w", "One more thing.\nWAVEDECK: report --status done")
		if a := u.gate("stalled"); !strings.Contains(a.Error, "git commit") {
			u.Errorf("the gate does not say what is asked: %q", a.Error)
		}
		subject := func() string { return u.git("log", "-1", "--format=%s", "wave/w") }
		if subject() == "allowed" {
			u.Fatal("the prompt was answered")
		}
		u.press("git commit", "\r")
		u.eventually("the commit", func() bool {
			return subject() == "allowed" &&
				u.wavedeck(0, "show", "w").Worker.State != "stalled"
		})
		u.gate("released")
		u.sent(1, "One more thing.")
	})
}

func TestTrustDialogHoldsTheBrief(t *testing.T) {
	keys := map[string][]string{
		"claude": {"❯ No, exit", "\x1b[B", "❯ Yes, I trust", "\r"},
		"codex":  {"› 1. Trust and continue", "\r"},
		"gemini": {"● 1. Trust folder", "\r"},
	}
	each(t, []string{"gemini", "claude", "codex"}, func(u *user, agent string) {
		u.newRepo("stranger")
		u.wavedeck(3, "dispatch", "--name", "w", "--agent", agent, "--wait", "60s", "--prompt",
			"Look around.\nWAVEDECK: report --status done")
		u.gate("stalled")
		if w := u.wavedeck(0, "show", "w").Worker; w.Delivery != "queued" || len(u.model.Requests()) > 0 {
			u.Fatalf("at the dialog the worker is %+v", w)
		}
		u.press(keys[agent]...)
		u.eventually("the brief", func() bool { return len(u.model.Requests()) > 0 })
		u.gate("released")
		u.sent(1, "Look around.")
	})
}

func TestAPIErrorStallsUntilAMessage(t *testing.T) {
	each(t, all, func(u *user, agent string) {
		u.dispatch(agent, "FAIL: 400\n")
		if a := u.gate("stalled"); !strings.Contains(a.Error, "scripted failure") {
			u.Errorf("the gate does not give the error: %q", a.Error)
		}
		u.wavedeck(0, "send", "w", "WAVEDECK: report --status done")
		u.gate("released")
	})
}

func TestUsageLimitStallsAndGivesItsResetTime(t *testing.T) {
	each(t, all, func(u *user, agent string) {
		if agent == "claude" { // it shows a limit only to a subscriber
			u.env = append(u.env, "ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=sk-ant-oat01-dummy")
		}
		u.dispatch(agent, "LIMIT: 7200\n")
		if a := u.gate("stalled"); !strings.Contains(a.Error, "limit") && !strings.Contains(a.Error, "429") {
			u.Errorf("the gate does not give the limit: %q", a.Error)
		}
		if wait := time.Until(u.recordedResetTime()); wait < 115*time.Minute || wait > 121*time.Minute {
			u.Errorf("the limit is recorded to end in %v, want two hours", wait)
		}
	})
}

// recordedResetTime reads the record of the only worker.
func (u *user) recordedResetTime() time.Time {
	u.Helper()
	paths, _ := filepath.Glob(filepath.Join(u.home, "my state/*/workers/*/worker.json"))
	if len(paths) != 1 {
		u.Fatalf("the records are %q", paths)
	}
	var record struct {
		Launch struct {
			ResetsAt time.Time `json:"resets_at"`
		} `json:"run"`
	}
	b, err := os.ReadFile(paths[0])
	if err := errors.Join(err, json.Unmarshal(b, &record)); err != nil {
		u.Fatal(err)
	}
	return record.Launch.ResetsAt
}

func TestPiStallsOnceItGivesUpRetrying(t *testing.T) {
	u := newUser(t)
	u.dispatch("pi", "FAIL: 429\n")
	u.awaitText("Retry failed")
	if a := u.gate("stalled"); !strings.Contains(a.Error, "429") {
		t.Errorf("the gate does not give the error: %q", a.Error)
	}
}
