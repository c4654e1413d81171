package screen

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if !reflect.DeepEqual(got, want) {
		tb.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func feed(s *Screen, input string) *Screen {
	_, _ = s.Write([]byte(input))
	return s
}

func recordings(tb testing.TB) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		paths, _ := filepath.Glob("testdata/*.raw")
		if len(paths) == 0 {
			tb.Fatal("no recordings")
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			must(tb, err)
			if !yield(filepath.Base(path), data) {
				return
			}
		}
	}
}

func TestCharacters(t *testing.T) {
	for _, c := range []struct {
		input, text string
		x           int
	}{
		{"e\u0301", "e\u0301", 1},
		{"👨‍👩‍👧‍👦x", "👨‍👩‍👧‍👦x", 3},
		{"👍🏽🇯🇵🇫🇷", "👍🏽🇯🇵🇫🇷", 6},
		{"❤\ufe0fx", "❤\ufe0fx", 3},
		{"1234567❤\ufe0f", "1234567❤", 8},
		{"\u1112\u1161\u11ab", "\u1112\u1161\u11ab", 2},
		{"🏽\u0301x\t\u0301", "x      \u0301", 7},
		{"a\x1b[3G👩\r👨\u200d", "👨👩", 2},
		{"世界\x1b[2Gx", " x界", 2},
		{"世界\x1b[2G\x1b[P", " 界", 1},
		{"a\u202eb\u200b\u009bc", "abc", 3},
		{"a\xff\xe4\xb8b", "a\ufffd\ufffd\ufffdb", 5},
		{"\x1b]0;✳ Claude\ax", "x", 1},
		{"\x1bP+q4d73\x1b\\\x1b_Gi=1;AAAA\x1b\\x", "x", 1},
		{"\x1b[>4;?m\x1b[" + strings.Repeat("1;", 99) + "Hx", "x", 1},
	} {
		s := feed(New(8, 2), c.input)
		equal(t, fmt.Sprintf("text of %q", c.input), s.Text(), c.text)
		equal(t, fmt.Sprintf("column after %q", c.input), s.x, c.x)
	}
}

func TestPlainRangesMatchUnicode(t *testing.T) {
	for r := rune(' '); r < 0x10000; r++ {
		if !plainNarrow(r) && !plainWide(r) {
			continue
		}
		if got, want := runeWidth(r), width(string(r)); got != want {
			t.Errorf("%U is %d wide, want %d", r, got, want)
		}
	}
}

func TestReplies(t *testing.T) {
	for query, want := range map[string]string{
		"\x1b]7501;?\a\x1b[c":                    "\x1b]7501;?\x1b\\\x1b[?62;22c",
		"\x1b[>c\x1b[5n\x1b[18t":                 "\x1b[>1;10;0c\x1b[0n\x1b[8;5;10t",
		"\x1b[2;3H\x1b[6n\x1b[?6n":               "\x1b[2;3R\x1b[?2;3R",
		"0123456789\x1b[6n":                      "\x1b[1;10R",
		"\x1b[2;4r\x1b[?6h\x1b[6n":               "\x1b[1;1R",
		"\x1b[>0q":                               "\x1bP>|wavedeck\x1b\\",
		"\x1b[?2026$p\x1b[?7$p\x1b[?5$p\x1b[4$p": "\x1b[?2026;2$y\x1b[?7;1$y\x1b[?5;0$y\x1b[4;2$y",
		"\x1b]10;?\a\x1b]11;?\x1b\\":             "\x1b]10;rgb:e5e5/e5e5/e5e5\a\x1b]11;rgb:0000/0000/0000\x1b\\",
		"\x1b[>1u\x1b[>7u\x1b[?u\x1b[<u\x1b[?u":  "\x1b[?7u\x1b[?1u",
		"\x1b[>4;2m\x1b[?4m":                     "\x1b[>4;2m",
		"\x1b[21t\x1b]52;c;?\a\x1b[?62;22c":      "",
	} {
		s := New(10, 5)
		s.SetRelay(true)
		equal(t, fmt.Sprintf("reply to %q", query), string(feed(s, query).TakeReplies()), want)
		equal(t, "replies taken twice", len(s.TakeReplies()), 0)
		viewer := feed(New(10, 5), string(s.TakeRelay()))
		equal(t, fmt.Sprintf("the viewer's reply to %q", query), string(viewer.TakeReplies()), "")
	}
}

