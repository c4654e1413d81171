package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func read(path string) string { return string(must(os.ReadFile(path))) }

func procFile(pid int, file string) string { return fmt.Sprintf("/proc/%d/%s", pid, file) }

// field returns the value of a "name: value" line, or "" if there is no such line or file.
func field(path, name string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func megabytes(path, name string) float64 {
	kb, _ := strconv.ParseFloat(strings.TrimSuffix(field(path, name), " kB"), 64)
	return kb * 1024 / 1e6
}

// pss divides each page among the processes that share it, so a sum counts it once.
func pss(pids ...int) (total float64) {
	for _, pid := range pids {
		size := megabytes(procFile(pid, "smaps_rollup"), "Pss")
		expect(size > 0, "process %d has ended", pid)
		total += size
	}
	return total
}

// cpu adds up the processes' CPU clocks, which count every thread to the nanosecond, and the time of the children
// that they have waited for, which /proc gives in hundredths of a second.
func cpu(pids ...int) (total time.Duration) {
	for _, pid := range pids {
		var clock unix.Timespec
		check(unix.ClockGettime(int32(^pid<<3|2), &clock)) // as clock_getcpuclockid makes it
		stat := read(procFile(pid, "stat"))
		fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
		children := must(strconv.Atoi(fields[13])) + must(strconv.Atoi(fields[14]))
		total += time.Duration(clock.Nano()) + time.Duration(children)*10*time.Millisecond
	}
	return total
}

// cpuPercent is the percentage of a core that the processes use while work runs.
func cpuPercent(pids []int, work func()) float64 {
	began, before := time.Now(), cpu(pids...)
	work()
	return 100 * float64(cpu(pids...)-before) / float64(time.Since(began))
}

func millisecondsSince(t time.Time) float64 {
	return float64(time.Since(t)) / float64(time.Millisecond)
}

// timed makes a measure, in milliseconds, of work.
func timed(work func()) func() float64 {
	return func() float64 {
		began := time.Now()
		work()
		return millisecondsSince(began)
	}
}

func (b *bench) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-b.ctx.Done():
		check(b.ctx.Err())
	}
}

const timeout = time.Minute

// waitUntil polls. Nothing that is timed to the millisecond uses it.
func (b *bench) waitUntil(what string, done func() bool) {
	for began := time.Now(); !done(); b.sleep(20 * time.Millisecond) {
		expect(time.Since(began) < timeout, "timed out waiting for %s", what)
	}
}

// waitUntilAsleep waits until a process is asleep and uses no CPU.
func (b *bench) waitUntilAsleep(pid int) {
	last := time.Duration(-1)
	b.waitUntil("a process to fall asleep", func() bool {
		before := last
		last = cpu(pid)
		return last == before && strings.HasPrefix(field(procFile(pid, "status"), "State"), "S")
	})
}
