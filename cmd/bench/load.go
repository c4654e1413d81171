package main

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

func idle(b *bench) {
	w := b.world(100)
	agents := hosts(w.dispatch(20, "RUN: wavedeck report --status done", "--agent", "scripted"))
	w.run("wavedeck", "gate", "--all", "--timeout", "1m")
	tmux := w.tmuxPanes(20)
	// One window for both, as long as a host's slowest timer.
	rest := func(ours, theirs []int) (p pair) {
		b.sleep(4 * time.Second)
		p.ours = share(ours, func() { p.theirs = share(theirs, func() { b.sleep(15 * time.Second) }) })
		return p
	}
	b.print(row{work: "CPU of 20 idle hosts", unit: "%", against: "tmux", ceiling: 0.2}, []pair{rest(agents, tmux.servers)})
	dashboard, client := w.terminal(200, 50, "wavedeck"), tmux.show()
	dashboard.await("pane-", dashboard.began)
	b.print(row{work: "CPU of an idle dashboard on them, with the hosts", unit: "%", against: "tmux", ceiling: 0.5},
		[]pair{rest(append(agents, dashboard.pid()), append(tmux.servers, client.pid()))})
}

// A show is panes that print steadily, with a viewer on some of them.
type show struct {
	*side
	viewer *terminal
	shown  int
	hertz  int
	format string // of a pane's update, given its tag
	ticks  int
	rates  []float64 // of each play: how often a second a shown pane was seen to change
}

// play has each pane print for a while, evenly out of step with the others, and returns the CPU that it cost.
func (s *show) play(span time.Duration) float64 {
	tags := regexp.MustCompile(`@(\d\d):(\d{5})`)
	latest, changes := map[string]string{}, map[string]int{}
	s.viewer.watch(func(text string) {
		now := map[string]string{}
		for _, tag := range tags.FindAllStringSubmatch(text, -1) {
			now[tag[1]] = max(now[tag[1]], tag[2])
		}
		for pane, tick := range now {
			if tick != latest[pane] {
				latest[pane] = tick
				changes[pane]++
			}
		}
	})
	began, step := time.Now(), time.Second/time.Duration(s.hertz*len(s.ttys))
	tag := func(pane int) string { return fmt.Sprintf("@%02d:%05d", pane, s.ticks) }
	cost := share(append(slices.Clip(s.servers), s.viewer.pid()), func() {
		for due := began; due.Sub(began) < span; {
			s.ticks++
			for pane, tty := range s.ttys {
				due = due.Add(step)
				// Go's timers are too coarse to keep the panes apart.
				_, _ = unix.Select(0, nil, nil, nil, new(unix.NsecToTimeval(max(int64(time.Until(due)), 0))))
				must(fmt.Fprintf(tty, s.format, tag(pane), 31+s.ticks%6))
			}
		}
	})
	took := time.Since(began)
	s.viewer.watch(nil)
	expect(len(changes) == s.shown, "%d panes were seen, not %d", len(changes), s.shown)
	total := 0
	for _, n := range changes {
		total += n
	}
	s.rates = append(s.rates, float64(total)/float64(s.shown)/took.Seconds())
	for pane := range s.ttys {
		if pane < s.shown {
			s.until("the last update in the viewer", func() bool { return s.viewer.shows(tag(pane)) })
		} else if pane == len(s.ttys)-1 {
			s.until("the last update of a hidden pane", func() bool { return tags.FindString(s.text(pane, false)) == tag(pane) })
		}
	}
	return cost
}

func (b *bench) compare(r row, ours, theirs *show) {
	// Long enough for a frame rate to adapt, and for the time after attaching in which a pane is read eagerly.
	ours.play(3 * time.Second)
	theirs.play(time.Second)
	play := func(s *show) func() float64 { return func() float64 { return s.play(2 * time.Second) } }
	b.print(r, pairs(5, play(ours), play(theirs)))
	var rates []pair
	for i := range ours.rates[1:] {
		rates = append(rates, pair{ours.rates[i+1], theirs.rates[i+1]})
	}
	b.print(row{work: "… updates seen of each shown pane", unit: "a second", against: "tmux"}, rates)
}

func hidden(b *bench) {
	w := b.world(1)
	spin := func(s *side) *show {
		return &show{side: s, viewer: s.show(), shown: 1, hertz: 60, format: "\r\x1b[%[2]dm*\x1b[m Working %[1]s (esc to interrupt)\x1b[K"}
	}
	b.compare(row{work: "CPU of 49 hidden panes and one shown, each rewriting a line at 60 Hz", unit: "%", against: "tmux", atMost: 1.5},
		spin(w.wavedeckPanes(50)), spin(w.tmuxPanes(50)))
}

func tiles(b *bench) {
	w := b.world(1)
	ours, theirs := w.wavedeckPanes(9), w.tmuxPanes(9)
	w.run("tmux", "resize-window", "-t", "%0", "-x", "200", "-y", "50")
	for pane := 1; pane < 9; pane++ {
		w.run("tmux", "join-pane", "-s", fmt.Sprint("%", pane), "-t", "%0", ";", "select-layout", "-t", "%0", "tiled")
	}
	scroll := func(s *side, viewer ...string) *show {
		t := w.terminal(200, 50, viewer...)
		t.await(s.finish(0), t.began)
		return &show{side: s, viewer: t, shown: 9, hertz: 30, format: "\n%[1]s \x1b[%[2]dmcompiled\x1b[m one more of the packages"}
	}
	b.compare(row{work: "CPU of nine tiles at 200x50, each scrolling 30 lines a second", unit: "%", against: "tmux", atMost: 2},
		scroll(ours, "wavedeck"), scroll(theirs, theirs.attach...))
}
