package screen

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

const detachKeyHint = `use ctrl with a letter, \, ], ^, _ or space, such as ctrl+], or one of f1 to f12`

// ParseDetachKey reads a detach-key setting: ctrl with a letter, \, ], ^, _ or
// space, or one of f1 to f12. It also takes the spellings ctrl-x, C-x and ^X.
func ParseDetachKey(name string) (Key, error) {
	spelled := strings.ToLower(strings.Join(strings.Fields(name), ""))
	if number, ok := strings.CutPrefix(spelled, "f"); ok {
		if n, err := strconv.Atoi(number); err == nil && n >= 1 && n <= 12 {
			return Key{Code: KeyF1 + rune(n-1)}, nil
		}
	}
	for _, prefix := range [...]string{"ctrl+", "ctrl-", "control+", "c-", "^"} {
		key, ok := strings.CutPrefix(spelled, prefix)
		if !ok {
			continue
		}
		switch {
		case key == "space":
			return Key{Code: ' ', Mod: Ctrl}, nil
		case len(key) != 1:
			continue
		case strings.Contains("hijm[", key):
			return Key{}, apperr.Errorf("detach-key %q cannot be told from backspace, tab, enter or escape", name).
				WithHint(detachKeyHint)
		case key[0] >= 'a' && key[0] <= 'z' || strings.Contains(`\]^_`, key):
			return Key{Code: rune(key[0]), Mod: Ctrl}, nil
		}
	}
	return Key{}, apperr.Errorf("detach-key %q is not a key that can detach", name).WithHint(detachKeyHint)
}

// Detacher finds a key in a person's input, in its legacy, kitty and
// modifyOtherKeys forms, but never inside a bracketed paste.
type Detacher struct {
	key     Key
	decoder decoder
	held    []byte // the end of the input so far, not yet forwarded
}

// NewDetacher returns a Detacher for the key.
func NewDetacher(k Key) *Detacher { return &Detacher{key: k} }

// Feed takes one read of input. It returns the bytes to forward now, and
// whether the key came next; what follows the key is dropped. Only an
// unfinished numbered sequence is held back, never a key such as Escape.
func (d *Detacher) Feed(p []byte) (forward []byte, detach bool) {
	if len(p) == 0 {
		return nil, false
	}
	forward = p
	if len(d.held) > 0 {
		forward, d.held = append(d.held, p...), nil
	}
	// at is the offset in forward of the next event. It is negative if that began in bytes already forwarded.
	at := len(forward) - len(p) - d.decoder.carried(p)
	for e := range d.decoder.events(p) {
		if e.kind == keyEvent && d.matches(e.key) {
			return forward[:max(at, 0)], true
		}
		at += len(e.raw)
	}
	rest := d.decoder.pending
	endsInNumberedSequence := len(rest) > 2 && rest[1] == '[' && rest[2]-'0' <= 9
	if endsInNumberedSequence && !d.decoder.pasting {
		at = max(at, 0)
		forward, d.held = forward[:at], bytes.Clone(forward[at:])
	}
	return forward, false
}

func (d *Detacher) matches(k Key) bool {
	// The newer forms name the keys that ^ and _ are on.
	switch {
	case k.Mod == Ctrl|Shift && (k.Code == '6' || k.Code == '^'):
		k = Key{Code: '^', Mod: Ctrl}
	case k.Mod == Ctrl|Shift && (k.Code == '-' || k.Code == '_'):
		k = Key{Code: '_', Mod: Ctrl}
	}
	// Escape and then a control byte, in one read, look like Alt.
	return k.Code == d.key.Code && k.Mod&^Alt == d.key.Mod
}
