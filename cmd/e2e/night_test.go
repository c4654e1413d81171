package e2e_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/slow"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// nightBrief returns the keys and the turns of worker n. Every worker meets a usage limit first. Of each ten, one
// crashes, one fails its first check, and two change one file at the same time, so that the second to land conflicts.
func nightBrief(n int) (keys string, turns []string) {
	name := fmt.Sprintf("w%03d", n)
	finish := "RUN: echo once >> " + name + "; " + done
	keys, turns = "check: test -s "+name, []string{"FAIL: usage limit reached"}
	switch n % 10 {
	case 0, 1:
		shared, other := fmt.Sprint("shared", n/10), fmt.Sprintf("$T/w%03d", n^1)
		meet := fmt.Sprintf("touch $T/%s; until test -e %s; do sleep 0.05; done", name, other)
		return keys, append(turns,
			fmt.Sprintf("RUN: echo %s > %s; %s; %s", name, shared, meet, strings.TrimPrefix(finish, "RUN: ")),
			fmt.Sprintf("RUN: echo both > %s; %s", shared, done))
	case 2:
		turns = append(turns, "EXIT: 1")
	case 3:
		turns = append(turns, "RUN: touch "+name+"; "+done)
	}
	if n >= 4 {
		keys += fmt.Sprintf("\nafter: w%03d", n/2)
	}
	return keys, append(turns, finish)
}

func TestAnUnattendedRunLandsEveryBriefOnce(t *testing.T) {
	slow.Test(t)
	w, count := newWorld(t), sized(10, 20, 200)
	var dir string
	for n := range count {
		keys, turns := nightBrief(n)
		brief := "---\n" + keys + "\n---\nDo it.\n"
		for i, turn := range turns {
			brief += strings.Repeat("NEXT: ", i) + turn + "\n"
		}
		dir = filepath.Dir(w.File(fmt.Sprintf("wave/w%03d.md", n), brief))
	}
	w.Expect(exitOK, "run", dir, "--agent=scripted", "--unattended", "--land", "--backoff=20ms", "-j", "8")

	workers, err := w.Ledger().List()
	w.must(err)
	retries := map[worker.State]int{}
	for _, k := range workers {
		equal(w, k.Name, k.State(), worker.Landed)
		equal(w, "the file of "+k.Name, w.Repo.Read(k.Name), "once\n")
		for _, retry := range k.Retries() {
			retries[retry.After]++
		}
	}
	equal(w, "commits", w.Repo.Git("rev-list", "--count", "main"), fmt.Sprint(1+count))
	equal(w, "usage limits", retries[worker.Stalled], count)
	equal(w, "crashes", retries[worker.Gone], count/10)
	equal(w, "conflicts and failed checks", retries[worker.Rejected], 2*count/10)
	equal(w, "processes left", len(w.processes()), 0)
}
