package screen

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
