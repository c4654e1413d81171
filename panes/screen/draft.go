package screen

import (
	"bytes"
	"slices"
	"strings"
)

// maxTyped bounds the characters that a Draft counts.
const maxTyped = 4096

// Draft tracks whether a person may have unsubmitted text on an agent's input
// line. When in doubt, it says that they do. The zero value is a clean line.
type Draft struct {
	decoder   decoder
	typed     []rune // the end of the line, which as many backspaces would remove
	uncounted bool   // there may be more text than that
	scattered bool   // there may be other lines, or text after the cursor
}

// Feed takes a person's input and the agent's state when it arrived: Blocked
// at any dialog, Working during a turn, and anything else at the prompt. It
// reports whether the input submitted a line. Keys at a dialog change nothing.
func (d *Draft) Feed(p []byte, state State) (submitted bool) {
	for e := range d.decoder.events(p) {
		switch {
		case state == Blocked || e.kind == passiveEvent:
			// Nothing reaches the line.
		case e.kind == keyEvent:
			submitted = d.press(e.key, state) || submitted
		case e.kind == pasteEvent:
			d.uncounted = true // agents fold a long paste into one token
			d.scattered = d.scattered || bytes.ContainsAny(e.raw, "\r\n")
			if text := bytes.TrimSuffix(e.raw, []byte(pasteEnd)); len(text) > 0 {
				d.typed = append(d.typed[:0], rune(text[len(text)-1]))
			}
		default:
			d.loseTrack()
		}
	}
	return submitted
}

// Dirty reports whether there may be text on the line.
func (d *Draft) Dirty() bool { return d.hasText() || len(d.decoder.pending) > 0 }

func (d *Draft) hasText() bool { return len(d.typed) > 0 || d.uncounted }

func (d *Draft) clear() { *d = Draft{decoder: d.decoder} }

// loseTrack records that the line may hold any text, with the cursor anywhere in it.
func (d *Draft) loseTrack() { d.uncounted, d.scattered = true, true }

func (d *Draft) add(r rune) {
	if len(d.typed) == maxTyped {
		d.typed = d.typed[:0]
		d.loseTrack()
	}
	d.typed = append(d.typed, r)
}

func (d *Draft) press(k Key, state State) (submitted bool) {
	last := len(d.typed) - 1
	ctrl := func(letters string) bool { return k.Mod == Ctrl && strings.ContainsRune(letters, k.Code) }
	switch {
	case k.Text != "":
		d.add(k.Code)
	case k.Code == KeyEnter && k.Mod == 0 && last >= 0 && d.typed[last] == '\\':
		d.typed[last] = '\n' // Claude Code takes a backslash and Enter as a newline
	case k.Code == KeyEnter && (k.Mod == Shift || k.Mod == Alt), ctrl("j"):
		d.add('\n')
	case k.Code == KeyEnter && k.Mod == 0:
		submitted = d.hasText()
		d.clear()
	case ctrl("c"), ctrl("u") && !d.scattered && !slices.Contains(d.typed, '\n'):
		d.clear()
	case k.Code == KeyBackspace && k.Mod&^Shift == 0, ctrl("h"):
		d.typed = d.typed[:max(0, last)]
	case k.Code == KeyEscape:
		if state == Working {
			d.loseTrack() // interrupting puts the last prompt back on the line
		}
	case k.Code == KeyTab && k.Mod == Shift, k.Code == KeyPageUp, k.Code == KeyPageDown, ctrl("lot"):
		// These change the agent's mode or its view.
	case k.Code == KeyLeft, k.Code == KeyDown, k.Code == KeyHome, k.Code == KeyEnd,
		k.Code == KeyDelete, k.Code == KeyBackspace, ctrl("abdekuw"):
		// These add no text, but spoil the count of what there is.
		if d.hasText() {
			d.loseTrack()
		}
	default:
		// History recall, completion, or a key that we don't know.
		d.loseTrack()
	}
	return submitted
}
