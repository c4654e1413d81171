package screen

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/clipperhouse/displaywidth"
)

func width(line string) int { return displaywidth.Options{ControlSequences: true}.String(line) }

// randomOutput mixes text with every kind of sequence that the screen obeys.
func randomOutput(r *rand.Rand, n int) string {
	pick := func(from string) string { all := strings.Split(from, "|"); return all[r.IntN(len(all))] }
	var b strings.Builder
	for range n {
		switch r.IntN(8) {
		case 0, 1, 2:
			b.WriteString(pick("a|hello world|世界|日本語の文|é|e\u0301|👍🏽|❤\ufe0f|👨‍👩‍👧|─|\xff|\xe4\xb8.| "))
		case 3:
			b.WriteString(pick("\r\n|\r\n|\n|\r|\b|\t|\x0e|\x0f|\x1b7|\x1b8|\x1bM|\x1bD|\x1bE|\x1bH|\x1b(0|\x1b(B|\x1b)0|\x1b=|\x1b]0;t\a"))
		case 4, 5:
			fmt.Fprintf(&b, "\x1b[%s;%d%s", pick("|0|1|2|3|7|99999"), r.IntN(9), pick("@|A|B|C|D|E|F|G|H|I|J|K|L|M|P|S|T|X|Z|b|d|g|r|n| q"))
		case 6:
			b.WriteString("\x1b[" + pick("m|1m|22m|7m|4:3m|31m|104m|49m|38;5;99m|48;2;1;2;3m|58:5:1m|4h|4l|20h|20l|>5u|<u|>4;2m|!p"))
		case 7:
			b.WriteString("\x1b[?" + pick("1|6|7|25|47|1000|1003|1004|1006|1049|2004|2026") + pick("h|l"))
		}
	}
	return b.String()
}

// seen is all that a viewer can tell about a screen.
func seen(s *Screen) string {
	m := s.sig.Modes
	m.AltScreen, m.AltScroll = false, false
	return fmt.Sprintf("%q\n%+v", s.StyledLines(s.HistoryLen(), s.HistoryLen()+s.rows),
		[]any{s.x, s.y, s.pen, s.top, s.bottom, m, s.noWrap, s.insert, s.cursorHidden, s.cursorShape, s.sig.Syncing})
}

func TestChunkingChangesNothing(t *testing.T) {
	check := func(name, input string, cols, rows int) {
		whole, bytewise := New(cols, rows), New(cols, rows)
		whole.SetRelay(true)
		bytewise.SetRelay(true)
		feed(whole, input)
		for i := range len(input) {
			feed(bytewise, input[i:i+1])
		}
		result := func(s *Screen) []any {
			return []any{seen(s), all(s), s.Signals(), string(s.TakeReplies()), string(s.TakeRelay())}
		}
		equal(t, name, result(bytewise), result(whole))
	}
	for name, data := range recordings(t) {
		check(name, string(data), 120, 40)
	}
	r := rand.New(rand.NewPCG(1, 1))
	for i := 0; i < 500 && !t.Failed(); i++ {
		input := randomOutput(r, 60)
		check(fmt.Sprintf("%q", input), input, 1+r.IntN(12), 1+r.IntN(6))
	}
}

func TestViewersFollow(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for i := 0; i < 500 && !t.Failed(); i++ {
		cols, rows := 1+r.IntN(12), 1+r.IntN(6)
		s, viewer := New(cols, rows), New(cols, rows)
		s.SetRelay(true)
		input := randomOutput(r, 80)
		for at := 0; at < len(input) && !t.Failed(); {
			end := min(len(input), at+1+r.IntN(40))
			feed(viewer, string(feed(s, input[at:end]).TakeRelay()))
			what := fmt.Sprintf("%dx%d %q", cols, rows, input[:end])
			equal(t, "relay of "+what, seen(viewer), seen(s))
			equal(t, "repaint of "+what, seen(feed(New(cols, rows), string(s.Repaint()))), seen(s))
			w := 1 + r.IntN(14)
			for _, line := range s.Frame(w, 3).Lines {
				equal(t, fmt.Sprintf("width of %q in %s", line, what), width(line), w)
			}
			at = end
		}
		equal(t, "restored", seen(feed(viewer, Restore+"\x1b[H\x1b[2J")), seen(New(cols, rows)))
		equal(t, "the viewer's signals", viewer.Signals(), Signals{})
	}
}

