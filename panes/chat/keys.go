package chat

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// The sequences that NextKey knows.
const (
	Esc        = "\x1b"
	PasteStart = "\x1b[200~"
	PasteEnd   = "\x1b[201~"
)

// Key is one key's bytes, or the text of a whole paste.
type Key struct {
	Text  string
	Paste bool
}

// NextKey takes one key off the front of b. n is 0 if more bytes are needed,
// as they are for a lone Esc, which may open a sequence.
func NextKey(b []byte) (k Key, n int) {
	switch {
	case len(b) == 0 || string(b) == Esc:
		return Key{}, 0
	case bytes.HasPrefix(b, []byte(PasteStart)):
		text, _, ok := bytes.Cut(b[len(PasteStart):], []byte(PasteEnd))
		if !ok {
			return Key{}, 0
		}
		lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
		return Key{lines, true}, len(PasteStart) + len(text) + len(PasteEnd)
	case b[0] == 0x1b && (b[1] == '[' || b[1] == 'O'):
		if final := slices.IndexFunc(b[2:], func(c byte) bool { return c >= '@' }); final >= 0 {
			n = final + 3
		}
	case utf8.FullRune(b):
		_, n = utf8.DecodeRune(b)
	}
	return Key{Text: string(b[:n])}, n
}

// Editor is the line being typed.
type Editor struct {
	Text []rune
	at   int
}

// Press edits the line. It ignores a key that it does not know.
func (e *Editor) Press(k Key) {
	switch s := k.Text; {
	case k.Paste || s[0] >= ' ' && s != "\x7f" || s == "\n":
		runes := []rune(s)
		e.Text, e.at = slices.Insert(e.Text, e.at, runes...), e.at+len(runes)
	case s == "\x7f" || s == "\b":
		e.deleteBack(max(0, e.at-1))
	case s == "\x17": // ctrl+w
		before := strings.TrimRight(string(e.Text[:e.at]), " ")
		e.deleteBack(utf8.RuneCountInString(before[:strings.LastIndexAny(before, " \n")+1]))
	case s == "\x15" || s == "\x03": // ctrl+u, ctrl+c
		*e = Editor{}
	case s == "\x1b[D" || s == "\x1bOD":
		e.at = max(0, e.at-1)
	case s == "\x1b[C" || s == "\x1bOC":
		e.at = min(len(e.Text), e.at+1)
	case s == "\x01" || s == "\x1b[H":
		e.at = 0
	case s == "\x05" || s == "\x1b[F":
		e.at = len(e.Text)
	}
}

func (e *Editor) deleteBack(to int) { e.Text, e.at = slices.Delete(e.Text, to, e.at), to }
