package screen

import (
	"bytes"
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type eventKind uint8

const (
	keyEvent     eventKind = iota
	pasteEvent             // a part of a paste, or one of its brackets
	passiveEvent           // mouse, focus, a reply, a release or a modifier alone
	unknownEvent
)

// event is one thing that a person's terminal sent.
type event struct {
	kind eventKind
	key  Key
	raw  []byte
}

// maxPending bounds an unfinished input sequence.
const maxPending = 4096

// decoder splits input into events, in the legacy, kitty and modifyOtherKeys
// forms. It has no clock, so an ESC that ends a read is the Escape key; if the
// next read opens with '[', it is taken as the start of a sequence as well.
type decoder struct {
	pending    []byte
	pasting    bool
	lastEscape bool
}

// events yields the whole events in the input so far. An event's raw may
// begin with bytes of an earlier read.
func (d *decoder) events(p []byte) iter.Seq[event] {
	return func(yield func(event) bool) {
		if len(p) == 0 {
			return
		}
		if d.carried(p) > len(d.pending) {
			d.pending = []byte{esc}
		}
		if len(d.pending) > 0 {
			p = append(d.pending, p...)
		}
		d.pending, d.lastEscape = nil, false
		for len(p) > 0 {
			e, n := d.next(p)
			if n == 0 && len(p) <= maxPending {
				d.pending = bytes.Clone(p)
				return
			}
			if n == 0 {
				e, n = event{kind: unknownEvent}, len(p)
			}
			d.lastEscape = len(p) == 1 && p[0] == esc
			e.raw, p = p[:n], p[n:]
			if !yield(e) {
				return
			}
		}
	}
}

// carried counts the bytes of earlier reads that the first event in p begins with.
func (d *decoder) carried(p []byte) int {
	if d.lastEscape && p[0] == '[' {
		return 1
	}
	return len(d.pending)
}

// next decodes the first event, and returns its length, or 0 if it is unfinished.
func (d *decoder) next(p []byte) (event, int) {
	if d.pasting {
		if at := bytes.Index(p, []byte(pasteEnd)); at >= 0 {
			d.pasting = false
			return event{kind: pasteEvent}, at + len(pasteEnd)
		}
		if at := bytes.LastIndexByte(p, esc); at >= 0 && bytes.HasPrefix([]byte(pasteEnd), p[at:]) {
			return event{kind: pasteEvent}, at
		}
		return event{kind: pasteEvent}, len(p)
	}
	if p[0] != esc {
		return legacyKey(p)
	}
	switch {
	case len(p) == 1 || p[1] == esc:
		return event{key: Key{Code: KeyEscape}}, 1
	case p[1] == '[':
		e, n := csiEvent(p)
		d.pasting = e.kind == pasteEvent
		return e, n
	case p[1] == 'O' && len(p) > 2 && p[2] >= '@':
		if p[2] == 'M' {
			return event{key: Key{Code: KeyEnter}}, 3
		}
		return functionKey(1, p[2], 0), 3
	case len(p) > 2 && (p[1] == ']' || p[1] == 'P' || p[1] == '_'):
		return stringEvent(p)
	}
	e, n := legacyKey(p[1:])
	if n == 0 {
		return e, 0
	}
	e.key.Mod, e.key.Text = e.key.Mod|Alt, ""
	return e, n + 1
}

func legacyKey(p []byte) (event, int) {
	if !utf8.FullRune(p) {
		return event{}, 0
	}
	switch r, n := utf8.DecodeRune(p); {
	case r == KeyEnter || r == KeyTab || r == KeyBackspace:
		return event{key: Key{Code: r}}, n
	case r == 0:
		return event{key: Key{Code: ' ', Mod: Ctrl}}, n
	case r < ' ':
		return event{key: Key{Code: unicode.ToLower('@' + r), Mod: Ctrl}}, n
	default:
		return event{key: Key{Code: r, Text: string(r)}}, n
	}
}

// stringEvent reads a terminal's reply. Any other control ends it, so that a
// person who typed Alt+] loses no later key to it.
func stringEvent(p []byte) (event, int) {
	for i := 2; i < len(p); i++ {
		switch {
		case p[i] == '\a':
			return event{kind: passiveEvent}, i + 1
		case p[i] == esc && i+1 == len(p):
			// The next read may finish the terminator.
		case p[i] == esc && p[i+1] == '\\':
			return event{kind: passiveEvent}, i + 2
		case p[i] < ' ':
			return event{kind: unknownEvent}, i
		}
	}
	return event{}, 0
}

func csiEvent(p []byte) (event, int) {
	end := 2
	for end < len(p) && p[end] >= ' ' && p[end] < '@' {
		end++
	}
	switch {
	case end == len(p):
		return event{}, 0
	case p[end] < ' ' || p[end] >= del:
		return event{kind: unknownEvent}, end
	case end == 2 && p[end] == 'M': // a mouse report in three raw bytes
		if len(p) < 6 {
			return event{}, 0
		}
		return event{kind: passiveEvent}, 6
	}
	return csiKey(string(p[2:end]), p[end]), end + 1
}

func csiKey(params string, final byte) event {
	if strings.ContainsAny(params, "<=>?$") || strings.IndexByte("IORcnt", final) >= 0 {
		return event{kind: passiveEvent}
	}
	var f [3][3]int // parameters and their sub-parameters
	for i, param := range strings.Split(params, ";") {
		for j, sub := range strings.Split(param, ":") {
			if i < len(f) && j < len(f[i]) {
				n, _ := strconv.Atoi(sub)
				f[i][j] = min(n, unicode.MaxRune)
			}
		}
	}
	const hyperOrMeta, released = 16 | 32, 3
	mod := Mod(max(f[1][0]-1, 0)) & (Shift | Alt | Ctrl | Super | hyperOrMeta) // not the lock keys
	switch number := f[0][0]; {
	case f[1][1] == released:
		return event{kind: passiveEvent}
	case final == 'Z':
		return event{key: Key{Code: KeyTab, Mod: Shift}}
	case final == '~' && number == 200:
		return event{kind: pasteEvent}
	case final == '~' && number == 27:
		return characterKey(rune(f[2][0]), mod)
	case final != 'u':
		return functionKey(max(number, 1), final, mod)
	case mod&Ctrl != 0 && number > del && f[0][2] != 0:
		return characterKey(rune(f[0][2]), mod) // the key's place, on a layout that is not Latin
	default:
		return characterKey(rune(number), mod)
	}
}

func characterKey(code rune, mod Mod) event {
	// The kitty protocol numbers its other keys in the private use area.
	const first, capsLock, menu, keypadEnter, leftShift, last = 57344, 57358, 57363, 57414, 57441, 57454
	switch {
	case code == keypadEnter:
		code = KeyEnter
	case code >= capsLock && code <= menu || code >= leftShift && code <= last:
		return event{kind: passiveEvent}
	case code >= first && code <= last:
		return event{kind: unknownEvent}
	}
	k := Key{Code: code, Mod: mod}
	if mod&^Shift == 0 && !unicode.IsControl(code) {
		k.Text = k.typed()
	}
	k.Code = unicode.ToLower(code)
	return event{key: k}
}

func functionKey(number int, final byte, mod Mod) event {
	switch {
	case final != '~':
		// Only the numbered forms have other spellings.
	case number == 1 || number == 7:
		number, final = 1, 'H'
	case number == 4 || number == 8:
		number, final = 1, 'F'
	case number >= 11 && number <= 14:
		number, final = 1, 'P'+byte(number-11)
	}
	for i, f := range functionKeys {
		if f.number == number && f.final == final {
			return event{key: Key{Code: KeyUp + rune(i), Mod: mod}}
		}
	}
	return event{kind: unknownEvent}
}
