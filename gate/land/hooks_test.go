package land

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
	"github.com/wavedeck/wavedeck/internal/testkit/slow"
	"github.com/wavedeck/wavedeck/internal/worker"
)

const (
	upperCases   = `for f in $(git diff --cached --name-only); do tr a-z A-Z <$f >$f.new; mv $f.new $f; done`
	conventional = `grep -q '^feat: ' "$1" || { echo start with feat; exit 1; }`
	scansPush    = `while read -r _ commit _; do git grep -q TOKEN $commit && echo leak && exit 1; done; exit 0`
)

// withHook makes a repository that has a hook in an ignored folder, which core.hooksPath names.
func withHook(t *testing.T, name, script string, files ...string) *world {
	x := verifytest.New(t, append(files, ".gitignore", ".hooks\n")...)
	setHook(x, name, script)
	x.User.Git("config", "core.hooksPath", ".hooks")
	return x
}

func setHook(x *world, name, script string) {
	x.User.Write(".hooks/"+name, "#!/bin/sh\n"+script+"\n")
	x.Must(os.Chmod(x.User.Path(".hooks/"+name), 0o755))
}

// withOrigin gives the repository a remote that has main.
func withOrigin(t *testing.T, x *world) *gittest.Repo {
	origin := gittest.At(t, t.TempDir())
	origin.Git("init", "-q", "--bare", "-b", "main")
	x.User.Git("remote", "add", "origin", "file://"+origin.Dir)
	x.User.Git("-c", "core.hooksPath=/dev/null", "push", "-qu", "origin", "main")
	return origin
}

func landWith(t *testing.T, w *verifytest.Worker, o Options) error {
	_, err := Land(t.Context(), w.WorkerDir, o)
	return err
}

func pushing() Options { return Options{PushOptions: PushOptions{Push: true}} }

// tally returns a command that notes a word, and a function that returns the words so far.
func tally(t *testing.T) (note func(word string) string, noted func() string) {
	file := filepath.Join(t.TempDir(), "tally")
	return func(word string) string { return "echo " + word + " >>'" + file + "'" }, func() string {
		words, _ := os.ReadFile(file)
		return strings.Join(strings.Fields(string(words)), " ")
	}
}

func wantErr(t *testing.T, err, kind error, phrase string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("want %v with %q, got: %v", kind, phrase, err)
	}
}

func TestThePreCommitHookSeesTheChangeStaged(t *testing.T) {
	t.Parallel()
	x := withHook(t, "pre-commit", `test "$(git diff --cached --name-only)" = a`)
	x.Must(land(t, x.Done("w", checked("git diff --quiet HEAD && test -e a"), "a", "1")))
}

func TestAHookThatFailsStopsTheWork(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		hook, script, why string
		kind              error
	}{
		{"pre-commit", "! test -e a || { echo ugly; exit 1; }", "ugly", verify.ErrRejected},
		{"pre-commit", "echo more >>a; exit 1", "the base too", verify.ErrInconclusive},
		{"pre-commit", "! test -e a || read answer </dev/tty", "wants a terminal", verify.ErrInconclusive},
		{"pre-commit", "! test -e a || no-such-linter", "needs a program", verify.ErrInconclusive},
		{"commit-msg", conventional, "start with feat", verify.ErrRejected},
		{"commit-msg", "exit 1", "the base too", verify.ErrInconclusive},
		{"pre-push", scansPush, "leak", verify.ErrRejected},
		{"pre-push", "exit 1", "the base too", verify.ErrInconclusive},
		{"pre-push", "! test -e a || read answer </dev/tty", "wants a terminal", verify.ErrInconclusive},
	} {
		t.Run(c.hook+" "+c.why, func(t *testing.T) {
			t.Parallel()
			x := withHook(t, c.hook, c.script)
			origin := withOrigin(t, x)
			w, o := x.Done("w", checked("true"), "a", "TOKEN"), pushing()
			o.Unchecked = true
			wantErr(t, landWith(t, w, o), c.kind, c.why)
			equal(t, origin.Git("branch", "--list", "wave/*"), "")
			equal(t, w.Load().Accepted(), false)
			// A gate verifies, and sends back only what has failed.
			wantErr(t, verify.Err("w", w.Verify()), c.kind, c.why)

			o.NoHooks = true
			x.Must(landWith(t, w, o))
			equal(t, origin.Git("ls-tree", "--name-only", "wave/w", "a"), "a")
		})
	}
}

func TestABrokenHookDoesNotHideAFailedCheck(t *testing.T) {
	t.Parallel()
	x := withHook(t, "pre-commit", "exit 1")
	wantErr(t, land(t, x.Done("w", checked("echo wrong; false"), "a", "1")), verify.ErrRejected, "wrong")
}

func TestTheSettingTurnsHooksOff(t *testing.T) {
	t.Parallel()
	x := withHook(t, "pre-commit", "exit 1", ".wavedeck.toml", "hooks = false\n")
	x.Must(land(t, x.Done("w", checked("true"), "a", "1")))
}

