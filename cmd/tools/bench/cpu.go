package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func idle(b *bench) {
	w := b.world(100)
	agents := hosts(w.dispatch(20, "RUN: wavedeck report --status done", "--agent", "scripted"))
	w.run("wavedeck", "gate", "--all", "--timeout", "1m")
	tmux := w.tmuxPanes(20)
	// Both are measured over the same period, which is as long as a host's slowest timer.
	measure := func(ours, theirs []int) (p pair) {
		b.sleep(4 * time.Second)
		p.ours = cpuPercent(ours, func() { p.theirs = cpuPercent(theirs, func() { b.sleep(15 * time.Second) }) })
		return p
	}
	b.print(row{work: "CPU of 20 idle hosts", unit: "%", against: "tmux", ceiling: 0.2},
		[]pair{measure(agents, tmux.servers)})
	dashboard, client := w.terminal(200, 50, "wavedeck"), tmux.attachTerminal()
	dashboard.await("pane-", dashboard.began)
	b.print(row{work: "CPU of an idle dashboard on them, with the hosts", unit: "%", against: "tmux", ceiling: 0.5},
		[]pair{measure(append(agents, dashboard.pid()), append(tmux.servers, client.pid()))})
}

// A steadyLoad is some panes that print steadily, with a viewer on some of them.
type steadyLoad struct {
	*side
	viewer *terminal
	shown  int
	hertz  int
	format string // of a pane's update, given its tag
	ticks  int
	rates  []float64 // of each measure: how often a second a shown pane was seen to change
}

func (s *steadyLoad) tag(pane int) string { return fmt.Sprintf("@%02d:%05d", pane, s.ticks) }

// printFor makes each pane print for a while. The panes' updates are spread evenly in time.
func (s *steadyLoad) printFor(span time.Duration) {
	began, step := time.Now(), time.Second/time.Duration(s.hertz*len(s.ttys))
	for due := began; due.Sub(began) < span; {
		s.ticks++
		for pane, tty := range s.ttys {
			due = due.Add(step)
			// Go's timers are too coarse to keep the panes apart.
			_, _ = unix.Select(0, nil, nil, nil, new(unix.NsecToTimeval(max(int64(time.Until(due)), 0))))
			must(fmt.Fprintf(tty, s.format, s.tag(pane), 31+s.ticks%6))
		}
	}
}

// measure returns the CPU that printing costs once it is steady, and records how many updates the viewer showed.
func (s *steadyLoad) measure() float64 {
	s.printFor(2 * time.Second)
	tags := regexp.MustCompile(`@(\d\d):(\d{5})`)
	latest, changes := map[string]string{}, 0
	s.viewer.watch(func(text string) {
		now := map[string]string{}
		for _, tag := range tags.FindAllStringSubmatch(text, -1) {
			now[tag[1]] = max(now[tag[1]], tag[2])
		}
		for pane, tick := range now {
			if before, seen := latest[pane]; seen && tick != before {
				changes++
			}
			latest[pane] = tick
		}
	})
	began := time.Now()
	cost := cpuPercent(append(slices.Clip(s.servers), s.viewer.pid()), func() { s.printFor(4 * time.Second) })
	s.viewer.watch(nil)
	s.rates = append(s.rates, float64(changes)/float64(s.shown)/time.Since(began).Seconds())
	expect(len(latest) == s.shown, "%d panes were seen, not %d", len(latest), s.shown)
	for pane := range s.ttys {
		s.waitUntil("a pane's last update", func() bool {
			if pane < s.shown {
				return s.viewer.shows(s.tag(pane))
			}
			return strings.Contains(s.text(pane, false), s.tag(pane))
		})
	}
	return cost
}

func (b *bench) compare(r row, ours, theirs *steadyLoad) {
	b.print(r, pairs(3, ours.measure, theirs.measure))
	var rates []pair
	for i := range ours.rates {
		rates = append(rates, pair{ours.rates[i], theirs.rates[i]})
	}
	b.print(row{work: "… updates seen of each shown pane", unit: "a second", against: "tmux"}, rates)
}

func hidden(b *bench) {
	w := b.world(1)
	spin := func(s *side) *steadyLoad {
		const format = "\r\x1b[%[2]dm*\x1b[m Working %[1]s (esc to interrupt)\x1b[K"
		return &steadyLoad{side: s, viewer: s.attachTerminal(), shown: 1, hertz: 60, format: format}
	}
	const work = "CPU of 49 hidden panes and one shown, each rewriting a line at 60 Hz"
	b.compare(row{work: work, unit: "%", against: "tmux", atMost: 1.5},
		spin(w.wavedeckPanes(50)), spin(w.tmuxPanes(50)))
}

func tiles(b *bench) {
	w := b.world(1)
	ours, theirs := w.wavedeckPanes(9), w.tmuxPanes(9)
	w.run("tmux", "resize-window", "-t", "%0", "-x", "200", "-y", "50")
	for pane := 1; pane < 9; pane++ {
		w.run("tmux", "join-pane", "-s", fmt.Sprint("%", pane), "-t", "%0", ";", "select-layout", "-t", "%0", "tiled")
	}
	scroll := func(s *side, viewer ...string) *steadyLoad {
		t := w.terminal(200, 50, viewer...)
		t.await(s.printMarker(0), t.began)
		if s == ours {
			must(t.keys.WriteString("G")) // nine tiles, as narrow as tmux's
		}
		const format = "\n%[1]s \x1b[%[2]dmcompiled\x1b[m one more of the packages"
		return &steadyLoad{side: s, viewer: t, shown: 9, hertz: 30, format: format}
	}
	const work = "CPU of nine tiles at 200x50, each scrolling 30 lines a second"
	b.compare(row{work: work, unit: "%", against: "tmux", atMost: 2},
		scroll(ours, "wavedeck"), scroll(theirs, theirs.attach...))
}
