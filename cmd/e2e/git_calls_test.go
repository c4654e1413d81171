package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/slow"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

// countingGit logs each call, without the settings that come before its command.
const countingGit = `#!/bin/sh
(while [ "$1" = -c ]; do shift 2; done; echo "$1 $2" >> %q)
exec %q "$@"
`

// A worker's cost is what it adds to a run. The base moves under each worker here, so its work must be merged. They go
// one at a time, because work that waits behind a slow landing is verified twice.
func TestATrivialWorkerCostsFewGitCalls(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	const further, mostToLand, mostToPrune = 3, 25, 15
	wave := func(workers int) (toLand, toPrune []string) {
		w := world{clitest.New(t, "file", "old\n")}
		log, uncounted := w.File("calls", ""), filepath.Join(filepath.Dir(clitest.Bin), "git")
		w.File("shim/git", fmt.Sprintf(countingGit, log, uncounted))
		w = world{w.With("PATH="+w.Tmp+"/shim:"+os.Getenv("PATH"), "SOME_API_TOKEN=f3a9c1d87be24056aa19")}
		calls := func(args ...string) []string {
			w.must(os.Truncate(log, 0))
			w.JSON(exitOK, args...)
			return strings.Split(strings.TrimSpace(w.read(log)), "\n")
		}
		var folder string
		for i := range workers {
			name := fmt.Sprint("task", i)
			const moveBase = `(cd "$(%[1]q rev-parse --git-common-dir)/.." && echo %[2]s > file && %[1]q commit -qam Move)`
			script := fmt.Sprintf(moveBase+" && echo new > %[2]s && wavedeck report --status done", uncounted, name)
			folder = w.brief(name, "check: grep -q new "+name, script)
		}
		return calls("run", folder, "--land", "-j", "1"), calls("prune", "--apply")
	}
	landOne, pruneOne := wave(1)
	landMore, pruneMore := wave(1 + further)
	check := func(what string, one, more []string, most int) {
		each := float64(len(more)-len(one)) / further
		t.Logf("%.1f calls for each worker to %s", each, what)
		if each <= 0 || each > float64(most) {
			t.Errorf("the limit is %d; all the calls:\n%s", most, strings.Join(more, "\n"))
		}
	}
	check("land", landOne, landMore, mostToLand)
	check("prune", pruneOne, pruneMore, mostToPrune)
}
