package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/gate/forge/github/githubtest"
	"github.com/wavedeck/wavedeck/internal/testkit/slow"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestInitAsksAboutSkillsAndThenAGoalNeedsNoFlag(t *testing.T) {
	w := newWorld(t)
	code, shown := w.converse(nil, "init")
	w.contains(shown, "ten files of skills")
	if _, err := os.Stat(filepath.Join(w.Dir, ".claude")); code != exitOK || err == nil {
		t.Fatalf("declining gave exit %d, or added the skills:\n%s", code, shown)
	}
	w.converse(map[string]string{"skills": "y"}, "init")
	w.contains(w.read(filepath.Join(w.Dir, ".agents/skills/wavedeck-coordinator/SKILL.md")), "wavedeck")

	w.Expect(exitOK, "dispatch", "Please can you fix the typo on the login page", "--agent", "scripted", "--hold")
	equal(w, "the mode", w.Worker("fix-the-typo-on").Spec.PermissionMode, "acceptEdits")
	w.contains(w.Expect(exitUsage, "dispatch", "my missing brief.md").Stderr, "no such file", "--prompt")
}

func TestInitWithoutATerminalIsBrief(t *testing.T) {
	w := newWorld(t)
	shown := w.Expect(exitOK, "init").Stdout
	w.contains(shown, ".claude/skills/wavedeck-*\n", ".agents/skills/wavedeck-*\n")
	equal(w, "lines", strings.Count(shown, "\n"), 7)
	w.contains(w.Expect(exitOK, "mcp", "--help").Stdout, "claude mcp add wavedeck")
}

func TestAPersonIsToldWhatToTypeNext(t *testing.T) {
	w := newWorld(t)
	w.plain("tests", "touch f; "+done, "--check=true")
	w.plain("unchecked", "touch g; "+done)
	w.ended("tests")
	w.ended("unchecked")
	for _, verb := range []string{"gate", "show"} {
		_, shown := w.converse(nil, verb, "tests")
		w.contains(shown, "next: wavedeck land tests")
		_, shown = w.converse(nil, verb, "unchecked")
		w.contains(shown, "wavedeck verify unchecked")
	}
	w.contains(w.Expect(exitOK, "gate", "tests", "--json").Stdout, `"next":["wavedeck verify tests"]`)
	w.contains(w.Expect(exitUsage, "land", "tets").Stderr, `did you mean "tests"?`)
	w.contains(w.Expect(exitUsage, "ls", "--repo", w.Tmp).Stderr, "not a git repository", "--all-repos")
}

func TestLsAndDiffAtATerminal(t *testing.T) {
	w := newWorld(t)
	name := strings.Repeat("n", 60)
	w.plain(name, `printf 'new \033[2J\n' > a.txt; wavedeck report --status blocked --note '`+strings.Repeat("界 ", 60)+`'`)
	w.Await(name, worker.Blocked)
	_, shown := w.converse(nil, "ls")
	w.contains(shown, "needs you (blocked)")
	for line := range strings.Lines(shown) {
		if ansi.StringWidth(line) > 100 {
			t.Errorf("this line wraps: %s", line)
		}
	}

	w.Repo.Git("config", "core.pager", "sed s/^/paged:/")
	w.Repo.Git("config", "color.diff.new", "blue")
	w.Env = slices.DeleteFunc(append(w.Env, "TERM=xterm"), func(v string) bool { return strings.HasPrefix(v, "GIT_PAGER=") })
	_, shown = w.converse(nil, "diff", "1")
	w.contains(shown, "paged:\x1b[34m+new \\x1b[2J\x1b[m")
	w.contains(w.Expect(exitOK, "diff", "1").Stdout, "\n+new \\x1b[2J\n")
}

func TestCarryingOnABranchOnAForge(t *testing.T) {
	f := newForge(t)
	f.Repo.Git("push", "--quiet", "origin", "main:refs/heads/fix")
	f.hub.Push("fix", "theirs", "theirs\n")
	f.finished("echo new > file", "--on", "fix")
	f.Expect(exitOK, "land", "a", "--pr")
	equal(f.world, "the pull request", f.onlyPull().Head+" "+f.onlyPull().Base, "o:fix main")

	url := fmt.Sprintf("https://%s/o/r/pull/%d", githubtest.Host, f.onlyPull().Number)
	f.plain("b", "cat file theirs > both; "+done, "--check=true", "--on", url+"/files")
	f.ended("b")
	f.Expect(exitOK, "land", "b", "--pr")
	f.onlyPull()
	equal(f.world, "what was pushed", f.pushed("fix", "both"), "new\ntheirs")
	f.contains(f.Expect(exitUsage, "dispatch", "--on", strings.Replace(url, "/o/", "/else/", 1), "--", "true").Stderr, "not a pull request of this")
}

