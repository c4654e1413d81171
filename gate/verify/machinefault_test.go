package verify_test

import (
	"testing"

	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
)

func TestWordsForAFaultOfTheMachineEarnOneMoreRun(t *testing.T) {
	t.Parallel()
	const full, killed = "cc: No space left on device\n", "make: *** [Makefile:2: test] Killed\n"
	for name, c := range map[string]struct{ words, secondRun, want string }{
		"a disk that was full":   {full, "true", "pass"},
		"a test of a full disk":  {full, "false", "fail check"},
		"a child that was ended": {killed, "true", "pass"},
		"a test of a kill":       {killed, "false", "fail check"},
		"a kill in the next run": {killed, "kill -KILL $$", "inconclusive check: SIGKILL"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outside := gittest.At(t, t.TempDir())
			runs := "'" + outside.Path("runs") + "'"
			check := "printf x >>" + runs + "; cat words; grep -q xx " + runs + " && " + c.secondRun
			expect(t, verifytest.New(t).DoneTask("w", task{Check: list(check)}, "words", c.words).Verify(), c.want)
			if got := outside.Read("runs"); got != "xx" {
				t.Errorf("it ran %d times", len(got))
			}
		})
	}
}