func TestWhatAFormatterRewritesIsCheckedAndLands(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"it stages":      upperCases + "; git add -u",
		"it only writes": upperCases,
		"it fails":       upperCases + "; git diff --quiet",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := withHook(t, "pre-commit", script, "other", "old\n")
			w := x.Done("w", checked("grep -q ONE a"), "a", "one\n")
			x.User.Write("newer", "base\n")
			x.User.Git("add", "newer")
			x.User.Git("commit", "-q", "--no-verify", "-m", "Move the base")
			x.Must(land(t, w))
			equal(t, x.User.Git("show", "main:a", "main:other", "main:newer"), "ONE\nold\nbase")

			w.NextRound()
			w.Tree.Write("a", "ONE two\n")
			w.Report(worker.StatusDone, "")
			x.Must(land(t, w))
			equal(t, x.User.Git("show", "main:a"), "ONE TWO")
			equal(t, Pruned(x, true), "w")
		})
	}
}

func TestWhatAHookLeavesUnstagedInOtherFilesIsNeitherCheckedNorLanded(t *testing.T) {
	t.Parallel()
	x := withHook(t, "pre-commit", "echo new >other; echo junk >junk", "other", "old\n")
	x.Must(land(t, x.Done("w", checked("grep -q old other && ! test -e junk"), "a", "1")))
	equal(t, x.User.Git("show", "--format=", "--name-only"), "a")
}

func TestWhatAHookStagesOutsideTheScopeIsLeftOut(t *testing.T) {
	t.Parallel()
	x := withHook(t, "pre-commit", "echo new | tee a other >generated; git add -u", "other", "old\n", "generated", "old\n")
	spec := checked("grep -q old other && git diff --quiet HEAD")
	spec.Owns = []string{"a", "generated"}
	w := x.Done("w", spec, "a", "1")
	steps := w.Verify().Steps
	equal(t, steps[len(steps)-2].Cause, worker.Rewritten)
	x.Must(land(t, w))
	equal(t, x.User.Git("show", "main:a", "main:generated", "main:other"), "new\nnew\nold")
}

func TestEachHookRunsOnceForOnePieceOfWork(t *testing.T) {
	t.Parallel()
	note, noted := tally(t)
	x := withHook(t, "pre-commit", note("pre-commit")+"; "+upperCases)
	setHook(x, "commit-msg", note("commit-msg"))
	for _, other := range []string{"post-commit", "post-checkout", "post-merge", "pre-push"} {
		setHook(x, other, note(other))
	}
	a, b := x.Done("a", checked(note("check")), "a", "one"), x.Done("b", checked(note("check")), "b", "two")
	a.Verify()
	b.Verify()
	x.Must(errors.Join(land(t, a), land(t, b)))
	equal(t, noted(), "pre-commit check commit-msg pre-commit check commit-msg check")
}

func TestARefusedMessageIsReplacedByTheWorker(t *testing.T) {
	t.Parallel()
	for name, improve := range map[string]func(*verifytest.Worker){
		"with a commit": func(w *verifytest.Worker) {
			w.Tree.Git("commit", "-q", "--allow-empty", "-m", "feat: add a")
			w.Report(worker.StatusDone, "")
		},
		"with a note": func(w *verifytest.Worker) {
			gittest.At(t, w.ReportsDir()).Write("1.json", `{"status":"done","note":"feat: add a"}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			note, noted := tally(t)
			x := withHook(t, "commit-msg", conventional)
			w := x.Done("w", checked(note("check")), "a", "1")
			w.Tree.Git("add", "a")
			w.Tree.Git("commit", "-q", "-m", "Add a")
			wantErr(t, verify.Err("w", w.Verify()), verify.ErrRejected, `refused the commit message "Add a"`)
			w.NextRound()
			improve(w)
			x.Must(land(t, w))
			equal(t, x.User.Git("log", "-1", "--format=%s"), "feat: add a")
			equal(t, noted(), "check")
		})
	}
}

func TestTheUsersOwnMessageIsWhatTheHookSees(t *testing.T) {
	t.Parallel()
	x := withHook(t, "commit-msg", conventional)
	w := x.Done("w", checked("true"), "a", "1")
	wantErr(t, landWith(t, w, Options{Message: "vague"}), verify.ErrRejected, "start with feat")
	x.Must(landWith(t, w, Options{Message: "feat: mine"}))
}

func TestTheCommitMsgHookMayRewriteTheMessage(t *testing.T) {
	t.Parallel()
	x := withHook(t, "commit-msg", `echo "Change-Id: I1" >>"$1"`)
	x.Must(land(t, x.Done("w", checked("true"), "a", "1")))
	equal(t, x.User.Git("log", "-1", "--format=%(trailers)"), "Change-Id: I1\nWavedeck-Worker: w\nWavedeck-Check: true")
}

func TestThePrePushHookIsToldWhatIsPushed(t *testing.T) {
	t.Parallel()
	note, noted := tally(t)
	x := withHook(t, "pre-push", note(`"$@" $(cat) $(git rev-parse HEAD)`))
	origin := withOrigin(t, x)
	x.Must(landWith(t, x.Done("w", checked("true"), "a", "1"), pushing()))
	pushed, none := origin.Git("rev-parse", "wave/w"), strings.Repeat("0", 40)
	equal(t, noted(), strings.Join([]string{"origin", "file://" + origin.Dir, "HEAD", pushed, "refs/heads/wave/w", none, pushed}, " "))
}

func TestAWorkerMayEditWhatAHookReadsButCannotDisarmIt(t *testing.T) {
	t.Parallel()
	const scan, scripts = "! test -e leak\n", `{"scripts": {"lint": "strict"}}`
	for _, c := range []struct{ hook, script, file, content string }{
		{"pre-commit", "git diff --quiet && sh tools/scan", "tools/scan", "exit 0"},
		{"commit-msg", "sh tools/scan", "tools/scan", "exit 0"},
		{"pre-push", "sh tools/scan", "tools/scan", "exit 0"},
		{"pre-commit", ": lefthook; test -e lefthook-local.yml || " + scan, "lefthook-local.yml", "pre-commit: {skip: true}"},
		{"pre-commit", ": npm run lint; ! grep -q strict package.json || " + scan, "package.json", `{"scripts": {"lint": ":"}}`},
	} {
		t.Run(c.hook+" "+c.file, func(t *testing.T) {
			t.Parallel()
			x := withHook(t, c.hook, c.script, "tools/scan", scan, "package.json", scripts)
			origin := withOrigin(t, x)
			err := landWith(t, x.Done("disarms", checked("true"), c.file, c.content, "leak", "1"), pushing())
			wantErr(t, err, verify.ErrRejected, "the "+c.hook+` hook ran with the base's "`+c.file)

			seesTheWork := checked("git diff --quiet HEAD && test \"$(cat " + c.file + ")\" = '" + c.content + "'")
			x.Must(landWith(t, x.Done("edits", seesTheWork, c.file, c.content), pushing()))
			equal(t, origin.Git("show", "wave/edits:"+c.file), c.content)

			spec := checked("true")
			spec.Owns = []string{c.file, "leak"}
			x.Must(landWith(t, x.Done("owner", spec, c.file, c.content, "leak", "1"), pushing()))
		})
	}
}

