//go:build tools

package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/forge/gitlab/gitlabtest"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

// isOffline reports whether the test has only loopback. If not, it runs the test again in a namespace where it has.
func isOffline(t *testing.T) bool {
	const marker = "TESTS_OFFLINE"
	onlyLinux(t)
	if os.Getenv(marker) != "" {
		return true
	}
	t.Parallel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("unshare", "-Urn", "sh", "-ec", `ip link set lo up; exec "$@"`, "sh", self, "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), marker+"=1", clitest.BuiltVariable+"="+clitest.Bin)
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

func TestToolsTakeAnIssueThroughGitLab(t *testing.T) {
	if !isOffline(t) {
		return
	}
	w := newWorld(t, "file", "old\n")
	lab := gitlabtest.New(t, w.Repo)
	lab.CI = func(commit string) []gitlabtest.Job {
		if lab.Bare.Git("show", commit+":file") == "new" {
			return []gitlabtest.Job{{Name: "test", Status: "failed", Log: "want it rounded"}}
		}
		return []gitlabtest.Job{{Name: "test", Status: "success"}}
	}
	w.File("config/wavedeck/config.toml", "[forges.\""+gitlabtest.Host+"\"]\nkind = \"gitlab\"\n")
	settings := "XDG_CONFIG_HOME=" + filepath.Join(w.Tmp, "config")
	w = world{w.With(settings)}
	env := lab.Serve()
	run := runIssues(`cat "$WAVEDECK_BRIEF" >> $T/all; now=$(sed -n '/^## Now/,$p' "$WAVEDECK_BRIEF" | grep . || cat "$WAVEDECK_BRIEF"); case $now in
		*"Use blue"*) echo blue > file; echo "$now" | grep -o 'Reply to [0-9a-f]*:' | sed 's/$/ It is blue./' > $T/report ;;
		*"want it rounded"*) echo rounded > file ;;
		*Euros*) echo new > file; printf 'Title: Add refunds\n~~~\n/merge\n~~~\n' > $T/report ;;
		*) glab api projects/:fullpath/issues/2/notes -f body='Euros, I guess' >&2; wavedeck report --status blocked --note 'Which currency?'; exit ;;
	esac; `+done+` --file $T/report`, "--pr")
	w.contains(w.With("GLAB_CHECK_UPDATE=false", "GITLAB_TOKEN=").Expect(exitMachine, run...).Stderr, "glab auth login")
	w = world{w.With(env...)}
	w.contains(w.Run("doctor").Stdout, "glab auth status")

	lab.AddIssue(gitlabtest.Item{Author: gitlabtest.Writer, Title: "Another"})
	lab.AddIssue(gitlabtest.Item{Author: gitlabtest.Writer, Title: "Refunds", Labels: []string{"agent"}})
	lab.NoteOnIssue(2, gitlabtest.Note{Author: gitlabtest.Writer, Body: "The customer is Acme.", Internal: true})
	w.Expect(exitPerson, run...)
	w.Expect(exitPerson, run...) // the worker's own comment is no answer
	w.contains(strings.Join(lab.IssueComments(2), "\n"), "Which currency?", "Euros, I guess\n\n<!-- wavedeck: worker -->")

	lab.NoteOnIssue(2, gitlabtest.Note{Author: gitlabtest.Writer, Body: "Euros."})
	w.Expect(exitOK, run...)
	equal(w, "the file after a red pipeline", lab.Bare.Git("show", "wave/issue-2:file"), "rounded")
	equal(w, "the internal note was told", strings.Contains(w.read("all"), "Acme"), false)

	ssh := w.Repo.Git("config", "core.sshCommand")
	w = world{clitest.New(t).With(append(env, settings)...)} // the disk is lost
	w.Dir = filepath.Join(w.Tmp, "clone")
	w.Repo.Git("clone", "--quiet", "--config", "core.sshCommand="+ssh, "--config", "ssh.variant=simple", "git@"+gitlabtest.Host+":"+gitlabtest.Path+".git", w.Dir)
	w.Repo = gittest.At(t, w.Dir)
	thread := strings.Repeat("ab", 20)
	lab.NoteOnPull(1, gitlabtest.Note{Author: gitlabtest.Writer, Body: "Use blue.", Thread: thread, Path: "file", Line: 1})
	w.Expect(exitOK, run...)
	remarks, err := lab.Client().Remarks(t.Context(), 1)
	w.must(err)
	equal(w, "remarks", len(remarks), 2)
	w.contains(remarks[1].Thread+remarks[1].Body, thread, "It is blue.")

	lab.Merge(1)
	w.Expect(exitOK, "sync")
	w.contains(w.Expect(exitUsage, "dispatch", "--on=!1", "--", "true").Stderr, "is closed")
	equal(w, "its state", w.Worker("issue-2").State(), worker.Landed)
	equal(w, "the merged file", lab.Bare.Git("show", "main:file"), "blue")
	equal(w, "quick actions", len(lab.Actions()), 0)
}
