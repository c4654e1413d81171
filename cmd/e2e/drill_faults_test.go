package e2e_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A delayed step ends a fault.
type delayed struct {
	at  time.Time
	end func()
}

func (d *drill) endFaults(now time.Time) {
	d.later = slices.DeleteFunc(d.later, func(step delayed) bool {
		isDue := !now.Before(step.at)
		if isDue {
			step.end()
		}
		return isDue
	})
}

type faultKind struct {
	name  string
	cause func() bool
}

func (d *drill) faultKinds() []faultKind {
	return []faultKind{
		{"agent killed", func() bool { return d.killOne("_agent") }},
		{"base moved", func() bool { return d.hub.Push("main", "colleague", fmt.Sprintln(d.faults["base moved"])) != "" }},
		{"link killed", func() bool { return d.killOne("_link", "_far") }},
		{"host killed", func() bool { return d.killOne("_host") }},
		{"pod evicted", d.evictPod},
		{"run killed", d.killRun},
		{"wire cut", d.cutWire},
	}
}

// causeFault takes the kinds of fault in turn. The seed chooses the victim, and a fault that finds none is not counted.
func (d *drill) causeFault(turn int) {
	kinds := d.faultKinds()
	if kind := kinds[turn%len(kinds)]; kind.cause() {
		d.faults[kind.name]++
	}
}

func pick[T any](d *drill, from []T) T { return from[d.random.IntN(len(from))] }

// pidsOf lists the wavedeck processes with one of these hidden verbs, on every machine. The rig's pid namespace has only
// processes that this test started.
func (d *drill) pidsOf(verbs ...string) (pids []int) {
	files, err := filepath.Glob("/proc/[0-9]*/cmdline")
	d.must(err)
	for _, file := range files {
		line, _ := os.ReadFile(file) // it may have ended
		if argv := strings.Split(string(line), "\x00"); len(argv) > 1 && slices.Contains(verbs, argv[1]) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (d *drill) killOne(verbs ...string) bool {
	pids := d.pidsOf(verbs...)
	return len(pids) > 0 && syscall.Kill(pick(d, pids), syscall.SIGKILL) == nil
}

func (d *drill) killRun() bool {
	label := pick(d, slices.Sorted(maps.Keys(drillLabels)))
	d.must(d.runs[label].Process.Kill())
	_ = d.runs[label].Wait() // its error is the kill
	if state := d.runs[label].ProcessState; state.Exited() {
		d.giveUp(fmt.Sprint("the run for ", label, " had ended by itself: ", state))
	}
	d.startRun(label)
	return true
}

// cutWire lasts long enough for the machine's workers to be unreachable.
func (d *drill) cutWire() bool {
	machine := pick(d, []string{"alpha", "beta", "cluster"})
	d.do("wire", "cut", machine)
	d.later = append(d.later, delayed{time.Now().Add(14 * time.Second), func() { d.do("wire", "restore", machine) }})
	return true
}

// evictPod acts from inside the cluster's network, since its wire may be cut.
func (d *drill) evictPod() bool {
	kubectl := func(args ...string) []string {
		return append([]string{"ip", "netns", "exec", "cluster", "kubectl"}, args...)
	}
	pods := strings.Fields(d.do(kubectl("get", "pod", "--field-selector=status.phase=Running",
		"--sort-by=.metadata.creationTimestamp", "--output=jsonpath={.items[*].metadata.name}")...))
	if len(pods) == 0 {
		return false
	}
	newest := pods[len(pods)-1] // an older one's work is likely to be done
	evict := kubectl("annotate", "--overwrite", "pod", newest, "rig/fail=Evicted")
	return exec.Command(evict[0], evict[1:]...).Run() == nil
}
