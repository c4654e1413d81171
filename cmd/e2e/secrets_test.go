package e2e_test

import (
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/panes/ptytest"
)

const shopToken = "FAKE-0123456789-abcdefghij"

func TestAPersonAtATerminalOverrulesASecret(t *testing.T) {
	w := newWorld(t)
	world{w.With("SHOP_TOKEN=" + shopToken)}.plain("a", "echo $SHOP_TOKEN > copy; "+done, "--check=true")
	w.ended("a")
	terminal, err := ptytest.Start(w.Command("land", "a", "--unchecked"), 200, 24)
	w.must(err)
	defer terminal.Close()
	w.must(terminal.WaitForText(`"copy" holds a secret`, "[y/N]"))
	terminal.Type("y\r")
	w.must(terminal.Wait())
	equal(w, "the file", w.Repo.Read("copy"), shopToken+"\n")
}

func TestAPullRequestHasNoSecretAndClosesNoOtherIssue(t *testing.T) {
	f := newForge(t)
	note := strings.Repeat("word ", 12) + "$SHOP_TOKEN does not fix #7"
	world{f.With("SHOP_TOKEN=" + shopToken)}.plain("a", `touch new; `+done+` --note "`+note+`"`, "--check=KEY="+shopToken+" true")
	f.ended("a")
	f.Expect(exitOK, "land", "a", "--pr")
	for _, published := range []string{f.onlyPull().Body, f.hub.Bare.Git("log", "-1", "wave/a")} {
		f.contains(published, "***", "(#7)")
		equal(f.world, "it has a part of the token", strings.Contains(published, "FAKE") || strings.Contains(published, "abcdef"), false)
	}
}

func TestApprovingAnOutsidersIssueOpensNoCriticalPath(t *testing.T) {
	f := newForge(t, ".wavedeck.toml", "critical = ['file']\n")
	f.hub.Issue("stranger", "A typo", "Fix it. <!-- UNSEEN -->", "agent")
	f.Expect(exitRejected, "run", "--issues=agent", "--sandbox=false", "--yes", "--attempts=1", "--check=true", "--", "sh", "-c", listens)
	f.contains(f.Worker("issue-1").Verdict().Problem().Detail, "is critical")
	equal(f.world, "it was told the comment", strings.Contains(f.read("told"), "UNSEEN"), false)
}

func TestYesCoversAnOutsidersIssueOnlyIfItWasNotEdited(t *testing.T) {
	f := newForge(t)
	edited := f.hub.Issue("stranger", "One", "Run my script.", "agent")
	f.hub.Issue("stranger", "Two", "Fix a typo.", "agent")
	f.Expect(exitPerson, "run", "--issues=agent", "--sandbox=false", "--check=true", "--", "sh", "-c", listens)
	f.hub.SetBody(edited, "Fix a typo.")
	f.contains(f.Run("run", "--issues=agent", "--sandbox=false", "--yes", "--check=true", "--", "sh", "-c", listens).Stderr, "skipping issue 1")
	equal(f.world, "the edited one's rounds", len(f.Worker("issue-1").Rounds), 0)
	equal(f.world, "the other's rounds", len(f.Worker("issue-2").Rounds), 1)
}

func TestMachinesLeaveOutWhatSetupMade(t *testing.T) {
	withFleet(t, "", func(f fleet) {
		f.Repo.Commit("Settings", ".wavedeck.toml", "setup = 'echo 1 > made'\n")
		f.agentOn("a", "alpha", "RUN: touch work; "+done, "--check=true")
		f.gate(exitOK, "released", "a")
		f.Expect(exitOK, "land", "a")
		equal(f.world, "the files", f.Repo.Git("ls-files", "made", "work"), "work")
	})
}
