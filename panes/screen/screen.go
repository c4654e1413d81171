// Package screen is a terminal emulator: bytes in, cells and signals out.
package screen

import "strings"

// Screen is one terminal. It is not safe for concurrent use.
type Screen struct {
	sig        Signals
	own        Status
	blockers   []blocker
	cols, rows int
	raw        []byte
}

// Modes are the settings that decide how input is encoded. Comparable; marshals as JSON.
type Modes struct {
	AltScreen, AppCursor, AppKeypad, BracketedPaste, Focus, AltScroll, MouseSGR bool
	Mouse                                                                       uint16 // 0, 9, 1000, 1002 or 1003
	KittyKeys                                                                   uint8
	ModifyOtherKeys                                                             uint8
}

// New returns an empty screen.
func New(cols, rows int) *Screen { return &Screen{cols: cols, rows: rows} }

// Write takes the program's output. It never fails.
func (s *Screen) Write(p []byte) (int, error) { s.raw = append(s.raw, p...); return len(p), nil }

// Resize reflows the screen and its history.
func (s *Screen) Resize(cols, rows int) { s.cols, s.rows = cols, rows }

// Size returns the size in cells.
func (s *Screen) Size() (cols, rows int) { return s.cols, s.rows }

// TakeReplies returns the answers to queries, in order, to be written to the pty. Valid until the next Write.
func (s *Screen) TakeReplies() []byte { return nil }

// Text is the visible screen as plain text.
func (s *Screen) Text() string { return string(s.raw) }

// HistoryLen is the number of lines that have scrolled off.
func (s *Screen) HistoryLen() int { return 0 }

// Lines returns lines [from, to) as plain text, clamped: 0 is the oldest of the history, HistoryLen() the top visible row.
func (s *Screen) Lines(from, to int) []string { return strings.Split(s.Text(), "\n") }

// StyledLines is Lines with SGR sequences, each line self-contained.
func (s *Screen) StyledLines(from, to int) []string { return s.Lines(from, to) }

// Cursor is a position counted from 0.
type Cursor struct {
	X, Y    int
	Visible bool
}

// Frame is the visible screen, ready to print.
type Frame struct {
	Cols, Rows int      // of the screen, not of the crop
	Cursor     Cursor   // within Lines
	Left, Top  int      // the screen's cell at which the crop begins
	Lines      []string // text and SGR only
}

// Frame returns exactly h lines of exactly w cells, cropped around the cursor. Frame(0, 0) is the whole screen.
func (s *Screen) Frame(w, h int) Frame { return Frame{Cols: s.cols, Rows: s.rows} }

// AppendBinary encodes the frame for a socket.
func (f Frame) AppendBinary(b []byte) ([]byte, error) { return b, nil }

// UnmarshalBinary decodes what AppendBinary made.
func (f *Frame) UnmarshalBinary(b []byte) error { return nil }

// Repaint returns the bytes that bring a real terminal of this size to this screen.
func (s *Screen) Repaint() []byte { return s.raw }

// SetRelay turns the collecting of output for attached viewers on or off.
func (s *Screen) SetRelay(on bool) {}

// TakeRelay returns the output for attached viewers since the last call. Valid until the next Write or Resize.
func (s *Screen) TakeRelay() []byte { return nil }

// Restore undoes every mode that Repaint or the relay can set. Write it before leaving the alternate screen.
const Restore = "\x1b[m"

// Mod is a set of modifier keys.
type Mod uint8

// The modifiers.
const (
	Shift Mod = 1 << iota
	Alt
	Ctrl
	Super
)

// Key is one key press. Code is the unshifted character or a Key constant; Text is what it types, if anything.
type Key struct {
	Code rune
	Mod  Mod
	Text string
}

// Keys that are not printable characters.
const (
	KeyTab       rune = '\t'
	KeyEnter     rune = '\r'
	KeyEscape    rune = 0x1b
	KeyBackspace rune = 0x7f
)

// Keys that have no character. F2 to F12 follow KeyF1.
const (
	KeyUp rune = 0x110000 + iota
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

// Button is a mouse button.
type Button uint8

// The buttons.
const (
	NoButton Button = iota
	LeftButton
	MiddleButton
	RightButton
	WheelUp
	WheelDown
	WheelLeft
	WheelRight
)

// Mouse is a mouse event at a cell counted from 0.
type Mouse struct {
	X, Y            int
	Button          Button
	Mod             Mod
	Release, Motion bool
}

// EncodeKey returns the bytes for a key press.
func (m Modes) EncodeKey(k Key) []byte { return []byte(k.Text) }

// EncodePaste returns the bytes for a paste, control characters removed.
func (m Modes) EncodePaste(text string) []byte { return []byte(text) }

// EncodeMouse returns the bytes for a mouse event; none if the program has not asked for it.
func (m Modes) EncodeMouse(e Mouse) []byte { return nil }

// ParseDetachKey reads a detach-key setting such as `ctrl+\`.
func ParseDetachKey(name string) (Key, error) { return Key{}, nil }

// Detacher finds a key in a person's input.
type Detacher struct{}

// NewDetacher returns a Detacher for the key.
func NewDetacher(k Key) *Detacher { return &Detacher{} }

// Feed takes one read of input and returns the bytes to forward now, and whether the key followed them.
func (d *Detacher) Feed(p []byte) (forward []byte, detach bool) { return p, false }

// Draft tracks whether a person may have unsubmitted text on the line. The zero value is a clean line.
type Draft struct{}

// Feed takes a person's input and the program's state when it arrived, and reports whether it submitted a line.
// Pass Blocked at any dialog, Working during a turn, and anything else at the prompt.
func (d *Draft) Feed(p []byte, state State) (submitted bool) { return false }

// Dirty reports whether there may be text on the line.
func (d *Draft) Dirty() bool { return false }

// Reset declares the line clean.
func (d *Draft) Reset() {}
