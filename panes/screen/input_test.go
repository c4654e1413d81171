package screen

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

func TestParseDetachKey(t *testing.T) {
	for name, want := range map[string]Key{
		`ctrl+\`: {Code: '\\', Mod: Ctrl}, " Ctrl + ] ": {Code: ']', Mod: Ctrl}, "C-b": {Code: 'b', Mod: Ctrl},
		"^A": {Code: 'a', Mod: Ctrl}, "ctrl+space": {Code: ' ', Mod: Ctrl}, "F12": {Code: KeyF1 + 11},
	} {
		got, err := ParseDetachKey(name)
		must(t, err)
		equal(t, name, got, want)
		for _, m := range []Modes{{}, {KittyKeys: 1}, {ModifyOtherKeys: 2}} {
			if _, found := NewDetacher(got).Feed(m.EncodeKey(got)); !found {
				t.Errorf("%s was not found under %+v", name, m)
			}
		}
	}
	for _, name := range []string{"", "q", "ctrl+", "ctrl+m", "ctrl+[", "ctrl+é", "ctrl+1", "f13"} {
		if _, err := ParseDetachKey(name); err == nil || len(apperr.Hints(err)) == 0 {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestDetacher(t *testing.T) {
	key := Key{Code: '\\', Mod: Ctrl}
	const before = "é\x1b[A\x1b[200~\x1c\x1b[92;5u\x1b[201~\x1b[92;5:3u\x1b[92u\x1b[<0;1;1M\x1b]11;rgb:0/0/0\x1b\\."
	for _, form := range []string{"\x1c", "\x1b[92;5u", "\x1b[92;69:1u", "\x1b[1105::92;5u", "\x1b[27;5;92~"} {
		input := before + form + "after"
		for cut := range len(input) {
			d := NewDetacher(key)
			first, found := d.Feed([]byte(input[:cut]))
			got := string(first)
			if !found {
				first, found = d.Feed([]byte(input[cut:]))
				got += string(first)
			}
			want := before
			if len(form) > 1 && (cut == len(before)+1 || cut == len(before)+2) {
				want = input[:cut] // alone, these are the keys Escape and Alt+[
			}
			if !found || got != want {
				t.Errorf("%q cut at %d: %q, %v", form, cut, got, found)
			}
		}
	}
	for _, unfinished := range []string{"\x1b", "\x1b[", "\x1b]text", "\x1b[1;", "\xe4"} {
		if _, found := NewDetacher(key).Feed([]byte(unfinished + "\x1c")); !found {
			t.Errorf("%q hid the key", unfinished)
		}
	}
}

func TestDraft(t *testing.T) {
	for _, c := range []struct {
		input            string
		state            State
		dirty, submitted bool
	}{
		{"hi", Idle, true, false},
		{"hi\r", Idle, false, true},
		{"hi\rmore", Working, true, true},
		{"\r", Idle, false, false},
		{"h世\x7f\x7f", Idle, false, false},
		{"h世\x7f", Idle, true, false},
		{"hi\x1b[D\x7f\x7f", Idle, true, false},
		{"hi\x03", Idle, false, false},
		{"hi\x1b[99;5u", Idle, false, false},
		{"hi\x1b[27;5;117~", Idle, false, false},
		{"hi\x01\x15", Idle, true, false},
		{"a\x1b[13;2ub\x15", Idle, true, false},
		{"a\x1b[27;2;13~", Idle, true, false},
		{"a\x1b[13;2u\x7f\x7f", Idle, false, false},
		{"a\\b\x7f\r", Idle, true, false},
		{"a\\\rb\r", Idle, false, true},
		{"\x1b[200~a\\\x1b[201~\r", Idle, true, false},
		{"a\n", Idle, true, false},
		{"a\\\r", Idle, true, false},
		{"\x1b[104u\x1b[104;1:3u\x1b[13u\x1b[13;1:3u", Idle, false, true},
		{"\x1b[200~a\rb\x1b[201~\x15", Idle, true, false},
		{"\x1b[200~ab\x1b[201~\r", Idle, false, true},
		{"\x1b[A", Idle, true, false},
		{"\x1b[27u", Idle, false, false},
		{"\x1b[27u", Working, true, false},
		{"\x1b[<0;5;5M\x1b[M abc\x7f\x1b[I\x1b[O\x1b[?62;22c\x1b[3;1R\x1b[57441;2u\x1b[Z\x1b[D", Idle, false, false},
		{"1\x1b[B\r", Blocked, false, false},
	} {
		for _, size := range []int{len(c.input), 1} {
			var d Draft
			submitted := false
			for at := 0; at < len(c.input); at += size {
				submitted = d.Feed([]byte(c.input[at:at+size]), c.state) || submitted
			}
			equal(t, fmt.Sprintf("%q by %d", c.input, size), []bool{d.Dirty(), submitted}, []bool{c.dirty, c.submitted})
		}
	}

	var d Draft
	d.Feed([]byte("\x1bP>|xterm\x1b\\\x1b]11;rgb:0/0/0\a"), Working)
	equal(t, "dirty after replies", d.Dirty(), false)
	equal(t, "Alt+Enter submits", d.Feed([]byte("a\x1b\r"), Idle), false)
	d.Feed([]byte("\r"), Blocked)
	equal(t, "a draft outlives a dialog", d.Dirty(), true)
	d = Draft{}
	d.Feed([]byte("\x1b"), Working)
	equal(t, "dirty after an interrupt", d.Dirty(), true)
}

func TestEncodeKey(t *testing.T) {
	for key, want := range map[Key][3]string{
		{Code: 'a', Mod: Shift, Text: "A"}: {"A", "A", "A"},
		{Code: '世'}:                        {"世", "世", "世"},
		{Code: 'c', Mod: Ctrl}:             {"\x03", "\x1b[99;5u", "\x1b[27;5;99~"},
		{Code: 'b', Mod: Alt}:              {"\x1bb", "\x1b[98;3u", "\x1b[27;3;98~"},
		{Code: KeyEnter}:                   {"\r", "\r", "\r"},
		{Code: KeyEnter, Mod: Shift}:       {"\r", "\x1b[13;2u", "\x1b[27;2;13~"},
		{Code: KeyEscape}:                  {"\x1b", "\x1b[27u", "\x1b"},
		{Code: KeyTab, Mod: Shift}:         {"\x1b[Z", "\x1b[9;2u", "\x1b[Z"},
		{Code: KeyUp}:                      {"\x1bOA", "\x1b[A", "\x1b[A"},
		{Code: KeyLeft, Mod: Ctrl}:         {"\x1b[1;5D", "\x1b[1;5D", "\x1b[1;5D"},
		{Code: KeyF1 + 2}:                  {"\x1bOR", "\x1b[13~", "\x1bOR"},
		{Code: KeyDelete}:                  {"\x1b[3~", "\x1b[3~", "\x1b[3~"},
	} {
		for i, m := range []Modes{{AppCursor: true}, {KittyKeys: 7}, {ModifyOtherKeys: 2}} {
			equal(t, fmt.Sprintf("%+v in form %d", key, i), string(m.EncodeKey(key)), want[i])
		}
	}
	equal(t, "with its text", string(Modes{KittyKeys: 31}.EncodeKey(Key{'a', Shift, "A"})), "\x1b[97;2;65u")
}

func TestEncodePaste(t *testing.T) {
	equal(t, "bracketed", string(Modes{BracketedPaste: true}.EncodePaste("a\r\nb\n\t\x1b[201~")), "\x1b[200~a\rb\r\t[201~\x1b[201~")
	equal(t, "bare", string(Modes{}.EncodePaste("a\x03")), "a")
}

func TestEncodeMouse(t *testing.T) {
	for e, want := range map[Mouse][3]string{
		{X: 1, Y: 2, Button: LeftButton, Mod: Ctrl}: {"\x1b[<16;2;3M", "\x1b[M0\"#", ""},
		{Button: RightButton, Release: true}:        {"\x1b[<2;1;1m", "\x1b[M#!!", ""},
		{Button: LeftButton, Motion: true}:          {"\x1b[<32;1;1M", "", ""},
		{Motion: true}:                              {"", "", ""},
		{X: 300, Button: WheelDown}:                 {"\x1b[<65;301;1M", "", "\x1b[B"},
	} {
		for i, m := range []Modes{{Mouse: 1002, MouseSGR: true}, {Mouse: 1000}, {AltScreen: true, AltScroll: true}} {
			equal(t, fmt.Sprintf("%+v in form %d", e, i), string(m.EncodeMouse(e)), want[i])
		}
	}
}

// Without the key, all that is fed is forwarded or held, in order.
func FuzzInput(f *testing.F) {
	f.Add("a\x1b[200~b\x1b[201~\x1b[27;5;92~\x1b]x\x1b\\\x1b[M", uint8(3))
	f.Fuzz(func(t *testing.T, input string, size uint8) {
		d, forwarded := NewDetacher(Key{Code: '\\', Mod: Ctrl}), ""
		var draft Draft
		for at := 0; at < len(input); at += int(size) + 1 {
			end := min(len(input), at+int(size)+1)
			draft.Feed([]byte(input[at:end]), Working)
			p, found := d.Feed([]byte(input[at:end]))
			if forwarded += string(p); found {
				equal(t, "a prefix", strings.HasPrefix(input, forwarded), true)
				return
			}
			equal(t, "forwarded", forwarded+string(d.held), input[:end])
		}
	})
}
