//go:build agents

package rig

import (
	"strings"
	"testing"
)

// finishWhenToldToCarryOn makes the model do the work only once an unattended run has told it to.
func (u *user) finishWhenToldToCarryOn() {
	u.model.Improvise = func(message string) string {
		if !strings.Contains(message, "Carry on with your brief") {
			return ""
		}
		return "RUN: touch a.txt\nWAVEDECK: report --status done"
	}
}

func (u *user) landsUnattended() {
	u.Helper()
	u.wavedeck(0, "run", "--unattended", "--land", "--backoff", "1s", "--timeout", "150s")
	if files := u.landedFiles(); files != "a.txt" {
		u.Errorf("it landed %q", files)
	}
	u.sent(1, "Paint the fence.")
}

func TestAnUnattendedRunComesBackFromA429(t *testing.T) {
	each(t, claudeAndCodex, func(u *user, agent string) {
		u.finishWhenToldToCarryOn()
		u.env = append(u.env, "CLAUDE_CODE_MAX_RETRIES=1") // by default it repeats the request for minutes
		u.dispatch(agent, "Paint the fence.\nFAIL: 429", "--permission-mode", "acceptEdits", "--check", "test -e a.txt")
		u.landsUnattended()
	})
}

func TestAnUnattendedRunComesBackFromSIGKILL(t *testing.T) {
	each(t, claudeAndCodex, func(u *user, agent string) {
		u.finishWhenToldToCarryOn()
		u.dispatch(agent, "Paint the fence.\nRUN: true\nHOLD: the answer", "--permission-mode", "acceptEdits", "--check", "test -e a.txt")
		u.eventually("the second request", func() bool {
			return len(u.model.Requests()) > 1 && u.record().Conversation.Transcript != ""
		})
		u.kill()
		u.landsUnattended()
	})
}
