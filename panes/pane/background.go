package pane

import (
	"bytes"
	"image/color"

	"github.com/charmbracelet/x/ansi"
)

// rgb is a colour as the socket carries it.
type rgb [3]byte

func rgbOf(c color.Color) rgb {
	r, g, b, _ := c.RGBA()
	return rgb{byte(r >> 8), byte(g >> 8), byte(b >> 8)}
}

func (c rgb) color() color.Color { return color.RGBA{R: c[0], G: c[1], B: c[2], A: 0xff} }

// SetBackground tells the pane the background colour of a viewer's terminal. The pane gives it to a program that asks.
func (a Address) SetBackground(c color.Color) error {
	colour := rgbOf(c)
	return a.tell(kindBackground, colour[:])
}

func (p *Pane) setBackground(c rgb) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.background = c.color()
	p.screen.SetBackground(p.background)
	if p.program != nil {
		p.sendReplies(p.program) // the program may have asked to be told of a change
	}
}

const (
	backgroundReply    = "\x1b]11;"
	maxBackgroundReply = 64
)

// A backgroundFilter takes a terminal's reply to the query for its background colour out of its input. The program
// in the pane did not ask, and would take the reply for keys.
type backgroundFilter struct {
	found   func(rgb)
	partial []byte // the start of a reply that a read cut short
}

func (f *backgroundFilter) filter(input []byte) (keys []byte) {
	if len(f.partial) > 0 {
		input = append(f.partial, input...)
		f.partial = nil
	}
	start := bytes.Index(input, []byte(backgroundReply))
	if start < 0 {
		return input
	}
	reply := input[start+len(backgroundReply):]
	value, rest, complete := bytes.Cut(reply, []byte("\a"))
	if !complete {
		value, rest, complete = bytes.Cut(reply, []byte("\x1b\\"))
	}
	switch {
	case len(value) > maxBackgroundReply:
		return input // it is no reply
	case !complete:
		f.partial = bytes.Clone(input[start:])
		return input[:start]
	}
	if c := ansi.XParseColor(string(value)); c != nil {
		f.found(rgbOf(c))
	}
	return append(input[:start:start], rest...)
}
