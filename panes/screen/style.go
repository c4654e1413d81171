package screen

import "strconv"

// color is 0 for the default, 1..16 for SGR 30-37 and 90-97, or a palette
// index or an RGB value with its flag. The forms stay apart because terminals
// draw them differently in bold.
type color uint32

const (
	indexed color = 1 << 8
	rgb     color = 1 << 24
)

// ink packs the attributes, the foreground and the background, the commonest
// lowest so that the history stores them in few bytes.
type ink uint64

const (
	bold ink = 1 << iota
	dim
	italic
	blink
	reverse
	conceal
	strike
	overline

	underShift     = 8
	fgShift        = 11
	bgShift        = 36
	underMask  ink = 7 << underShift // none, single, double, curly, dotted, dashed
	attrMask   ink = 1<<fgShift - 1
	colorMask  ink = 1<<25 - 1
)

// attrCodes has the SGR code of each attribute, by bit.
var attrCodes = [...]string{"1;", "2;", "3;", "5;", "7;", "8;", "9;", "53;"}

func (k ink) color(shift uint) color { return color(k >> shift & colorMask) }

func (k ink) with(shift uint, c color) ink { return k&^(colorMask<<shift) | ink(c)<<shift }

// selectGraphics sets the style of the pen (SGR).
func (s *Screen) selectGraphics() {
	k := s.pen.ink
	for i := 0; i < s.count; i++ {
		switch n := s.params[i]; n {
		case 0:
			k, s.pen.under = 0, 0
		case 1, 2, 3:
			k |= bold << (n - 1)
		case 4:
			style := 1
			if s.isSub(i + 1) {
				style = s.params[i+1]
			}
			if style <= 5 {
				k = k&^underMask | ink(style)<<underShift
			}
		case 5, 6:
			k |= blink
		case 7, 8, 9:
			k |= reverse << (n - 7)
		case 21:
			k = k&^underMask | 2<<underShift
		case 22:
			k &^= bold | dim
		case 23:
			k &^= italic
		case 24:
			k &^= underMask
		case 25:
			k &^= blink
		case 27, 28, 29:
			k &^= reverse << (n - 27)
		case 30, 31, 32, 33, 34, 35, 36, 37:
			k = k.with(fgShift, color(n-29))
		case 39:
			k = k.with(fgShift, 0)
		case 40, 41, 42, 43, 44, 45, 46, 47:
			k = k.with(bgShift, color(n-39))
		case 49:
			k = k.with(bgShift, 0)
		case 53:
			k |= overline
		case 55:
			k &^= overline
		case 59:
			s.pen.under = 0
		case 90, 91, 92, 93, 94, 95, 96, 97:
			k = k.with(fgShift, color(n-81))
		case 100, 101, 102, 103, 104, 105, 106, 107:
			k = k.with(bgShift, color(n-91))
		case 38, 48, 58:
			var c color
			c, i = s.extendedColor(i)
			switch {
			case c == 0:
				// A malformed colour changes nothing.
			case n == 38:
				k = k.with(fgShift, c)
			case n == 48:
				k = k.with(bgShift, c)
			default:
				s.pen.under = c
			}
		}
		for s.isSub(i + 1) {
			i++
		}
	}
	s.pen.ink = k
}

// extendedColor reads the colour after parameter i, and returns the index of
// its last parameter. A malformed colour is 0.
func (p *parser) extendedColor(i int) (color, int) {
	args := p.params[i+1 : p.count]
	first := 1
	if p.isSub(i + 1) {
		n := 1
		for p.isSub(i + 1 + n) {
			n++
		}
		args = args[:n]
		if n > 4 {
			first = 2 // past the colour space
		}
	}
	switch {
	case len(args) >= 2 && args[0] == 5:
		if args[1] > 255 {
			return 0, i + 2
		}
		return indexed | color(args[1]), i + 2
	case len(args) >= 4 && args[0] == 2:
		r, g, b := args[first], args[first+1], args[first+2]
		if r|g|b > 255 {
			return 0, i + 4
		}
		return rgb | color(r<<16|g<<8|b), i + 4
	}
	return 0, i + len(args)
}

// appendStyle appends the SGR sequence that turns the style of from into that
// of to, which must differ.
func appendStyle(b []byte, from, to cell) []byte {
	if to.ink == 0 && to.under == 0 {
		return append(b, "\x1b[m"...)
	}
	b = append(b, "\x1b["...)
	if from.ink&attrMask != to.ink&attrMask {
		if from.ink&attrMask != 0 {
			b = append(b, "0;"...)
			from = cell{}
		}
		for bit, code := range attrCodes {
			if to.ink&(1<<bit) != 0 {
				b = append(b, code...)
			}
		}
		if style := byte(to.ink & underMask >> underShift); style == 1 {
			b = append(b, "4;"...)
		} else if style > 1 {
			b = append(b, '4', ':', '0'+style, ';')
		}
	}
	if c := to.ink.color(fgShift); c != from.ink.color(fgShift) {
		b = appendColor(b, 30, c)
	}
	if c := to.ink.color(bgShift); c != from.ink.color(bgShift) {
		b = appendColor(b, 40, c)
	}
	if to.under != from.under {
		b = appendColor(b, 50, to.under)
	}
	b[len(b)-1] = 'm'
	return b
}

func appendColor(b []byte, base int, c color) []byte {
	switch {
	case c&rgb != 0:
		b = append(appendParam(b, base+8), "2;"...)
		return appendParam(appendParam(appendParam(b, int(c>>16&255)), int(c>>8&255)), int(c&255))
	case c&indexed != 0:
		return appendParam(append(appendParam(b, base+8), "5;"...), int(c&255))
	case c > 8:
		return appendParam(b, base+60+int(c)-9)
	case c > 0:
		return appendParam(b, base+int(c)-1)
	}
	return appendParam(b, base+9)
}

// appendParam appends a number and a semicolon.
func appendParam(b []byte, n int) []byte {
	return append(strconv.AppendInt(b, int64(n), 10), ';')
}

// appendCSI appends a control sequence: CSI, prefix, the numbers, final.
func appendCSI(b []byte, prefix, final string, params ...int) []byte {
	b = append(append(b, "\x1b["...), prefix...)
	for _, n := range params {
		b = appendParam(b, n)
	}
	return append(b[:len(b)-min(1, len(params))], final...)
}
