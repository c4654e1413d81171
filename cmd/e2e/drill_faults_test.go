//go:build machines

package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/clitest"
)

// A delayed step begins or ends a fault.
type delayed struct {
	isDue func() bool
	take  func()
}

func (d *drill) when(isDue func() bool, take func()) { d.later = append(d.later, delayed{isDue, take}) }

func (d *drill) after(wait time.Duration, take func()) {
	at := time.Now().Add(wait)
	d.when(func() bool { return time.Now().After(at) }, take)
}

func (d *drill) whenOpened(pulls int, take func()) {
	d.when(func() bool { return len(d.pulls) >= pulls }, take)
}

func (d *drill) takeDueSteps() {
	steps := d.later
	d.later = nil
	for _, step := range steps {
		if step.isDue() {
			step.take()
		} else {
			d.later = append(d.later, step)
		}
	}
}

// breakMain is the first of the faults that happen once, each after the other. Main fails the check, and then only CI.
func (d *drill) breakMain() {
	d.pushToMain(mainFile, "broken")
	d.happened("fault: main broken")
	d.when(func() bool { return d.runSaid("the base fails a check by itself") }, func() {
		d.after(5*time.Second, func() {
			d.pushToMain(mainFile, "red")
			d.when(func() bool { return slices.ContainsFunc(d.issues, d.isSeenRedForMain) }, func() {
				d.pushToMain(mainFile, "good")
				d.happened("fault: main red in CI")
				d.whenOpened(len(d.issues)/3, d.restartGitea)
			})
		})
	})
}

func (d *drill) isSeenRedForMain(issue *drillIssue) bool {
	isRed := issue.head != "" && !d.passed[issue.head[:12]] && issue.kind != failsCI
	return isRed && d.runSaid(fmt.Sprintf("#%d open, checks: fail", issue.pull))
}

func (d *drill) restartGitea() {
	d.tea.Stop()
	d.isForgeDown = true
	d.happened("fault: Gitea killed")
	d.after(10*time.Second, func() {
		d.tea.Restart()
		d.isForgeDown = false
		d.note("Gitea is back")
		d.when(func() bool { return len(d.pulls) >= len(d.issues)/2 && d.counts["merged"] > 0 }, d.loseState)
	})
}

// loseState takes the state folder from under the run, which must then end. It is started again, as a service would be.
func (d *drill) loseState() {
	d.holdTranscripts("*")
	moved := d.Home + ".lost"
	d.must(os.Rename(d.Home, moved))
	d.happened("fault: state folder lost")
	d.checkRecords(moved, func(r worker.Record) bool { return r.Accepted() && r.Current().Landed != nil }) // others have news on its way
	d.keepState(moved, "lost-state")
	d.do("chmod", "-R", "u+rwX", moved)
	d.eventually("the state folder to go", func() bool { return os.RemoveAll(moved) == nil }) // a sandbox may still write there
	select {
	case <-d.runEnded:
	case <-time.After(clitest.Patience):
		d.T.Error("the run goes on without its state folder")
		d.must(d.run.Process.Kill())
		<-d.runEnded
	}
	d.lost = d.belongings()
	d.counts["branches, claims and folders that it left"] = len(d.lost)
	d.startRun()
}

type faultKind struct {
	name  string
	cost  int // a kind that gives Gitea much work happens less often
	cause func() bool
}

func (d *drill) faultKinds() []faultKind {
	return []faultKind{
		{"fault: agent killed", 1, func() bool { return d.killWorker("_agent") }},
		{"fault: base moved", 3, d.moveBase},
		{"fault: link killed", 1, d.killLink},
		{"fault: host killed", 1, func() bool { return d.killWorker("_host") }},
		{"fault: pod evicted", 1, d.evictPod},
		{"fault: run killed", 3, d.killRun},
		{"fault: wire cut", 1, d.cutWire},
	}
}

// causeFault takes the kind that has cost least so far, among those that find a victim. The seed chooses that.
func (d *drill) causeFault() {
	kinds := d.faultKinds()
	slices.SortStableFunc(kinds, func(a, b faultKind) int { return a.cost*d.counts[a.name] - b.cost*d.counts[b.name] })
	for _, kind := range kinds {
		if kind.cause() {
			d.happened(kind.name)
			return
		}
	}
}