func TestRepaintOfRecordings(t *testing.T) {
	for name, data := range recordings(t) {
		s := New(120, 40)
		pieces(s, data, 10, func(_ []byte, end int) {
			equal(t, fmt.Sprint(name, " at ", end), seen(feed(New(120, 40), string(s.Repaint()))), seen(s))
		})
	}
}

// Printing and then resizing gives the lines that printing at that size would.
func TestReflowLosesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	words := []string{"a", "word", "世界", "e\u0301", "\x1b[31mred\x1b[m", "\r\n", "\r\n"}
	for i := 0; i < 500 && !t.Failed(); i++ {
		s, input := New(2+r.IntN(20), 1+r.IntN(8)), ""
		for range 4 {
			for range r.IntN(40) {
				word := words[r.IntN(len(words))]
				feed(s, word)
				input += word
			}
			s.Resize(2+r.IntN(20), 1+r.IntN(8))
		}
		// A line may break once more where the history meets the screen, so compare it unbroken.
		text := func(s *Screen) string { return strings.Join(all(s), "") }
		direct := feed(New(s.Size()), input+"$")
		equal(t, fmt.Sprintf("%q", input), text(feed(s, "$")), text(direct))
		s.Resize(1000, 200)
		equal(t, fmt.Sprintf("unwrapped %q", input), strings.TrimRight(strings.Join(all(s), "\n"), "\n"), feed(New(1000, 200), input+"$").Text())
	}
}

func FuzzScreen(f *testing.F) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 200 {
		f.Add([]byte(randomOutput(r, 100)), r.Uint64())
	}
	f.Add([]byte("x\x1b[99999999999b\x1b[65535S\x1b[65535@\x1b[38:2m\x1b[38;5m\x1b#8\x1bc\x1b]0;endless"), uint64(0))
	sgr := regexp.MustCompile("\x1b\\[[0-9;:]*m")
	f.Fuzz(func(t *testing.T, input []byte, seed uint64) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := New(1+r.IntN(20), 1+r.IntN(8))
		bytewise := New(s.Size())
		for i := range input {
			_, _ = bytewise.Write(input[i : i+1])
		}
		equal(t, "a byte at a time", seen(bytewise), seen(feed(New(s.Size()), string(input))))
		s.SetRelay(seed%2 == 0)
		for len(input) > 0 {
			n := min(len(input), 1+r.IntN(100))
			feed(s, string(input[:n]))
			if input = input[n:]; r.IntN(2) == 0 {
				s.Resize(r.IntN(20), r.IntN(8))
			}
			checkGrid(t, s)
			for _, line := range append(s.Frame(r.IntN(25), r.IntN(10)).Lines, s.StyledLines(0, 50)...) {
				if text := sgr.ReplaceAllString(line, ""); printable([]byte(text)) != text {
					t.Fatalf("a control passed: %q", line)
				}
			}
			equal(t, "lines", len(all(s)), s.HistoryLen()+s.rows)
			viewer := feed(New(s.Size()), string(s.Repaint())+string(s.TakeRelay()))
			if len(viewer.replies) > 0 || viewer.state != inText || viewer.sig.Title != "" || viewer.sig.Modes.AltScreen {
				t.Fatal("the viewer got a query, half a sequence, a title or a switch of screens")
			}
		}
	})
}

func checkGrid(t *testing.T, s *Screen) {
	if s.x < 0 || s.x > s.cols || s.y < 0 || s.y >= s.rows || len(s.grid) != s.rows {
		t.Fatalf("cursor %d,%d on %dx%d", s.x, s.y, s.cols, s.rows)
	}
	for y, r := range s.grid {
		wantTail := false
		for x, c := range r.cells {
			if (c.r == tail) != wantTail || x >= s.cols {
				t.Fatalf("row %d is broken at %d: %v", y, x, r.cells)
			}
			wantTail = c.r&wide != 0
		}
		if wantTail {
			t.Fatalf("row %d ends in half a character", y)
		}
	}
}
