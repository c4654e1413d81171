package screen

import (
	"fmt"
	"runtime"
	"testing"
)

var workloads = []string{"plain", "coloured", "redraw", "cjk"}

// workload returns n lines of output for a 120x40 screen.
func workload(kind string, n int) []byte {
	var b []byte
	for i := range n {
		switch kind {
		case "plain":
			b = fmt.Appendf(b, "%06d the quick brown fox jumps over the lazy dog, then compiles package %d again\r\n", i, i*7)
		case "cjk":
			b = fmt.Appendf(b, "%06d 日本語のテキストと中文字符以及한국어 문장が混ざった行です。端末の幅を測る\r\n", i)
		case "coloured":
			for word := range 8 {
				b = fmt.Appendf(b, "\x1b[%d;3%dmword%05d\x1b[0m ", word%2, (i+word)%8, i)
			}
			b = append(b, "\r\n"...)
		case "redraw":
			b = fmt.Appendf(b, "\x1b[%d;1H", i%40+1)
			for word := range 6 {
				b = fmt.Appendf(b, "\x1b[38;2;%d;128;%dm│ cell %06d of row", i%256, word*40, i)
			}
			b = append(b, "\x1b[m\x1b[K"...)
		}
	}
	return b
}

func TestSteadyOutputMakesNoGarbage(t *testing.T) {
	for _, kind := range workloads {
		s, data := New(120, 40), workload(kind, 6000)
		s.SetRelay(true)
		write := func() { _, _ = s.Write(data); s.TakeRelay() }
		write()
		write()
		equal(t, kind+" allocations", testing.AllocsPerRun(2, write), 0)
	}
}

func TestMemory(t *testing.T) {
	heap := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	data := workload("coloured", 12000)
	start := heap()
	s := New(120, 40)
	idle := heap() - start
	_, _ = s.Write(data)
	full := heap() - start
	t.Logf("%d bytes idle, %d with %d coloured lines", idle, full, s.HistoryLen())
	runtime.KeepAlive(data)
	if idle > 32<<10 || full > 1600<<10 {
		t.Error("want at most 32 KiB and 1,600 KiB")
	}
}

func BenchmarkWrite(b *testing.B) {
	for _, kind := range workloads {
		b.Run(kind, func(b *testing.B) {
			s, data := New(120, 40), workload(kind, 2000)
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				_, _ = s.Write(data)
			}
		})
	}
}

func BenchmarkFrame(b *testing.B) {
	s := feed(New(120, 40), string(workload("coloured", 100)))
	for b.Loop() {
		s.Frame(0, 0)
	}
}

func BenchmarkResize(b *testing.B) {
	s := feed(New(120, 40), string(workload("coloured", 12000)))
	for i := 0; b.Loop(); i++ {
		s.Resize(60+i%2*60, 12+i%2*28)
	}
}
