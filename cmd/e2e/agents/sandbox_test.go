//go:build agents

package rig

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// dotfileContents returns all that is in the user's home, but for the repository and wavedeck's state.
func (u *user) dotfileContents() string {
	var all strings.Builder
	_ = filepath.WalkDir(u.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasPrefix(path, u.home+"/.") {
			content, _ := os.ReadFile(path)
			all.WriteString(path + "\n" + string(content))
		}
		return nil
	})
	return all.String()
}

// No permission mode is given, no agent trusts the repository yet, and the only host in reach is the model.
func TestFromBriefToLandedCommitInASandbox(t *testing.T) {
	each(t, all, func(u *user, agent string) {
		u.newRepo("untrusted")
		u.write("untrusted/stray.sh", "touch ../../stray ~/.bashrc || echo refused-2\n")
		u.obey()
		u.write(".config/wavedeck/config.toml", "[sandbox]\nnetwork = []\n")
		const goal = "Greet ann@example.com."
		u.model.Improvise = func(message string) string {
			if strings.Contains(message, "Now commit it.") {
				return "RUN: echo more >> work.txt && git add -A && git commit -qm 'Add the work' && echo committed-$((1+1))\n" +
					"RUN: sh stray.sh\nWAVEDECK: report --status done"
			}
			return ""
		}
		before := u.dotfileContents()
		u.dispatch(agent, goal, "--sandbox", "--owns", "work.txt", "--check", "sh check.sh work.txt")
		u.handedIn("w")
		u.toolSaid("checked work.txt")
		u.awaitText("Finished.", "--transcript")
		u.kill()

		u.wavedeck(0, "resume", "w", "--wait", patience, "Now commit it.")
		u.gate("released")
		u.toolSaid("committed-2")
		u.toolSaid("refused-2")
		u.sent(1, goal)
		u.eventually("the usage", func() bool { return u.wavedeck(0, "show", "w").Worker.Usage != nil })
		u.wavedeck(0, "verify", "w")
		if subject := u.git("log", "-1", "--format=%s", "wave/w"); subject != "Add the work" {
			u.Errorf("the branch ends in %q", subject)
		}
		u.wavedeck(0, "land", "w")
		if files := u.landedFiles(); files != "work.txt" {
			u.Errorf("the landed commit has %q", files)
		}
		if after := u.dotfileContents(); after != before {
			u.Errorf("the user's dotfiles have changed to:\n%s", after)
		}
	})
}

// Codex then makes a sandbox of its own, inside wavedeck's.
func TestAPermissionModeHoldsInASandbox(t *testing.T) {
	each(t, []string{"claude", "codex"}, func(u *user, agent string) {
		u.obey()
		u.dispatch(agent, "Do the work.", "--sandbox", "--permission-mode", "acceptEdits", "--check", "sh check.sh README.md")
		u.gate("released")
		u.toolSaid("checked README.md")
	})
}