func TestAHookRunsTheWorksOwnTests(t *testing.T) {
	t.Parallel()
	x := withHook(t, "pre-commit", "sh test.sh", "test.sh", "grep -q old code", "code", "old")
	x.Must(land(t, x.Done("w", checked("true"), "test.sh", "grep -q new code", "code", "new")))
}

func TestASecondRefusedMessageShowsWhetherTheHookWorks(t *testing.T) {
	t.Parallel()
	for script, kind := range map[string]error{conventional: verify.ErrRejected, `: "$1"; exit 1`: verify.ErrInconclusive} {
		x := withHook(t, "commit-msg", script)
		for _, message := range []string{"feat: begin", "Merge pull request #4 from a/b"} {
			x.User.Git("commit", "-q", "--allow-empty", "--no-verify", "-m", message)
		}
		w := x.Done("w", checked("true"), "a", "1")
		spent := w.Load().AttemptsSpent()
		err := land(t, w)
		wantErr(t, err, verify.ErrRejected, "--note")
		hints := strings.Join(apperr.Hints(err), " ")
		equal(t, strings.Contains(hints, "land w -m") && strings.Contains(hints, "gate w --rework"), true)
		w.NextRound()
		w.Edit(func(e ledger.Edit) { e.Current().Kind = worker.MessageRework })
		w.Report(worker.StatusDone, "")
		wantErr(t, land(t, w), kind, "commit-msg")
		equal(t, w.Load().AttemptsSpent(), spent)
	}
}

func TestHooksInABatch(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	x := withHook(t, "pre-commit", "! git diff --cached | grep -q TOKEN || exit 1; "+upperCases)
	setHook(x, "commit-msg", `! grep -q vague "$1"`)
	var workers []*ledger.Worker
	for _, name := range []string{"a", "vague", "b", "leak", "ugly", "c"} {
		content := map[string]string{"leak": "TOKEN", "ugly": "ugly"}[name] + "1\n"
		workers = append(workers, x.Done(name, checked("true"), name, content).Load())
	}
	workers, err := All(t.Context(), workers, Options{Batch: true})
	equal(t, errors.Is(err, verify.ErrRejected), true)
	var states []string
	for _, w := range workers {
		states = append(states, string(w.State()))
	}
	equal(t, strings.Join(states, " "), "landed rejected landed rejected landed landed")
	equal(t, x.User.Git("show", "main:ugly"), "UGLY1")
}

func TestHooksInGitsConfigRunIfGitWouldRunThem(t *testing.T) {
	t.Parallel()
	note, noted := tally(t)
	x := verifytest.New(t)
	for _, name := range []string{"on", "off"} {
		x.User.Git("config", "hook."+name+".event", "pre-commit")
		x.User.Git("config", "hook."+name+".command", note(name))
	}
	x.User.Git("config", "hook.off.enabled", "false")
	x.User.Git("commit", "-q", "--allow-empty", "-m", "Mine")
	own := noted()
	x.Must(land(t, x.Done("w", checked("true"), "a", "1")))
	equal(t, noted(), strings.TrimSpace(own+" "+own))
}
