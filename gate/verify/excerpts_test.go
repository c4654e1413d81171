package verify_test

import (
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
)

func TestAFailureFarFromTheEndIsInTheOutput(t *testing.T) {
	t.Parallel()
	for runner, failure := range map[string]string{
		"go -v":     "=== RUN   TestSum\n    sum_test.go:9: the reason\n--- FAIL: TestSum (0.00s)\n",
		"pytest":    "_________ test_sum _________\n\n>       assert total() == 4\nE       the reason\n",
		"traceback": "Traceback (most recent call last):\n  File \"a.py\", line 1\nValueError: the reason\n",
		"jest":      "\x1b[1m  ● till › adds\x1b[0m\r\n\r\n    the reason\r\n",
		"vitest":    " FAIL  sum.test.js > adds\nAssertionError: the reason\n",
		"cargo":     "---- adds stdout ----\nthread 'adds' panicked at src/lib.rs:1:1:\nthe reason\n",
		"make":      "the reason\nmake[1]: *** [Makefile:2: lint] Error 1\n",
		"TAP":       "not ok 2 - adds\n# the reason\n",
		"noise":     strings.Repeat("Error: expected by a test that passes\n", 999) + "not ok 2 - the reason\n",
		"many":      "not ok 1 - the reason\n" + strings.Repeat("not ok 2 - another\n", 9999),
	} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			checks := list("echo 'not ok 1 - of an earlier command'", "seq 99; cat printed; seq 5000; echo the end; false")
			out := verifytest.New(t).DoneTask("w", task{Check: checks}, "printed", failure).Verify().Output
			if strings.Count(out, "the reason") != 1 || !strings.HasSuffix(out, "\n5000\nthe end") ||
				strings.Contains(out, "earlier") || len(out) > 7<<10 {
				t.Errorf("%d bytes:\n%s", len(out), out)
			}
		})
	}
}

func TestAFailedCheckNamesTheIgnoredFilesThatWereWritten(t *testing.T) {
	t.Parallel()
	x := verifytest.New(t, ".gitignore", "lib/\nbuild/\n.env\n*.log\n__pycache__\n", ".worktreeinclude", ".env\n")
	x.User.Write(".env", "A=1")
	w := x.DoneTask("w", task{Check: list("cat src/build/b.sh")}, "n", "1", ".env", "A=2",
		"src/lib/a.sh", "true", "src/build/b.sh", "true", "build/made.js", "x", "test.log", "x", "__pycache__/a.pyc", "x")
	v := w.Verify()
	const named = `git ignores "src/build/b.sh", "src/lib/a.sh" in`
	expect(t, v, "fail check: "+named)
	if !strings.Contains(v.Output, named) {
		t.Errorf("a rework would get only %q", v.Output)
	}
}

func TestAVerdictNamesTheTestThatFailed(t *testing.T) {
	t.Parallel()
	check := list("echo '--- FAIL: TestSum'; echo the reason; seq 20; false")
	v := verifytest.New(t).DoneTask("w", task{Check: check}, "n", "1").Verify()
	if got := v.Problem().Detail; !strings.Contains(got, "| --- FAIL: TestSum\n| the reason\n") || !strings.HasSuffix(got, "| 19\n| 20") {
		t.Errorf("got:\n%s", got)
	}
}
