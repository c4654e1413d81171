package screen

import "unicode/utf8"

const (
	esc = 0x1b
	del = 0x7f

	// These two end an unfinished sequence.
	cancel     = 0x18
	substitute = 0x1a

	maxParams = 32
	maxParam  = 65535
	maxOSC    = 256 << 10 // room for a clipboard; a longer string is ignored
)

type parserState uint8

const (
	inText parserState = iota
	inRune
	inEscape
	inCSI
	inOSC
	inIgnoredString // DCS, SOS, PM or APC
)

// parser holds an unfinished sequence between writes. It reads no 8-bit controls, because those bytes are also
// part of UTF-8 text: Claude Code's title holds 0x9C.
type parser struct {
	state        parserState
	prefix       byte // one of <=>?, or 0
	intermediate byte
	malformed    bool
	started      bool   // a parameter byte has been read
	count        int    // of params; at least 1
	subs         uint64 // bit i is set if parameter i followed a colon
	params       [maxParams]int
	partial      [utf8.UTFMax]byte
	partialLen   int
	osc          []byte
}

// isSub reports whether parameter i followed a colon.
func (p *parser) isSub(i int) bool { return p.subs>>uint(i)&1 != 0 }

// param returns parameter i, or fallback if that is missing or zero.
func (p *parser) param(i, fallback int) int {
	if i >= p.count || p.params[i] == 0 {
		return fallback
	}
	return p.params[i]
}

// Write takes the program's output. It never fails.
func (s *Screen) Write(p []byte) (int, error) {
	for i := 0; i < len(p); {
		switch s.state {
		case inText:
			i += s.readText(p[i:])
		case inRune:
			i += s.readRune(p[i])
		case inEscape:
			s.readEscape(p[i])
			i++
		case inCSI:
			i += s.readCSI(p[i:])
		case inOSC, inIgnoredString:
			i += s.readString(p[i:])
		}
	}
	if len(s.relay.out) > maxRelay {
		s.relay.invalidate()
	}
	return len(p), nil
}

// readText stays in its own loop for text, controls and whole control
// sequences, which are nearly all of any output.
func (s *Screen) readText(p []byte) int {
	i := 0
	for i < len(p) && s.state == inText {
		switch b := p[i]; {
		case b >= ' ' && b < del:
			i += s.printASCII(p[i:])
		case b > del:
			i += s.printUnicode(p[i:])
		case b == esc && i+1 < len(p) && p[i+1] == '[':
			s.beginCSI()
			i += 2 + s.readCSI(p[i+2:])
		default:
			s.control(b)
			i++
		}
	}
	return i
}

// readRune takes the next byte of a character that a write cut short.
func (s *Screen) readRune(b byte) int {
	s.partial[s.partialLen] = b
	s.partialLen++
	if !utf8.FullRune(s.partial[:s.partialLen]) {
		return 1
	}
	s.state = inText
	r, n := utf8.DecodeRune(s.partial[:s.partialLen])
	if n == s.partialLen {
		s.print(r)
		return 1
	}
	for range s.partialLen - 1 {
		s.print(utf8.RuneError)
	}
	return 0
}

func (s *Screen) readEscape(b byte) {
	switch {
	case b < ' ':
		s.control(b)
	case b < '0':
		s.malformed = s.intermediate != 0
		s.intermediate = b
	case b >= del:
		// Ignored, and the sequence goes on.
	case s.intermediate == 0 && b == '[':
		s.beginCSI()
	case s.intermediate == 0 && b == ']':
		s.state = inOSC
	case s.intermediate == 0 && (b == 'P' || b == 'X' || b == '^' || b == '_'):
		s.state = inIgnoredString
	default:
		s.state = inText
		if !s.malformed {
			s.dispatchEscape(b)
		}
	}
}

func (p *parser) beginCSI() {
	p.state, p.prefix, p.intermediate, p.malformed, p.started = inCSI, 0, 0, false, false
	p.count, p.subs, p.params[0] = 1, 0, 0
}

func (s *Screen) readCSI(p []byte) int {
	for i := 0; i < len(p); i++ {
		switch b := p[i]; {
		case b-'0' <= 9:
			n := s.params[s.count-1]
			for ; i < len(p) && p[i]-'0' <= 9; i++ {
				n = min(n*10+int(p[i]-'0'), maxParam)
			}
			i--
			s.params[s.count-1], s.started = n, true
		case b >= '@' && b < del:
			s.state = inText
			if !s.malformed {
				s.dispatchCSI(b)
			}
			return i + 1
		case b == ';' || b == ':':
			if s.count == maxParams {
				s.malformed = true
				continue
			}
			if b == ':' {
				s.subs |= 1 << uint(s.count)
			}
			s.params[s.count], s.started = 0, true
			s.count++
		case b < ' ':
			s.control(b)
			if s.state != inCSI {
				return i + 1
			}
		case b < '0':
			s.malformed = s.malformed || s.intermediate != 0
			s.intermediate = b
		case b < '@':
			s.malformed = s.malformed || s.started
			s.prefix, s.started = b, true
		}
	}
	return len(p)
}

func (s *Screen) readString(p []byte) int {
	n := 0
	for n < len(p) && p[n] >= ' ' {
		n++
	}
	if s.state == inOSC && !s.malformed {
		s.malformed = len(s.osc)+n > maxOSC
		if !s.malformed {
			s.osc = append(s.osc, p[:n]...)
		}
	}
	if n == len(p) {
		return n
	}
	switch b := p[n]; {
	case b == esc || (b == '\a' && s.state == inOSC):
		if s.state == inOSC && !s.malformed {
			s.dispatchOSC(s.osc, b)
		}
		s.state = inText
		if b == esc {
			s.control(esc)
		}
	case b == cancel || b == substitute:
		s.state = inText
	default:
		return n + 1
	}
	s.osc = s.osc[:0]
	if cap(s.osc) > 4096 {
		s.osc = nil
	}
	return n + 1
}
