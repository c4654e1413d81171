package screen

// A Copy is a program's request to set the clipboard.
type Copy struct {
	Number   int    // counts the program's copies from 1
	Sequence string // the whole OSC 52 sequence, which is safe to write to a terminal
}

// LastCopy returns the newest copy. Its Number is 0 if there has been none.
func (s *Screen) LastCopy() Copy { return s.lastCopy }

func (s *Screen) keepCopy(command []byte) {
	if printable(command) == string(command) {
		s.lastCopy = Copy{s.lastCopy.Number + 1, "\x1b]" + string(command) + "\x1b\\"}
	}
}
