package pane

import (
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/panes/screen"
)

// hostTimeout is how long a host that is stopped or stuck can hold up a client.
const hostTimeout = 2 * time.Second

// Poke wakes the pane's owner, without waiting for it. It returns ErrEnded if
// nothing listens.
func (a Address) Poke() error { return a.tell(kindPoke, nil) }

// tell sends one request that has no answer.
func (a Address) tell(kind byte, body []byte) error {
	conn, err := dial(a.Socket, kind, body)
	if err != nil {
		return err
	}
	return conn.Close()
}

// Screen returns a copy of the pane's screen, with its history if asked: from
// its owner, or else from the log, which needs no write access. A pane that was
// never opened gives fs.ErrNotExist.
func (a Address) Screen(history bool) (*screen.Screen, error) {
	body := []byte{0}
	if history {
		body[0] = 1
	}
	if conn, err := dial(a.Socket, kindRead, body); err == nil {
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(hostTimeout))
		if s, err := replay(readRecords(conn)); err == nil {
			return s, nil
		}
	}
	return a.saved()
}

// Text is Screen as plain text, with no blank lines or newline at the end.
func (a Address) Text(history bool) (string, error) {
	s, err := a.Screen(history)
	if err != nil {
		return "", err
	}
	from := s.HistoryLen()
	if history {
		from = 0
	}
	return strings.Join(s.Lines(from, usedLines(s)), "\n"), nil
}

// Picture is what a tile shows, and how to encode the keys typed into it.
type Picture struct {
	screen.Frame
	Modes screen.Modes
	// Clipboard is the OSC 52 sequence of the last copy that the program made since the previous picture, or "".
	Clipboard string
}

// Tile is a live view of a pane. One goroutine calls Next; any may call the
// other methods.
type Tile struct {
	conn    *conn
	records *recordReader
	modes   screen.Modes
}

// Watch opens a view of the given size. The pane takes that size, unless it is
// under the minimum, another tile is larger or a terminal is attached.
func (a Address) Watch(cols, rows int) (*Tile, error) {
	conn, err := dial(a.Socket, kindWatch, size{cols, rows}.encode())
	if err != nil {
		return nil, err
	}
	return &Tile{conn: conn, records: readRecords(conn)}, nil
}

// Next returns the picture: at once the first time, and afterwards as soon as
// the pane has changed. Between calls the pane does no work for this tile.
func (t *Tile) Next() (Picture, error) {
	_ = t.conn.request(kindNext, nil) // The read fails too, and may say why.
	var copied string
	for {
		kind, body, err := t.records.next()
		if err != nil {
			return Picture{}, ended(err)
		}
		switch kind {
		case kindPicture:
			p := Picture{Modes: t.modes, Clipboard: copied}
			err := p.UnmarshalBinary(body)
			return p, err
		case kindModes:
			err = json.Unmarshal(body, &t.modes)
		case kindCopy:
			copied = string(body)
		}
		if err != nil {
			return Picture{}, err
		}
	}
}

// Input sends a person's keys to the program.
func (t *Tile) Input(b []byte) error { return t.conn.request(kindInput, b) }

// Close ends the view, and a Next that is waiting.
func (t *Tile) Close() error { return t.conn.Close() }

// Attend says that a person is at the pane, until the result is closed or this process ends. It is for a viewer that
// sends keys through a Tile. An attached terminal counts without it.
func (a Address) Attend() (io.Closer, error) {
	c, err := dial(a.Socket, kindAttend, nil)
	if err != nil {
		return nil, err
	}
	return c, nil
}
