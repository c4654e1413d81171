package screen

import (
	"fmt"
	"strings"
	"unicode"
)

// Mod is a set of modifier keys.
type Mod uint8

// The modifiers, with the values that they have on the wire.
const (
	Shift Mod = 1 << iota
	Alt
	Ctrl
	Super
)

// Key is one key press. Code is the unshifted character or a Key constant;
// Text is what it types, if anything.
type Key struct {
	Code rune
	Mod  Mod
	Text string
}

// Keys that are not printable characters.
const (
	KeyTab       rune = '\t'
	KeyEnter     rune = '\r'
	KeyEscape    rune = esc
	KeyBackspace rune = del
)

// Keys that have no character. F2 to F12 follow KeyF1.
const (
	KeyUp rune = unicode.MaxRune + 1 + iota
	KeyDown
	KeyRight
	KeyLeft
	KeyHome
	KeyEnd
	KeyInsert
	KeyDelete
	KeyPageUp
	KeyPageDown
	KeyF1
)

// functionKeys has the sequence of each key from KeyUp on.
var functionKeys = [...]struct {
	number int
	final  byte
}{
	{1, 'A'}, {1, 'B'}, {1, 'C'}, {1, 'D'}, {1, 'H'}, {1, 'F'}, {2, '~'}, {3, '~'}, {5, '~'}, {6, '~'},
	{1, 'P'}, {1, 'Q'}, {1, 'R'}, {1, 'S'}, {15, '~'}, {17, '~'}, {18, '~'}, {19, '~'},
	{20, '~'}, {21, '~'}, {23, '~'}, {24, '~'},
}

// Flags of the kitty keyboard protocol.
const (
	kittyDisambiguate = 1
	kittyAllKeys      = 8
	kittyText         = 16
)

// EncodeKey returns the bytes for a key press.
func (m Modes) EncodeKey(k Key) []byte {
	k.Mod &= Shift | Alt | Ctrl | Super
	if k.Code >= KeyUp && int(k.Code-KeyUp) < len(functionKeys) {
		return m.encodeFunctionKey(k)
	}
	if k.Code > unicode.MaxRune || k.Code <= 0 {
		return []byte(printable([]byte(k.Text)))
	}
	mods := int(k.Mod) + 1
	typing := k.Mod&^Shift == 0 && !unicode.IsControl(k.Code)
	switch {
	case m.KittyKeys&kittyAllKeys != 0 && m.KittyKeys&kittyText != 0 && typing:
		b := appendCSI(nil, "", ";", int(k.Code), mods)
		for _, r := range k.typed() {
			b = fmt.Appendf(b, "%d:", r)
		}
		return append(b[:len(b)-1], 'u')
	case m.KittyKeys&kittyAllKeys != 0,
		m.KittyKeys&kittyDisambiguate != 0 && !typing && (k.Mod != 0 || k.Code == KeyEscape):
		if k.Mod == 0 {
			return appendCSI(nil, "", "u", int(k.Code))
		}
		return appendCSI(nil, "", "u", int(k.Code), mods)
	case k.Code == KeyTab && k.Mod == Shift:
		return []byte("\x1b[Z")
	}

	legacy, exact := k.legacy()
	if !typing && k.Mod != 0 && (m.ModifyOtherKeys == 2 || m.ModifyOtherKeys == 1 && !exact) {
		return appendCSI(nil, "", "~", 27, mods, int(k.shifted()))
	}
	return legacy
}

func (k Key) shifted() rune {
	if k.Mod&Shift != 0 {
		return unicode.ToUpper(k.Code)
	}
	return k.Code
}

func (k Key) typed() string {
	if k.Text != "" {
		return k.Text
	}
	return string(k.shifted())
}

// legacy returns the traditional bytes, and whether they keep every modifier.
func (k Key) legacy() (b []byte, exact bool) {
	if k.Mod&Alt != 0 {
		b = append(b, esc)
	}
	exact = k.Mod&(Shift|Super) == 0
	switch c := k.Code; {
	case k.Mod&Ctrl == 0:
		return append(b, k.typed()...), exact
	case c == ' ' || c >= '@' && c <= '_' || c >= 'a' && c <= 'z':
		return append(b, byte(c)&0x1f), exact
	case c == '/' || c == '-':
		return append(b, 0x1f), exact
	case c == KeyBackspace:
		return append(b, '\b'), exact
	}
	return append(b, k.typed()...), false
}

func (m Modes) encodeFunctionKey(k Key) []byte {
	f := functionKeys[k.Code-KeyUp]
	if f.final == 'R' && m.KittyKeys != 0 {
		f.number, f.final = 13, '~' // there CSI R is only ever a cursor report
	}
	switch {
	case k.Mod != 0:
		return appendCSI(nil, "", string(rune(f.final)), f.number, int(k.Mod)+1)
	case f.final == '~':
		return appendCSI(nil, "", "~", f.number)
	case m.KittyKeys == 0 && (m.AppCursor || k.Code >= KeyF1):
		return []byte{esc, 'O', f.final}
	}
	return []byte{esc, '[', f.final}
}

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// EncodePaste returns the bytes for a paste. Line ends become CR, as from a
// terminal, and other controls but tab are removed, so that the text cannot
// end the paste itself.
func (m Modes) EncodePaste(text string) []byte {
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\r':
			return '\r'
		case r != '\t' && unicode.IsControl(r):
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
	if m.BracketedPaste {
		text = pasteStart + text + pasteEnd
	}
	return []byte(text)
}
