//go:build tools

package e2e_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func (f fleet) pathOf(program string) string {
	path, err := exec.LookPath(program)
	f.must(err)
	return path
}

func TestToolsCommandsOverSSHGetTheirArgumentsUnderAnyShell(t *testing.T) {
	for _, shell := range []string{"bash", "fish", "tcsh"} {
		t.Run(shell, func(t *testing.T) {
			withStandIns(t, "", func(f fleet) {
				const host = `o'd\\d!x` // it is in the path of the binary there
				f.editSettings("'alpha'", fmt.Sprintf("%q", host))
				f.writeOn(host, ".login-shell", f.pathOf(shell))
				f.agentOn("a", "alpha", "RUN: "+blocked)
				args := []string{`a\\b`, `it\'s`, "two\nlines", "", "!1 !!", `$HOME "*" {a,b} (c) ~`, "\xff", strings.Repeat("long ", 4000)}
				printed := f.Expect(exitOK, append([]string{"exec", "a", "--", "printf", "<%s>"}, args...)...).Stdout
				equal(f.world, "the arguments", printed, "<"+strings.Join(args, "><")+">")
			})
		})
	}
}

func TestToolsWorkersOverSSHGetThePathOfThePrompt(t *testing.T) {
	const ifInteractive = "case $- in *i*) ;; *) return;; esac\n"
	for name, files := range map[string][]string{
		"bash execs sh":   {"bash", ".bashrc", ifInteractive + "export PATH=~/own:$PATH\nexec sh\n"},
		"bash execs fish": {"bash", ".bashrc", ifInteractive + "exec fish\n", ".config/fish/config.fish", "status is-interactive; and set -x PATH ~/own $PATH\n"},
		"bash runs tcsh":  {"bash", ".bashrc", ifInteractive + "tcsh\n", ".tcshrc", "if ($?prompt) set path = (~/own $path)\n"},
		"tcsh logs in":    {"tcsh", ".login", "set path = (~/own $path)\n"},
	} {
		t.Run(name, func(t *testing.T) {
			withStandIns(t, "", func(f fleet) {
				f.writeOn("alpha", ".login-shell", f.pathOf(files[0]))
				for rest := files[1:]; len(rest) > 0; rest = rest[2:] {
					f.writeOn("alpha", rest[0], rest[1])
				}
				f.writeOn("alpha", "own/helper", "#!/bin/sh\n"+done+"\n")
				f.Expect(exitOK, "dispatch", "--name=a", "--prompt=Work.", "--machine=alpha", "--kind=ops", "--", "helper")
				f.gate(exitOK, "released", "a")
			})
		})
	}
}

// trackBinFiles gives *.bin to Git LFS, and commits two versions of base.bin. No machine has run "git lfs install".
func (f fleet) trackBinFiles() {
	f.Repo.Git("lfs", "install", "--local", "--skip-repo")
	f.Repo.Git("lfs", "track", "*.bin")
	f.Repo.Commit("An old version", "base.bin", "old content\n")
	f.Repo.Commit("A new version", "base.bin", "base content\n")
}

func lfsObject(content string) string {
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	return filepath.Join(".git/lfs/objects", id[:2], id[2:4], id)
}

func TestToolsLFSFilesReachAMachineAndComeBack(t *testing.T) {
	withStandIns(t, "", func(f fleet) {
		f.trackBinFiles()
		f.agentOn("a", "alpha", "RUN: echo first >new.bin; git add .; git commit -qm First; sed s/base/new/ base.bin >new.bin; "+done,
			"--check=grep 'new content' new.bin && grep 'later content' later.bin")
		f.gate(exitOK, "released", "a")
		f.Repo.Commit("The base moves", "later.bin", "later content\n")
		f.Expect(exitOK, "land", "a")
		equal(f.world, "the old version was sent", len(f.foundOn("alpha", ".wavedeck/repos/*/"+lfsObject("old content\n"))), 0)
		equal(f.world, "the landed file", f.Repo.Read("new.bin"), "new content\n")
		f.contains(f.Repo.Git("show", "HEAD:new.bin"), "oid sha256:")
		equal(f.world, "the worker's first version", f.Repo.Read(lfsObject("first\n")), "first\n")
	})
}

