package main

import (
	"fmt"
	"os"
	"strconv"
)

// waveByHand does for each of $1 briefs what "run --land" does, one after another and with no record on disk.
const waveByHand = `set -e
for i in $(seq "$1"); do
	name=brief-$i file=0/$((i % 100)).txt tree=$HOME/brief-$i check=$HOME/check
	git worktree add -q -b "wave/$name" "$tree" main
	(cd "$tree" && sh -c "echo $name > $file")
	git -C "$tree" add -A
	git -C "$tree" commit -qm "Snapshot of $name"
	commit=$(git commit-tree -p main -m "$name" "$(git merge-tree --write-tree main "wave/$name")")
	git worktree add -q --detach "$check" "$commit"
	(cd "$check" && sh -c "grep -q $name $file")
	git worktree remove --force "$check"
	git merge -q --ff-only "$commit"
done`

// trivialWave writes a folder of briefs. Each replaces one of the repository's files, so that a large wave has no
// larger checkouts than a small one.
func (w *world) trivialWave(briefs int, moreChecks string) string {
	folder := w.newName()
	check(os.Mkdir(w.path(folder), 0o700))
	for i := range briefs {
		const brief = "---\ncheck: grep -q %s %s%s\ncommand: [sh, -c, 'echo %[1]s > %[2]s; wavedeck report --status done']\n---\n"
		name := fmt.Sprintf("%s-%04d", folder, i)
		w.write(folder+"/"+name+".md", fmt.Sprintf(brief, name, fmt.Sprintf("0/%d.txt", i%100), moreChecks))
	}
	return w.path(folder)
}

func (w *world) expectCommits(n int) {
	count := w.run("git", "rev-list", "--count", "main")
	expect(count == strconv.Itoa(n+1), "main has %s commits, and should have %d", count, n+1)
}

// timeWaves lands waves of the given sizes in a new repository.
func (b *bench) timeWaves(sizes ...int) float64 {
	w, total, took := b.world(100), 0, 0.0
	for _, size := range sizes {
		folder := w.trivialWave(size, "")
		took += timed(func() { w.run("wavedeck", "run", folder, "--land") })()
		total += size
	}
	w.expectCommits(total)
	return took / 1000
}

func wave(b *bench) {
	const briefs = 200
	byHand := func() float64 {
		w := b.world(100)
		took := timed(func() { w.run("sh", "-c", waveByHand, "sh", strconv.Itoa(briefs)) })()
		w.expectCommits(briefs)
		return took / 1000
	}
	b.print(row{work: "A wave of 200 trivial briefs through `run --land`", unit: "s", against: "a shell script", atMost: 1.5},
		pairs(3, func() float64 { return b.timeWaves(briefs) }, byHand))
}

// gitCalls shares the calls of the run itself among its workers.
func gitCalls(b *bench) {
	const briefs = 20
	count := func(land func(*world)) float64 {
		w := b.world(100)
		w.countCalls("git")
		land(w)
		calls := w.calls()
		w.expectCommits(briefs)
		return calls / briefs
	}
	b.print(row{work: "Calls of git for a trivial worker, to its landing", against: "a shell script", ceiling: 25}, []pair{{
		count(func(w *world) { w.run("wavedeck", "run", w.trivialWave(briefs, ""), "--land") }),
		count(func(w *world) { w.run("sh", "-c", waveByHand, "sh", strconv.Itoa(briefs)) }),
	}})
}

// largeWave times the small wave before and after the large one, since a machine's speed drifts over minutes.
func largeWave(b *bench) {
	before := b.timeWaves(200) + b.timeWaves(200)
	large := b.timeWaves(1000, 1000)
	after := b.timeWaves(200) + b.timeWaves(200)
	b.print(row{work: "2,000 trivial briefs, in two waves", unit: "s", against: "200", atMost: 12},
		[]pair{{ours: large, theirs: (before + after) / 4}})
}
