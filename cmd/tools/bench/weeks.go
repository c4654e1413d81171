package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// issueWorker changes one of a hundred files, so that late checkouts are no larger than early ones. Each of the issues
// that stay open has a file of its own.
const issueWorker = `n=${WAVEDECK_WORKER#issue-}; test $n -le %d || n=0/$((n %% 100))
echo $WAVEDECK_WORKER > $n.txt; wavedeck report --status done`

var weeksIssues = flag.Int("issues", 2000, "the row weeks takes `N` issues")

// weeks takes issues through one run, and measures that run at rest after a tenth of them and after all.
func weeks(b *bench) {
	const pollsToSettle, pollsMeasured, poll = 18, 31, 400 * time.Millisecond // a quiet pull request is read every 31 polls
	w := b.world(100)
	forge := newStandIn(w)
	run := w.command("wavedeck", "run", "--issues=agent", "--pr", "--watch", "--unattended", "--sandbox=false", "--jobs=8",
		"--poll="+poll.String(), "--check=true", "--", "sh", "-c", fmt.Sprintf(issueWorker, openIssues))
	log := must(os.Create(w.path("run.log")))
	w.open, run.Stderr = append(w.open, log), log
	check(run.Start())
	defer func() { _, _ = run.Process.Kill(), run.Wait() }()
	pid, pruned := run.Process.Pid, func() int {
		markers, _ := os.ReadDir(filepath.Join(w.ledger.Dir(), "pruned"))
		return len(markers)
	}
	await := func(what string, count func() int, want int) {
		for now, since := count(), time.Now(); now < want; b.sleep(poll / 4) {
			if next := count(); next > now {
				now, since = next, time.Now()
			}
			if time.Since(since) > timeout {
				said := read(log.Name())
				expect(false, "only %d of %d %s:\n%s", now, want, what, said[max(len(said)-3000, 0):])
			}
		}
	}
	restAfter := func(issues int) (memory, perPoll, files float64) {
		forge.feed(issues)
		await("issues are pruned", pruned, issues)
		expect(forge.merged.Load() == int64(issues), "%d pull requests were merged", forge.merged.Load())
		polls := func() int { return int(forge.polls.Load()) }
		await("polls", polls, polls()+pollsToSettle) // a recent change is read again for some seconds
		first, before := polls(), cpu(pid)
		await("polls", polls, first+pollsMeasured)
		perPoll = float64(cpu(pid)-before) / float64(time.Millisecond) / float64(polls()-first)
		return pss(pid), perPoll, float64(len(must(os.ReadDir(procFile(pid, "fd")))))
	}
	few := *weeksIssues / 10
	earlyMemory, earlyPoll, earlyFiles := restAfter(few)
	memory, perPoll, files := restAfter(*weeksIssues)
	after, against := fmt.Sprintf(" of `run --watch` after %d issues", *weeksIssues), fmt.Sprint("after ", few)
	b.print(row{work: "Memory" + after, unit: "MB", against: against, atMost: 1.5}, []pair{{memory, earlyMemory}})
	b.print(row{work: "CPU for each poll" + after, unit: "ms", against: against, atMost: 1.5}, []pair{{perPoll, earlyPoll}})
	b.print(row{work: "Descriptors" + after, unit: "open", against: against}, []pair{{files, earlyFiles}})
}
