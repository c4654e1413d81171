package main

import (
	"fmt"
	"strings"

	"github.com/wavedeck/wavedeck/panes/host"
)

// A workload appends its ith line for a 120x40 screen.
type workload func(b []byte, i int) []byte

func plain(b []byte, i int) []byte {
	return fmt.Appendf(b, "%06d the quick brown fox jumps over the lazy dog, then compiles package %d again\n", i, i*7)
}

func coloured(b []byte, i int) []byte {
	for word := range 8 {
		b = fmt.Appendf(b, "\x1b[%d;3%dmword%05d\x1b[0m ", word%2, (i+word)%8, i)
	}
	return append(b, '\n')
}

func redraw(b []byte, i int) []byte {
	b = fmt.Appendf(b, "\x1b[%d;1H", i%40+1)
	for word := range 6 {
		b = fmt.Appendf(b, "\x1b[38;2;%d;128;%dm│ cell %06d row", i%256, word*40, i)
	}
	return append(b, "\x1b[m\x1b[K"...)
}

func cjk(b []byte, i int) []byte {
	return fmt.Appendf(b, "%06d 日本語のテキストと中文字符以及한국어 문장が混ざった行です。端末の幅を測る\n", i)
}

func (line workload) lines(n int) (b []byte) {
	for i := range n {
		b = line(b, i)
	}
	return b
}

// printRepeatedly prints data in the first pane until at least size bytes are out, and returns how many.
func (s *side) printRepeatedly(data []byte, size int) (total int) {
	for total < size {
		total += must(s.ttys[0].Write(data))
	}
	return total
}

// waitForLog waits until wavedeck's disk log has the marker. The log lags behind a flood.
func (s *side) waitForLog(pane int, marker string) {
	if s.workers == nil {
		return
	}
	log := host.Address(s.workers[pane].WorkerDir)
	log.Socket = log.Log // no socket, so the text is what a killed host would leave
	s.waitUntil("the disk log", func() bool { return strings.Contains(must(log.Text(false)), marker) })
}

func output(b *bench) {
	w := b.world(1)
	ours, theirs := w.wavedeckPanes(1), w.tmuxPanes(1)
	for _, kind := range []struct {
		name string
		line workload
	}{{"plain", plain}, {"coloured", coloured}, {"full-screen redraw", redraw}, {"CJK", cjk}} {
		data := kind.line.lines(10000)
		rate := func(s *side) func() float64 {
			return func() float64 {
				before := cpu(s.servers...)
				size := s.printRepeatedly(data, 16e6)
				s.waitForLog(0, s.printMarker(0))
				return float64(size) / 1e6 / (cpu(s.servers...) - before).Seconds()
			}
		}
		b.print(row{work: "Output per CPU second, " + kind.name, unit: "MB", against: "tmux", atLeast: 2},
			pairs(5, rate(ours), rate(theirs)))
	}
}

func memory(b *bench) {
	data := workload(coloured).lines(10000)
	size := func(open func(*world, int) *side) func() float64 {
		return func() float64 {
			s := open(b.world(1), 20)
			for i, tty := range s.ttys {
				must(tty.Write(data))
				s.waitForLog(i, s.printMarker(i))
			}
			size := pss(s.servers...)
			for i := range s.ttys {
				kept := strings.Count(s.text(i, true), "word") / 8
				expect(kept == 10000, "a pane kept %d lines", kept)
			}
			check(s.close()) // or the next side would share pages with this one
			return size
		}
	}
	b.print(row{work: "Memory (PSS) of 20 panes of 10,000 coloured lines", unit: "MB", against: "tmux", atMost: 1},
		pairs(3, size((*world).wavedeckPanes), size((*world).tmuxPanes)))
}