func TestStatus(t *testing.T) {
	s := New(10, 2)
	equal(t, "at first", s.Signals(), Signals{})
	for _, step := range []struct {
		record string
		want   Status
		turns  int
	}{
		{"state=blocked:kind=permission:id=startup/trust", Status{State: Blocked, Kind: "permission"}, 0},
		{"state=idle", Status{State: Blocked, Kind: "permission"}, 0},
		{"state=clear:id=startup", Status{State: Idle}, 0},
		{"state=working:id=task", Status{State: Idle}, 0},
		{"app=x:state=working", Status{State: Working}, 1},
		{"state=clear:id=task", Status{State: Working}, 1},
		{"msg=cm0gG1sybQp4:kind=question:state=blocked", Status{State: Blocked, Kind: "question", Msg: "rm [2m x"}, 1},
		{"state=working:msg=aGk=", Status{State: Working, Msg: "hi"}, 1},
		{"state=sleepy", Status{State: Working, Msg: "hi"}, 1},
		{"state=error", Status{State: Error}, 1},
		{"state=working\a\x1b]7501;state=done", Status{State: Done}, 2},
		{"state=clear", Status{}, 2},
	} {
		step.want.Seen = true
		got := feed(s, "\x1b]7501;"+step.record+"\x1b\\").Signals()
		equal(t, step.record, got, Signals{Status: step.want, Turns: step.turns})
	}
}

func TestSignals(t *testing.T) {
	s := feed(New(10, 2), "\x1b]2;✳ a\u202eb\a\a\x1b[?2026;1049;1;2004;1002;1006h\x1b[>5u")
	modes := Modes{AltScreen: true, AppCursor: true, BracketedPaste: true, Mouse: 1002, MouseSGR: true, KittyKeys: 5}
	equal(t, "signals", s.Signals(), Signals{Title: "✳ ab", Bells: 1, Syncing: true, Modes: modes})
	equal(t, "the main screen's kitty flags", feed(s, "\x1b[?1049l").Signals().Modes.KittyKeys, 0)
	equal(t, "after a reset", feed(s, "\x1bc").Signals(), Signals{Title: "✳ ab", Bells: 1})
}

func TestFrame(t *testing.T) {
	s := feed(New(8, 5), "one\r\n世界世\r\n\x1b[31mred\x1b[m\r\n> abcd")
	equal(t, "padded", s.Frame(9, 6).Lines,
		[]string{"one      ", "世界世   ", "\x1b[31mred\x1b[m      ", "> abcd   ", "         ", "         "})
	f := s.Frame(6, 3)
	equal(t, "cropped", f, Frame{8, 5, Cursor{5, 2, true}, 1, 1, []string{" 界世 ", "\x1b[31med\x1b[m    ", " abcd "}})
	equal(t, "cursor above the text", feed(s, "\x1b[H").Frame(3, 2).Lines, []string{"one", "世 "})

	b, err := f.AppendBinary(nil)
	must(t, err)
	var got Frame
	must(t, got.UnmarshalBinary(b))
	equal(t, "decoded", got, f)
	if got.UnmarshalBinary(b[:len(b)-1]) == nil || got.UnmarshalBinary(b[:5]) == nil {
		t.Error("a cut frame was accepted")
	}
}

func TestRelay(t *testing.T) {
	s := New(10, 2)
	equal(t, "with no viewer", len(feed(s, "a").TakeRelay()), 0)
	s.SetRelay(true)
	equal(t, "half a sequence", string(feed(s, "b\x1b[3").TakeRelay()), "b")
	equal(t, "its end", string(feed(s, "1m\xe4\xb8").TakeRelay()), "\x1b[31m")
	equal(t, "a character's end", string(feed(s, "\x96").TakeRelay()), "世")
	equal(t, "what cannot be undone", string(feed(s, "\x1b]0;t\a\x1b]4;1;red\a\x1b[?5;2031h\x1b[3J\x1b[8;1;1t").TakeRelay()), "")
	equal(t, "a copy", string(feed(s, "\x1b]52;c;aGk=\a").TakeRelay()), "\x1b]52;c;aGk=\x1b\\")
	equal(t, "a switch of screens", string(feed(s, "\x1b[?1049hx").TakeRelay()), string(s.Repaint()))
}

func TestHostileOutputIsBounded(t *testing.T) {
	s := New(80, 24)
	s.SetRelay(true)
	feed(s, "\x1b]0;"+strings.Repeat("x", 4<<20))
	if len(s.osc) > maxOSC {
		t.Errorf("an endless OSC holds %d bytes", len(s.osc))
	}
	equal(t, "after it", feed(s, "\aok").Text(), "ok")
	equal(t, "its title", s.Signals().Title, "")
	feed(s, strings.Repeat("\x1b[c\rx\x1b[99999999999999999999b", 20000)+"\re"+strings.Repeat("\u0301", 1000))
	for i := range 5000 {
		feed(s, fmt.Sprintf("\x1b]7501;state=blocked:id=%d\a\x1b[2H%c\u0301", i, 0x4e00+i))
	}
	if len(s.replies) > maxReplies+16 || len(s.relay.out) > maxRelay || len(s.blockers) > maxBlockers || len(s.clusters.text) > 1024 {
		t.Error("unbounded:", len(s.replies), len(s.relay.out), len(s.blockers), len(s.clusters.text))
	}
	equal(t, "a long cluster", s.Lines(0, 1)[0], "e"+strings.Repeat("\u0301", 23)+strings.Repeat("x", 79))
}
