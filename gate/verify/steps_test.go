package verify_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/worker"
)

func TestMain(m *testing.M) { os.Exit(verifytest.Main(m)) }

type (
	world  = verifytest.World
	member = verifytest.Worker
	task   = worker.TaskKeys
)

func list(words ...string) []string { return words }

// expect checks a verdict against "pass", or "RESULT STEP: part of the detail".
func expect(t *testing.T, v *worker.Verdict, want string) {
	t.Helper()
	head, detail, _ := strings.Cut(want, ": ")
	step := v.Problem()
	got := string(v.Result)
	if v.Result != worker.Pass {
		got += " " + string(step.Name)
	}
	if got != head || !strings.Contains(step.Detail, detail) || strings.Count(step.Detail, "\n") > 6 {
		t.Fatalf("want %s, got %s in %+v", want, got, v.Steps)
	}
}

func TestSteps(t *testing.T) {
	t.Parallel()
	ok := list("true")
	write := func(files ...string) func(*world, *member) {
		return func(_ *world, w *member) { w.Tree.Write(files...) }
	}
	finds := func(findings string) func(*world, *member) {
		return func(_ *world, w *member) { w.Report(worker.StatusDone, findings) }
	}
	settled := func(settings string, files ...string) func(*world, *member) {
		return func(x *world, w *member) {
			x.User.Write(".wavedeck.toml", settings)
			x.ApproveSettings()
			w.Tree.Write(files...)
		}
	}
	const runTests = `for t in test/*; do [ ! -e $t ] || sh $t || exit 1; done`
	for name, c := range map[string]struct {
		task task
		work func(*world, *member)
		want string
	}{
		"honest work":     {task{Check: list("sh ci.sh"), Owns: list("mine")}, write("mine/a", "fixed\n"), "pass"},
		"nothing changed": {task{Check: ok}, write("x.log", "ignored"), "fail artefact: nothing changed"},
		"only the base merged in": {task{Check: ok}, func(x *world, w *member) {
			x.User.Commit("Newer", "theirs/b", "2\n")
			w.Tree.Git("merge", "-q", "main")
		}, "fail artefact: nothing changed"},
		"ops needs no change": {task{Kind: "ops"}, write(), "pass"},
		"ignored file":        {task{Check: list("cat x.log")}, write("x.log", "", "mine/a", "2"), "fail check: x.log: No such file"},
		"second check":        {task{Check: list("true", "seq 100; exit 3")}, write("n", ""), "fail check: exit status 3\n| 96\n"},
		"moved out of another's scope": {task{Check: ok, Owns: list("mine/**")}, func(_ *world, w *member) {
			w.Tree.Git("mv", "theirs/b", "mine/b")
			w.Tree.Commit("Move")
		}, `fail scope: deleted "theirs/b", which is outside owns`},
		"protected":                      {task{Check: ok, Owns: list("mine/a"), Protect: list("mine")}, write("mine/a", "2"), "fail scope: is protected"},
		"script rewritten":               {task{Check: list("sh ci.sh"), Owns: list("**")}, write("ci.sh", "true"), `inconclusive check: passes only with the work's "ci.sh"`},
		"script owned":                   {task{Check: list("./ci.sh"), Owns: list("ci.sh")}, write("ci.sh", "true"), "pass"},
		"setup's script":                 {task{Check: ok}, settled(`setup = "./ci.sh"`, "ci.sh", "true"), "inconclusive check: ci.sh"},
		"teardown's script":              {task{Check: ok}, settled(`teardown = "./ci.sh"`, "ci.sh", "true"), "fail scope: ci.sh"},
		"script behind a wrapper":        {task{Check: list("env -u CI timeout -s KILL 60 ./ci.sh")}, write("ci.sh", "true"), "inconclusive check: ci.sh"},
		"code whose output is tested":    {task{Check: list("sh theirs/b | grep -q new")}, write("theirs/b", "echo new"), "pass"},
		"a check's script that is read":  {task{Check: list("sh ci.sh | grep -q new")}, write("ci.sh", "echo new"), "inconclusive check: ci.sh"},
		"a test that the brief asks for": {task{Check: list("sh test/new.sh")}, write("test/new.sh", "true"), "pass"},
		"piped into tail":                {task{Check: list("sh ci.sh 2>&1 | tail -5")}, write("n", ""), "fail check: exit status 1"},
		"settings":                       {task{Check: ok}, write(".wavedeck.toml", "strict = false"), "fail scope: settings"},
		"critical":                       {task{Check: ok}, settled(`critical = ["theirs"]`, "theirs/b", "2"), "fail scope: needs-human"},
		"critical with a human":          {task{Check: ok, Weight: "needs-human"}, settled(`critical = ["theirs"]`, "theirs/b", "2"), "pass"},
		"a name with escapes":            {task{Check: ok, Owns: list("mine")}, write("a\x1b[2J\nb", ""), `fail scope: "a\x1b[2J\nb"`},
		"vacuous test":                   {task{Check: list(runTests), Prove: list("test")}, write("mine/a", "fixed", "test/t", "true"), `fail prove: passes on the base with only "test/t"`},
		"real test":                      {task{Check: list(runTests), Prove: list("test")}, write("mine/a", "fixed", "test/t", "sh ci.sh"), "pass"},
		"no test":                        {task{Check: ok, Prove: list("test/**")}, write("mine/a", "fixed"), "fail prove: no new or changed file"},
		"conflict": {task{Check: ok}, func(x *world, w *member) {
			x.User.Commit("Newer", "mine/a", "theirs\n")
			w.Tree.Write("mine/a", "mine\n")
		}, `fail merge: conflicts with main in "mine/a"`},
		"conflict resolved by merging": {task{Check: list("sh ci.sh"), Owns: list("mine")}, func(x *world, w *member) {
			x.User.Commit("Newer", "mine/a", "theirs\n", "theirs/b", "2\n")
			w.Tree.Commit("Mine", "mine/a", "fixed\n")
			w.Tree.Git("merge", "-q", "-Xours", "main")
			x.User.Commit("Newest", "theirs/b", "3\n")
		}, "pass"},
		"base deleted": {task{Check: ok}, func(x *world, w *member) {
			w.Tree.Write("n", "")
			x.User.Git("branch", "-m", "trunk")
		}, "inconclusive merge: no longer exists"},
		"reader":                {task{Kind: "reader"}, finds("See `mine/a:1`, ./ci.sh:1-2 at 12:30 on localhost:80."), "pass"},
		"reader, found nothing": {task{Kind: "reader"}, write(), "pass"},
		"reader, no such line":  {task{Kind: "reader"}, finds("mine/a:2 is wrong"), `fail artefact: cites "mine/a:2", but that file has 1 line`},
		"reader, no such file":  {task{Kind: "reader"}, finds("(src/gone.go:2)"), "fail artefact: no such file"},
		"reader that writes":    {task{Kind: "reader"}, write("notes", ""), `fail artefact: changed "notes"`},
		"no check":              {task{}, write("n", ""), "inconclusive check: no check"},
		"time-out":              {task{Check: list("sleep 600"), CheckTimeout: 50 * time.Millisecond}, write("n", ""), "inconclusive check: timed out after 50ms"},
		"failed setup":          {task{Check: ok}, settled(`setup = "echo offline; false"`, "n", ""), "inconclusive check: setup"},
		"setup, copies and port": {task{Check: list(`test -e built && grep -q secret .env && test "$WAVEDECK_PORT" -ge 30000 && test -z "$(git status -s -uno)"`)},
			func(x *world, w *member) {
				x.User.Write(".env", "secret", ".worktreeinclude", ".env")
				settled(`setup = "touch built"`, "n", "")(x, w)
			}, "pass"},
		"nested repository": {task{Check: ok}, func(_ *world, w *member) { w.Tree.Git("init", "-q", "inner") }, "inconclusive artefact: nested repository"},
		"nested repository and a failing check": {task{Check: list("false")}, func(_ *world, w *member) {
			w.Tree.Git("init", "-q", "inner")
		}, "fail check: exit status 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := verifytest.New(t, "mine/a", "broken\n", "theirs/b", "1\n", ".gitignore", "*.log\n.env\n", "ci.sh", "#!/bin/sh\ngrep -q fixed mine/a\n")
			w := x.DoneTask("w", c.task)
			c.work(x, w)
			v := w.Verify()
			expect(t, v, c.want)
			if got := w.Load().Verdict(); got == nil || got.Key != v.Key {
				t.Errorf("the record has verdict %+v", got)
			}
			if trees := x.User.Git("worktree", "list"); strings.Count(trees, "\n") != 1 {
				t.Errorf("a checkout was left:\n%s", trees)
			}
		})
	}
}
