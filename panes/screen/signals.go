package screen

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"unicode"
)

// State is a state of the Program Status Protocol (OSC 7501).
type State string

// The states that a program can report. The zero State means none.
const (
	Idle    State = "idle"
	Working State = "working"
	Blocked State = "blocked"
	Done    State = "done"
	Error   State = "error"
)

// Status is what the program last said about itself. A record with an id is
// not the program's own state: it counts only while it is blocked, and then
// it hides the program's own.
type Status struct {
	Seen  bool // any status was ever reported
	State State
	Kind  string // "permission" or "question", when blocked
	Msg   string // decoded, with no control characters
}

// Signals is all that a program has said other than by drawing. It is
// comparable, and the counters only grow.
type Signals struct {
	Title   string // with no control characters
	Status  Status
	Turns   int // times that the program went to working from a state other than blocked
	Bells   int
	Syncing bool // a synchronized update is open, so the screen may be half drawn
	Modes   Modes
}

// Signals returns the current signals. It does not allocate.
func (s *Screen) Signals() Signals { return s.sig }

// maxBlockers bounds the blocked records with an id; the oldest is dropped.
const maxBlockers = 64

type blocker struct {
	id     string
	status Status
}

// reportStatus applies the body of an OSC 7501 record.
func (s *Screen) reportStatus(body []byte) {
	var id string
	var st Status
	for field := range bytes.SplitSeq(body, []byte(":")) {
		key, value, _ := bytes.Cut(field, []byte("="))
		switch string(key) {
		case "state":
			st.State = State(value)
		case "kind":
			st.Kind = printable(value)
		case "id":
			id = string(value)
		case "msg":
			msg, _ := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(value, "="))
			st.Msg = printable(msg)
		}
	}
	switch st.State {
	case Idle, Working, Blocked, Done, Error:
		// A state that is known.
	case "clear":
		st = Status{}
	default:
		return
	}

	if id == "" {
		if st.State == Working && s.own.State != Working && s.own.State != Blocked {
			s.sig.Turns++
		}
		if st.State == "" {
			s.blockers = nil
		}
		s.own = st
	} else {
		s.blockers = slices.DeleteFunc(s.blockers, func(b blocker) bool {
			// Ids are paths, and clearing one clears those beneath it.
			return b.id == id || (st.State == "" && strings.HasPrefix(b.id, id+"/"))
		})
		if st.State == Blocked {
			s.blockers = append(s.blockers[max(0, len(s.blockers)-maxBlockers+1):], blocker{id, st})
		}
	}

	now := s.own
	if n := len(s.blockers); n > 0 && now.State != Blocked {
		now = s.blockers[n-1].status
	}
	now.Seen = true
	s.sig.Status = now
}

// printable makes one line of valid text from a program's bytes.
func printable(b []byte) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, string(b))
}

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
