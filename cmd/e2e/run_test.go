package e2e_test

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// reviewed is a worker whose review refuses its first try.
const reviewed = `case $WAVEDECK_WORKER in
*-review) cat file >> $T/seen
	grep -q careful file && exec ` + done + `
	echo 'be CAREFUL' | wavedeck report --status failed --note no --file -;;
*) if grep -q 'be CAREFUL' "$WAVEDECK_BRIEF"; then echo careful > file; else echo hasty > file; fi; ` + done + `;;
esac`

func TestRunWaitsForSomeoneElsesCheck(t *testing.T) {
	w := newWorld(t)
	began, hasBegun := w.latch("began")
	wait, open := w.latch("end")
	keys := "review: true\ncheck: if rm $T/slow; then " + began + "; " + wait + "; fi"
	dir := w.brief("a", keys, "test $WAVEDECK_WORKER = a && touch file; "+done)
	w.Expect(exitOK, "dispatch", dir)
	w.gate(exitOK, "released", "a", "--verify")
	w.File("slow", "")
	w.Start("verify", "a", "--again")
	hasBegun()
	running := w.Command("run", dir)
	progress, err := running.StderrPipe()
	w.must(errors.Join(err, running.Start()))
	_, err = bufio.NewReader(progress).ReadString('\n')
	w.must(err)
	open()
	w.must(running.Wait())
	equal(w, "state", w.Worker("a").State(), worker.Accepted)
}

// treeWave writes a wave in which worker N comes after worker N/2, but for the first four. Worker 3 is blocked.
// Each worker logs its start and its end. It returns the folder, and the state that each worker should end in.
func (w world) treeWave(size int) (dir string, want map[string]string) {
	want = map[string]string{}
	nameOf := func(n int) string { return fmt.Sprintf("w%02d", n) }
	for n := 1; n <= size; n++ {
		name, predecessor := nameOf(n), nameOf(n/2)
		keys, report := "check: test -e "+name, done
		want[name] = "landed"
		if n == 3 {
			report, want[name] = blocked, "blocked"
		}
		if n > 4 {
			keys += "\nafter: " + predecessor
			if want[predecessor] != "landed" {
				want[name] = "waiting"
			}
		}
		script := fmt.Sprintf("echo +%s >> $T/log; touch %[1]s; sleep 0.1; %s; echo - >> $T/log", name, report)
		dir = w.brief(name, keys, script)
	}
	return dir, want
}

func TestRunKeepsToItsSlotsAndSurvivesKills(t *testing.T) {
	w := newWorld(t)
	dir, want := w.treeWave(sized(8, 24, 24))
	args := []string{"run", dir, "-j", "3", "--land"}
	for i, name := range []string{"w01", "w02", "w04", "w08", "w10", "w17", "w20"}[:sized(3, 7, 7)] {
		running, killAtStart := w.Start(args...), i%2 == 0
		w.Until(name, "under way", func(k *ledger.Worker) bool { return k.Accepted() || killAtStart && k.Fork != "" })
		_ = running.Cmd.Process.Kill() // unless it has ended
		running.Wait()
	}
	landed := 0
	for _, k := range w.JSON(exitPerson, args...).Workers {
		equal(w, k.Name, k.State, want[k.Name])
		if k.State == "landed" {
			landed++
		}
	}
	equal(w, "commits", w.Repo.Git("rev-list", "--count", "main"), fmt.Sprint(1+landed))

	atWork, started := 0, map[string]bool{}
	for line := range strings.FieldsSeq(w.read("log")) {
		if line == "-" {
			atWork--
			continue
		}
		equal(w, line+" had started before", started[line], false)
		started[line] = true
		atWork++
		equal(w, "more than three were at work", atWork > 3, false)
	}
	equal(w, "workers that started", len(started), landed+1)
}
