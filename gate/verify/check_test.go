package verify_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestAFaultOfTheMachineIsInconclusiveAndNotKept(t *testing.T) {
	t.Parallel()
	for fault, want := range map[string]string{
		`kill -KILL $$`:               "SIGKILL or SIGTERM",
		`sh -c 'kill -TERM $$'; exit`: "SIGKILL or SIGTERM",
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			script := filepath.Join(t.TempDir(), "script")
			x := verifytest.New(t)
			x.Must(os.WriteFile(script, []byte(fault), 0o600))
			w := x.DoneTask("w", task{Check: list(". '" + script + "'")}, "n", "1")
			expect(t, w.Verify(), "inconclusive check: "+want)
			x.Must(os.WriteFile(script, nil, 0o600))
			expect(t, w.Verify(), "pass")
		})
	}
}

func TestAKeptVerdictSaysSoAndHasItsOwnLog(t *testing.T) {
	t.Parallel()
	w := verifytest.New(t).DoneTask("w", task{Check: list("cat n; seq 9999; false")}, "n", "first work\n")
	first := w.Verify()
	w.Tree.Write("n", "second work\n")
	w.Verify()
	w.Tree.Write("n", "first work\n")
	kept := w.Verify()
	if first.Kept || !kept.Kept || !kept.CheckedAt.Equal(first.CheckedAt) {
		t.Errorf("first %+v, then %+v", first, kept)
	}
	if log, err := os.ReadFile(kept.Log); !strings.Contains(string(log), "first work") {
		t.Errorf("log %.80q, %v", log, err)
	}
	if message := verify.Err("w", kept).Error(); !strings.Contains(message, kept.Log) || !strings.Contains(message, "kept") {
		t.Error(message)
	}
}

func TestAChangeToAnIncludedFileRenewsTheVerdict(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t, ".gitignore", ".env\n", ".worktreeinclude", ".env\n")
	x.User.Write(".env", "wrong")
	w := x.DoneTask("w", task{Check: list("grep -q right .env")}, "n", "1")
	expect(t, w.Verify(), "fail check")
	x.User.Write(".env", "right")
	expect(t, w.Verify(), "pass")
}

func TestSettingsAtDispatchStayInForce(t *testing.T) {
	t.Parallel()
	built := task{Check: list("test -e built")}
	for name, c := range map[string]struct {
		spec      worker.Spec
		now, want string
	}{
		"critical":                {worker.Spec{TaskKeys: built, Critical: list("n")}, `critical = ["x"]`, "fail scope: critical"},
		"setup, with none now":    {worker.Spec{TaskKeys: built, Setup: list("touch built")}, "", "pass"},
		"setup, with another now": {worker.Spec{TaskKeys: built, Setup: list("false")}, `setup = "touch built"`, "pass"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := verifytest.New(t)
			w := x.Done("w", c.spec, "n", "1")
			x.User.Write(".wavedeck.toml", c.now)
			x.ApproveSettings()
			expect(t, w.Verify(), c.want)
		})
	}
}

func TestABashRedirectionNeverPassesAFailingCheck(t *testing.T) {
	t.Parallel()
	v := verifytest.New(t).DoneTask("w", task{Check: list("false &> /dev/null")}, "n", "1").Verify()
	if v.Result == worker.Pass || !strings.Contains(v.Problem().Detail, "&>") {
		t.Fatalf("%+v", v.Steps)
	}
}

func TestACheckDoesNotRunTheMainCheckoutsCode(t *testing.T) {
	x := verifytest.New(t, "lib/answer", "right")
	t.Setenv("PROJECT_LIB", filepath.Join(x.User.Dir, "lib"))
	w := x.DoneTask("w", task{Check: list(`grep -q right "$PROJECT_LIB/answer"`)}, "lib/answer", "wrong")
	expect(t, w.Verify(), "fail check")
}

func TestALeakThatCannotBeMendedIsInconclusive(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t, "lib/answer", "right")
	w := x.DoneTask("w", task{Check: list("grep -q right link/answer")}, "lib/answer", "wrong")
	x.Must(os.Symlink(filepath.Join(x.User.Dir, "lib"), filepath.Join(w.Worktree(), "link")))
	expect(t, w.Verify(), `inconclusive check: "link" is a committed link`)
	if w.Verify().Kept {
		t.Error("the verdict was kept")
	}
}

func TestTheBasesMakefileIsRunToo(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("make"); err != nil {
		t.Skip("no make")
	}
	const base, gutted, lint = "test:\n\tgrep -q right answer\n", "test:\n\ttrue\n", "lint:\n\ttest -e answer\n"
	const caught = "inconclusive check: passes only with the work's"
	makeTest := task{Check: list("make test")}
	for name, c := range map[string]struct {
		task  task
		files []string
		want  string
	}{
		"gutted":                  {makeTest, list("Makefile", gutted, "answer", "wrong"), caught},
		"hidden by a new file":    {makeTest, list("GNUmakefile", gutted, "answer", "wrong"), caught},
		"gutted, behind a script": {task{Check: list("sh ci.sh")}, list("Makefile", gutted, "answer", "wrong"), caught},
		"gutted, beside a new target": {
			task{Check: list("make lint test")}, list("Makefile", gutted+lint, "answer", "wrong"), caught,
		},
		"named by owns": {
			task{Check: makeTest.Check, Owns: list("Makefile", "answer")}, list("Makefile", gutted, "answer", "wrong"), "pass",
		},
		"a new target":                {makeTest, list("Makefile", base+lint), "pass"},
		"a new target is the check":   {task{Check: list("make lint test")}, list("Makefile", base+lint), "pass"},
		"the check does not use make": {task{Check: list("grep -q lint Makefile")}, list("Makefile", lint), "pass"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := verifytest.New(t, "Makefile", base, "answer", "right", "ci.sh", "make test")
			expect(t, x.DoneTask("w", c.task, c.files...).Verify(), c.want)
		})
	}
}

func TestTheBasesScriptsAreRunToo(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("npm"); err != nil {
		t.Skip("no npm")
	}
	x := verifytest.New(t, "package.json", `{"scripts": {"test": "grep -q right answer"}}`, "answer", "right")
	w := x.DoneTask("w", task{Check: list("npm test --offline --no-update-notifier")},
		"package.json", `{"scripts": {"test": "true"}}`, "answer", "wrong")
	expect(t, w.Verify(), `inconclusive check: passes only with the work's "package.json"`)
}
