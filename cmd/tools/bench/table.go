package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// A row is one line of the table. At most one of its three targets is set.
type row struct {
	work, unit, against string
	atLeast, atMost     float64 // of the ratio
	ceiling             float64 // of wavedeck's own figure
}

// A pair is wavedeck's figure, and the figure that it is compared with, taken back to back.
type pair struct{ ours, theirs float64 }

// pairs takes n pairs. The sides take turns to go first.
func pairs(n int, ours, theirs func() float64) []pair {
	all := make([]pair, n)
	for i := range all {
		p := &all[i]
		if i%2 == 0 {
			p.ours = ours()
			p.theirs = theirs()
		} else {
			p.theirs = theirs()
			p.ours = ours()
		}
	}
	return all
}

func heading(b *bench) {
	w := b.world(1)
	fmt.Fprintf(b.out, "%s, %d cores, %.0f GB, Linux %s, %s; %s, %s, %s. Load average at the start: %s.\n\n",
		field("/proc/cpuinfo", "model name"), runtime.NumCPU(), megabytes("/proc/meminfo", "MemTotal")/1000,
		w.run("uname", "-r"), w.run("findmnt", "-fno", "FSTYPE", "-T", w.dir),
		runtime.Version(), w.run("tmux", "-V"), w.run("git", "version"),
		strings.Fields(read("/proc/loadavg"))[0])
	fmt.Fprintln(b.out, "| Work | wavedeck | Against | Ratio | Spread | Pairs | Target | Met |")
	fmt.Fprintln(b.out, "|---|--:|--:|--:|--:|--:|---|---|")
}

func (b *bench) print(r row, all []pair) { fmt.Fprintln(b.out, r.format(all)) }

func (r row) format(all []pair) string {
	var ours, theirs, ratios []float64
	for _, p := range all {
		ours = append(ours, p.ours)
		theirs = append(theirs, p.theirs)
		ratios = append(ratios, p.ours/p.theirs)
	}
	mid := quantile(ratios, 0.5)
	ratio, spread := digits(mid)+"x", ""
	if len(all) > 1 {
		spread = digits(quantile(ratios, 0.25)) + "–" + digits(quantile(ratios, 0.75))
	}
	if r.ceiling > 0 {
		ratio, spread = "", "" // The other side may be at zero.
	}
	ourMedian, theirMedian := quantile(ours, 0.5), quantile(theirs, 0.5)
	return fmt.Sprintf("| %s | %s %s | %s: %s %[3]s | %[6]s | %s | %d | %s |",
		r.work, digits(ourMedian), r.unit, r.against, digits(theirMedian),
		ratio, spread, len(all), r.targetCells(ourMedian, mid))
}

// targetCells returns the last two cells of the row: its target, and whether that is met.
func (r row) targetCells(ours, ratio float64) string {
	switch {
	case r.atLeast > 0:
		return fmt.Sprintf("≥ %gx | %s", r.atLeast, yesOrNo(ratio >= r.atLeast))
	case r.atMost > 0:
		return fmt.Sprintf("≤ %gx | %s", r.atMost, yesOrNo(ratio <= r.atMost))
	case r.ceiling > 0:
		return fmt.Sprintf("≤ %g %s | %s", r.ceiling, r.unit, yesOrNo(ours <= r.ceiling))
	}
	return "|"
}

func yesOrNo(met bool) string {
	if met {
		return "yes"
	}
	return "**no**"
}

func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	at := q * float64(len(sorted)-1)
	low, high := sorted[int(at)], sorted[int(math.Ceil(at))]
	return low + (high-low)*(at-math.Floor(at))
}

// digits writes about three significant digits, and no exponent.
func digits(v float64) string {
	places := 2 - math.Floor(math.Log10(max(v, 0.1)))
	return strconv.FormatFloat(v, 'f', int(max(places, 0)), 64)
}
