package scripted

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	esc        = "\x1b"
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// key is one key's bytes, or the text of a whole paste.
type key struct {
	text  string
	paste bool
}

// nextKey takes one key off the front of b. n is 0 if more bytes are needed,
// as they are for a lone Esc, which may open a sequence.
func nextKey(b []byte) (k key, n int) {
	switch {
	case len(b) == 0 || string(b) == esc:
		return key{}, 0
	case bytes.HasPrefix(b, []byte(pasteStart)):
		text, _, ok := bytes.Cut(b[len(pasteStart):], []byte(pasteEnd))
		if !ok {
			return key{}, 0
		}
		lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
		return key{lines, true}, len(pasteStart) + len(text) + len(pasteEnd)
	case b[0] == 0x1b && (b[1] == '[' || b[1] == 'O'):
		if final := slices.IndexFunc(b[2:], func(c byte) bool { return c >= '@' }); final >= 0 {
			n = final + 3
		}
	case utf8.FullRune(b):
		_, n = utf8.DecodeRune(b)
	}
	return key{text: string(b[:n])}, n
}

// editor is the line being typed.
type editor struct {
	text []rune
	at   int
}

func (e *editor) press(k key) {
	switch s := k.text; {
	case k.paste || s[0] >= ' ' && s != "\x7f" || s == "\n":
		runes := []rune(s)
		e.text, e.at = slices.Insert(e.text, e.at, runes...), e.at+len(runes)
	case s == "\x7f" || s == "\b":
		e.deleteBack(max(0, e.at-1))
	case s == "\x17": // ctrl+w
		before := strings.TrimRight(string(e.text[:e.at]), " ")
		e.deleteBack(utf8.RuneCountInString(before[:strings.LastIndexAny(before, " \n")+1]))
	case s == "\x15" || s == "\x03": // ctrl+u, ctrl+c
		*e = editor{}
	case s == "\x1b[D" || s == "\x1bOD":
		e.at = max(0, e.at-1)
	case s == "\x1b[C" || s == "\x1bOC":
		e.at = min(len(e.text), e.at+1)
	case s == "\x01" || s == "\x1b[H":
		e.at = 0
	case s == "\x05" || s == "\x1b[F":
		e.at = len(e.text)
	}
}

func (e *editor) deleteBack(to int) { e.text, e.at = slices.Delete(e.text, to, e.at), to }
