package screen

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func all(s *Screen) []string { return s.Lines(0, math.MaxInt) }

func TestHistoryKeepsTheNewest(t *testing.T) {
	s := New(20, 3)
	for i := range 25002 {
		fmt.Fprintf(s, "\x1b[1;32m%d\x1b[m 世e\u0301\r\n", i)
	}
	equal(t, "length", s.HistoryLen(), 10000)
	equal(t, "oldest", s.Lines(-5, 1), []string{"15000 世e\u0301"})
	equal(t, "across the edge", s.Lines(9999, 10001), []string{"24999 世e\u0301", "25000 世e\u0301"})
	equal(t, "styled", s.StyledLines(5000, 5001), []string{"\x1b[1;32m20000\x1b[m 世e\u0301"})

	before := all(s)
	s.Resize(1, 1)
	s.Resize(20, 3)
	equal(t, "after a visit to 1x1", strings.Join(all(s)[s.HistoryLen()-9000:], "\n"), strings.Join(before[1000:], "\n"))
	equal(t, "cleared", feed(s, "\x1b[3J").HistoryLen(), 0)
}

func TestWhatEntersTheHistory(t *testing.T) {
	for input, want := range map[string]int{"\x1b[1;2r\n\n\n": 2, "\x1b[2;3r\n\n\n\n": 0, "\x1b[?1049h\n\n\n\n": 0, "a\x1b[M": 0} {
		equal(t, fmt.Sprintf("%q", input), feed(New(5, 3), input).HistoryLen(), want)
	}
}

func TestResize(t *testing.T) {
	s := feed(New(10, 4), "0123456789abc\r\n世界世界世\r\nx\r\n$ ls")
	s.Resize(5, 3)
	equal(t, "narrow", all(s), []string{"01234", "56789", "abc", "世界", "世界", "世", "x", "$ ls"})
	equal(t, "narrow view", feed(s, "!").Text(), "世\nx\n$ ls!")
	s.Resize(20, 6)
	equal(t, "wide view", feed(s, "?").Text(), "0123456789abc\n世界世界世\nx\n$ ls!?")

	s = feed(New(10, 20), "a\r\n> hi\r\nfooter\x1b[2;5H")
	s.Resize(10, 2)
	equal(t, "empty rows go first", feed(s, "!").Text(), "> hi!\nfooter")

	s = feed(New(10, 3), "$ vim file\r\n\x1b[?1049h\x1b[H1\r\n2\r\n3456世")
	s.Resize(5, 2)
	equal(t, "the alternate screen is cropped", s.Text(), "2\n3456")
	equal(t, "the main one is wrapped", all(feed(s, "\x1b[?1049l$")), []string{"$ vim", " file", "$"})
}