func pick[T any](d *drill, from []T) T { return from[d.random.IntN(len(from))] }

type drillProcess struct {
	pid  int
	line string
}

// processesOf lists the wavedeck processes with one of these verbs, on every machine. The rig's pid namespace has only
// processes that this test started.
func (d *drill) processesOf(verbs ...string) (found []drillProcess) {
	files, err := filepath.Glob("/proc/[0-9]*/cmdline")
	d.must(err)
	for _, file := range files {
		line, _ := os.ReadFile(file) // it may have ended
		if argv := strings.Split(string(line), "\x00"); len(argv) > 1 && slices.Contains(verbs, argv[1]) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			found = append(found, drillProcess{pid, strings.Join(argv, " ")})
		}
	}
	return found
}

var workerName = regexp.MustCompile(`issue-(\d+)`)

// victimIn returns the issue that a text names, if its worker has an attempt to spare for a kill. Of the three that it
// gets by default, it needs one for its brief and one for its own mistake. The bot takes them all.
func (d *drill) victimIn(text string) *drillIssue {
	match := workerName.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	number, _ := strconv.Atoi(match[1])
	if issue := d.issues[number-1]; !issue.wasKilled && issue.kind != getsNits && !issue.isSettled() {
		return issue
	}
	return nil
}

func (d *drill) killWorker(verb string) bool {
	victims := slices.DeleteFunc(d.processesOf(verb), func(p drillProcess) bool { return d.victimIn(p.line) == nil })
	if len(victims) == 0 {
		return false
	}
	victim := pick(d, victims)
	d.victimIn(victim.line).wasKilled = true
	return d.killProcess(victim)
}

func (d *drill) killLink() bool {
	ends := d.processesOf("_link", "_far")
	return len(ends) > 0 && d.killProcess(pick(d, ends))
}

func (d *drill) killProcess(p drillProcess) bool {
	d.note("killing %s", p.line)
	return syscall.Kill(p.pid, syscall.SIGKILL) == nil
}

func (d *drill) moveBase() bool {
	if !d.isForgeDown {
		d.pushToMain("colleague", fmt.Sprint(d.counts["fault: base moved"]))
	}
	return !d.isForgeDown
}

// killRun wants a merge between two kills. On a busy machine, the faults could otherwise come faster than a run can start.
func (d *drill) killRun() bool {
	if d.counts["merged"] < d.nextKillAt || d.run.Process.Kill() != nil {
		return false
	}
	d.nextKillAt = d.counts["merged"] + 1
	<-d.runEnded
	d.startRun()
	return true
}

// cutWire lasts long enough for the machine's workers to be unreachable.
func (d *drill) cutWire() bool {
	machine := pick(d, []string{"alpha", "beta", "cluster"})
	d.note("cutting %s", machine)
	d.do("wire", "cut", machine)
	d.after(14*time.Second, func() { d.do("wire", "restore", machine) })
	return true
}

// inCluster runs kubectl inside the cluster's network, since its wire may be cut.
var inCluster = []string{"ip", "netns", "exec", "cluster", "kubectl"}

func (d *drill) kubectl(args ...string) string {
	out, err := exec.Command(inCluster[0], slices.Concat(inCluster[1:], args)...).Output()
	d.must(err)
	return string(out)
}

func (d *drill) evictPod() bool {
	pods := strings.Fields(d.kubectl("get", "pod", "--field-selector=status.phase=Running", "--sort-by=.metadata.creationTimestamp", "--output=name"))
	for _, pod := range slices.Backward(pods) { // an older one's work is likely to be done
		if issue := d.victimIn(pod); issue != nil {
			issue.wasKilled = true
			d.note("evicting %s", pod)
			evict := slices.Concat(inCluster, []string{"annotate", "--overwrite", pod, "rig/fail=Evicted"})
			return exec.Command(evict[0], evict[1:]...).Run() == nil
		}
	}
	return false
}
