//go:build agents

package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kballard/go-shellquote"
)

// addSSHMachine defines the machine "far": a real sshd, on the pipe of a ProxyCommand, whose sessions have another home.
// The agents' settings move to that home.
func (u *user) addSSHMachine() (home string) {
	home = filepath.Dir(u.write("far/.profile", ""))
	env := append(slices.Clone(u.env), "HOME="+home)
	login := u.write("ssh/login", "exec env -i "+shellquote.Join(env...)+` sh -c "$SSH_ORIGINAL_COMMAND"`)
	key := filepath.Join(u.home, "ssh/key")
	server := u.write("ssh/sshd_config", fmt.Sprintf("HostKey %s\nAuthorizedKeysFile %[1]s.pub\nStrictModes no\nForceCommand sh %s\n", key, login))
	client := u.write("ssh/config", fmt.Sprintf(
		"ProxyCommand /usr/sbin/sshd -i -f %s\nIdentityFile %s\nUserKnownHostsFile %[2]s.known\nStrictHostKeyChecking accept-new\n", server, key))
	wrapper := u.write("ssh/bin/ssh", "#!/bin/sh\nexec /usr/bin/ssh -F "+client+` "$@"`)
	for _, argv := range [][]string{
		{"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key},
		{"chmod", "+x", wrapper},
		{"mv", u.home + "/.claude.json", u.home + "/.codex", home},
	} {
		if out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil {
			u.Fatalf("%q: %v\n%s", argv, err, out)
		}
	}
	u.env = append(u.env, "PATH="+filepath.Dir(wrapper)+":"+os.Getenv("PATH"))
	u.write(".config/wavedeck/config.toml", "[machines.far]\nssh = 'far'\n")
	return home
}

func TestFromBriefToLandedCommitOverSSH(t *testing.T) {
	trust := map[string][]string{
		"claude": {"❯ No, exit", "\x1b[B", "❯ Yes, I trust", "\r"},
		"codex":  {"› 1. Trust and continue", "\r"},
	}
	each(t, []string{"claude", "codex"}, func(u *user, agent string) {
		home := u.addSSHMachine()
		const goal = "Ask before you begin."
		u.wavedeck(3, "dispatch", u.write("w.md", goal+"\nWAVEDECK: report --status blocked --note Which?"), "--agent", agent, "--machine", "far",
			"--wait", patience, "--permission-mode", "acceptEdits", "--check", `test -f work.txt && test "$HOME" = `+home)
		u.press(trust[agent]...)
		u.eventually("the question", func() bool { return u.wavedeck(0, "show", "w").Worker.State == "blocked" })
		u.awaitText("reported blocked", "--transcript")
		u.eventually("the usage", func() bool { return u.wavedeck(0, "show", "w").Worker.Usage != nil })
		u.wavedeck(0, "stop", "w")

		u.wavedeck(0, "resume", "w", "--wait", patience, "Go on.\nRUN: touch work.txt\nWAVEDECK: report --status done")
		u.gate("released")
		u.sent(1, goal)
		u.wavedeck(0, "land", "w")
		if files := u.landedFiles(); files != "work.txt" {
			u.Errorf("the landed commit has %q", files)
		}
	})
}