func TestAnOutsidersPullRequestIsSandboxedAndPushedToItsFork(t *testing.T) {
	f := newForge(t)
	fork := f.hub.AddRemote(f.Repo, "theirs", "stranger")
	f.Repo.Git("push", "--quiet", "theirs", "main")
	f.Repo.Git("remote", "remove", "theirs")
	on := fmt.Sprint("#", f.hub.PullBy("stranger", "stranger:main"))
	if held := f.Run("dispatch", "--name=held", "--hold", "--on", on, "--", "true"); held.Code == exitMachine {
		f.contains(held.Stderr, "--sandbox=false") // this machine cannot make one
	} else {
		spec := f.Worker("held").Spec
		equal(f.world, "confined, as an outsider's", spec.Sandbox && spec.ForOutsider, true)
	}
	f.finished("echo new > file", "--on", on, "--sandbox=false")
	f.Expect(exitOK, "land", "a", "--push")
	equal(f.world, "the fork's branch", fork.Git("show", "main:file"), "new")
	equal(f.world, "our branch of that name", f.pushed("main", "file"), "old")
}

// standIn plays the agent of the recipes. It plans if it must, and otherwise commits a file of its own.
const standIn = `if grep -q planned "$WAVEDECK_BRIEF" && ! test -e "$T/planned"; then
	touch "$T/planned"; exec wavedeck report --status planned --note 'A table'
fi
echo more >> "$WAVEDECK_WORKER.txt"; git add -A; git commit -qm "Work of $WAVEDECK_WORKER"
` + done

// Each command waits for the workers, as a person would. Only an exhaustive run has a forge for the pull request.
func TestTheEverydayRecipesRun(t *testing.T) {
	slow.Test(t)
	w := newWorld(t, "shot.png", "\x89PNG\x00")
	w.File("config/wavedeck/config.toml", fmt.Sprintf("%s[defaults]\ncheck = 'true'\ncommand = ['sh', %q]\n", w.devSetting(), w.File("agent.sh", standIn)))
	w.Env = append(w.Env, "XDG_CONFIG_HOME="+w.Tmp+"/config")
	_, noGH := exec.LookPath("gh")
	hasForge := exhaustive && noGH == nil
	if hasForge {
		f := w.onGitHub()
		w = f.world
		w.Repo.Git("push", "--quiet", "origin", "main:refs/heads/checkout-v2")
		f.hub.PullBy(githubtest.Writer, "o:checkout-v2")
	} else {
		w.Repo.Git("init", "--quiet", "--bare", w.Tmp+"/origin")
		w.Repo.Git("remote", "add", "origin", w.Tmp+"/origin")
		w.Repo.Git("push", "--quiet", "origin", "main:refs/heads/checkout-v2")
	}

	var last []byte
	for _, recipe := range fences(pages(t)["../../docs/everyday.md"], "sh") {
		if strings.Count(recipe, "\n") > 3 {
			t.Errorf("more than three commands:\n%s", recipe)
		}
		if strings.Contains(recipe, "--pr\n") && !hasForge {
			continue
		}
		if strings.Contains(recipe, "--from .") {
			w.Repo.Write("begun.txt", "half\n")
		}
		for command := range strings.Lines(recipe) {
			shell := exec.Command("sh", "-c", command)
			shell.Dir, shell.Env = w.Dir, w.Env
			var err error
			if last, err = shell.CombinedOutput(); err != nil {
				t.Fatalf("%s%v\n%s", command, err, last)
			}
			for _, worker := range w.JSON(exitOK, "ls").Workers {
				w.ended(worker.Name)
			}
		}
	}
	w.contains(string(last), "button.txt", "+more\n+more")
	w.contains(w.Repo.Git("ls-tree", "--name-only", "main"), "fix-the-typo-on.txt", "sessions.txt", "redis.txt", "begun.txt", "finish.txt")
	w.contains(w.Repo.Git("log", "--format=%s", "main"), "Work of redis")
	w.contains(w.Repo.Git("ls-tree", "--name-only", "origin/checkout-v2"), "tests.txt")
}

// landsFromAndEvidence gives a worker uncommitted work and two screenshots, one with a further brief.
func (w world) landsFromAndEvidence(flags ...string) {
	w.Repo.Write("begun", "half\n")
	const script = "cat begun .wavedeck-report/evidence/*.png | tr -d '\\0' >> seen; git add seen; git commit -qm Look; " + done
	w.plain("a", script, append(flags, "--check=test -e begun", "--from=.", "--evidence", w.File("one.png", "\x00one\n"))...)
	w.released("a")
	w.ended("a")
	w.Expect(exitOK, "dispatch", "--pane=a", "Look again", "--check=test -e begun", "--evidence", w.File("two.png", "\x00two\n"))
	w.released("a")
	w.Repo.Git("clean", "-fq")
	w.Expect(exitOK, "land", "a", "--keep-commits", "--prune")
	equal(w, "what it saw", w.Repo.Git("show", "main:seen"), "half\none\nhalf\ntwo")
	equal(w, "the commits", w.Repo.Git("log", "-3", "--format=%s"), "Look\nLook\nStart from uncommitted work")
}

func TestFromAndEvidenceInASandbox(t *testing.T) { newSandboxedWorld(t).landsFromAndEvidence() }

func TestFromAndEvidenceOnAnotherMachine(t *testing.T) {
	withStandIns(t, "", func(f fleet) { f.landsFromAndEvidence("--machine=alpha") })
}
