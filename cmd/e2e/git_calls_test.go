package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/panes/clitest"
)

// countingGit logs each call, without the settings that come before its command.
const countingGit = `#!/bin/sh
(while [ "$1" = -c ]; do shift 2; done; echo "$1 $2" >> %q)
exec %q "$@"
`

// A worker's cost is what it adds to a run. The base moves under each worker here, so its work must be merged.
func TestATrivialWorkerCostsFewGitCalls(t *testing.T) {
	t.Parallel()
	const further, mostToLand, mostToPrune = 3, 25, 15
	wave := func(workers int) (toLand, toPrune []string) {
		w := world{clitest.New(t, "file", "old\n")}
		log := w.File("calls", "")
		w.File("shim/git", fmt.Sprintf(countingGit, log, filepath.Join(filepath.Dir(clitest.Bin), "git")))
		w = world{w.With("PATH="+w.Tmp+"/shim:"+os.Getenv("PATH"), "SOME_API_TOKEN=f3a9c1d87be24056aa19")}
		calls := func(args ...string) []string {
			w.must(os.Truncate(log, 0))
			w.JSON(exitOK, args...)
			return strings.Split(strings.TrimSpace(w.read(log)), "\n")
		}
		var folder string
		for i := range workers {
			name := fmt.Sprint("task", i)
			folder = w.brief(name, "check: grep -q new "+name, "echo new > "+name+"; wavedeck report --status done")
		}
		return calls("run", folder, "--land", "-j", "4"), calls("prune", "--apply")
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