func TestToolsLFSFilesAreDownloadedForAMachineAsForACheckout(t *testing.T) {
	withStandIns(t, "", func(f fleet) {
		f.trackBinFiles()
		f.Repo.Commit("A file that the user does not want", "huge.bin", "huge content\n")
		f.Repo.Git("init", "-q", "--bare", f.Tmp+"/origin.git")
		f.Repo.Git("remote", "add", "origin", "file://"+f.Tmp+"/origin.git")
		f.Repo.Git("lfs", "push", "--all", "origin", "main")
		f.Repo.Git("config", "lfs.fetchExclude", "huge.bin")
		// Git would store the files of the checkout again when it looks at them.
		for _, name := range []string{".git/lfs/objects", "base.bin", "huge.bin"} {
			f.must(os.RemoveAll(f.Repo.Path(name)))
		}
		f.agentOn("a", "alpha", "RUN: touch work; "+done, "--check=grep 'base content' base.bin && grep sha256 huge.bin")
		f.gate(exitOK, "released", "a", "--verify")
		equal(f.world, "the excluded file was downloaded", f.Repo.Has(lfsObject("huge content\n")), false)
	})
}

func TestToolsLFSContentThatIsDamagedOnAMachineDoesNotLand(t *testing.T) {
	withStandIns(t, "", func(f fleet) {
		f.trackBinFiles()
		f.agentOn("a", "alpha", "RUN: echo whole >new.bin; touch -t 202001010000 new.bin; git add .; git commit -qm New; "+
			"echo wrong >$(echo ~/.wavedeck/repos/*)/"+lfsObject("whole\n")+"; "+done, "--check=true")
		f.gate(exitOK, "released", "a")
		landing := f.Run("land", "a")
		f.contains(landing.Stdout+landing.Stderr, "does not match its name")
		equal(f.world, "it landed", f.Repo.Has("new.bin") || f.Repo.Has(lfsObject("whole\n")), false)
	})
}

func TestToolsLFSIsRefusedByAMachineWithoutIt(t *testing.T) {
	withStandIns(t, "", func(f fleet) {
		few := filepath.Dir(f.writeOn("alpha", "few/none", ""))
		for _, program := range strings.Fields("sh git uname mkdir head wc chmod mv rm sleep") {
			f.must(os.Symlink(f.pathOf(program), filepath.Join(few, program)))
		}
		f.writeOn("alpha", ".path", few)
		f.Repo.Git("lfs", "install", "--local", "--skip-repo")
		f.agentOn("early", "alpha", "RUN: "+blocked)
		f.gate(exitPerson, "blocked", "early")
		f.trackBinFiles()
		const refusal = `machine "alpha" has no git-lfs`
		f.contains(f.Expect(exitMachine, agentArgsOn("a", "alpha", "")...).Stderr, refusal)
		f.contains(f.Expect(exitMachine, "send", "early", "Go on.").Stderr, refusal)
	})
}

func TestToolsLFSFilesLeaveASandbox(t *testing.T) {
	needSandbox(t)
	for _, machine := range []string{"local", "alpha"} {
		t.Run(machine, func(t *testing.T) {
			withStandIns(t, "", func(f fleet) {
				f.trackBinFiles()
				// With an old time, git outside trusts the index and does not read the file again.
				f.agentOn("a", machine, "RUN: rm base.bin; git checkout base.bin; sed s/base/new/ base.bin >new.bin; "+
					"touch -t 202001010000 new.bin; git add .; git commit -qm New; "+done, "--sandbox", "--check=grep 'new content' new.bin")
				f.gate(exitOK, "released", "a")
				f.Expect(exitOK, "land", "a")
				equal(f.world, "the landed file", f.Repo.Read("new.bin"), "new content\n")
			})
		})
	}
}
