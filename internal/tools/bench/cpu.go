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

func (s *show) tag(pane int) string { return fmt.Sprintf("@%02d:%05d", pane, s.ticks) }

// paint has each pane print for a while, evenly out of step with the others.
func (s *show) paint(span time.Duration) {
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

// play returns the CPU that painting costs once it is steady, and notes what the viewer showed of it.
func (s *show) play() float64 {
	s.paint(2 * time.Second)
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
	cost := share(append(slices.Clip(s.servers), s.viewer.pid()), func() { s.paint(4 * time.Second) })
	s.viewer.watch(nil)
	s.rates = append(s.rates, float64(changes)/float64(s.shown)/time.Since(began).Seconds())
	expect(len(latest) == s.shown, "%d panes were seen, not %d", len(latest), s.shown)
	for pane := range s.ttys {
		s.until("a pane's last update", func() bool {
			return s.viewer.shows(s.tag(pane)) || pane >= s.shown && strings.Contains(s.text(pane, false), s.tag(pane))
		})
	}
	return cost
}

func (b *bench) compare(r row, ours, theirs *show) {
	b.print(r, pairs(3, ours.play, theirs.play))
	var rates []pair
	for i := range ours.rates {
		rates = append(rates, pair{ours.rates[i], theirs.rates[i]})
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
		if s == ours {
			must(t.keys.WriteString("G")) // nine tiles, as narrow as tmux's
		}
		return &show{side: s, viewer: t, shown: 9, hertz: 30, format: "\n%[1]s \x1b[%[2]dmcompiled\x1b[m one more of the packages"}
	}
	b.compare(row{work: "CPU of nine tiles at 200x50, each scrolling 30 lines a second", unit: "%", against: "tmux", atMost: 2},
		scroll(ours, "wavedeck"), scroll(theirs, theirs.attach...))
}
