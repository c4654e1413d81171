package pane

import (
	"errors"
	"fmt"
	"io"

	"golang.org/x/sys/unix"

	"github.com/wavedeck/wavedeck/panes/screen"
)

// A shuttle reads a pane's output, and sends a terminal's keys while it waits for that. One thread does both, so a
// key's echo wakes no other, and no read of the terminal is left pending to steal a key afterwards.
type shuttle struct {
	conn             *link
	socket, terminal int
	detacher         *screen.Detacher
	keys             []byte

	over bool  // the keys have ended
	why  error // nil for the detach key
}

func newShuttle(conn *link, terminal int, detacher *screen.Detacher) (*shuttle, error) {
	s := &shuttle{conn: conn, terminal: terminal, detacher: detacher, keys: make([]byte, 16<<10)}
	err := conn.raw.Control(func(fd uintptr) { s.socket = int(fd) })
	if max(s.socket, s.terminal) >= unix.FD_SETSIZE {
		err = unix.EMFILE
	}
	return s, err
}

func (s *shuttle) Read(b []byte) (int, error) {
	for !s.over {
		var ready unix.FdSet
		ready.Set(s.socket)
		ready.Set(s.terminal)
		if _, err := unix.Select(max(s.socket, s.terminal)+1, &ready, nil, nil, nil); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return 0, err
		}
		if ready.IsSet(s.terminal) {
			s.sendKeys()
		}
		if ready.IsSet(s.socket) {
			return s.conn.Read(b)
		}
	}
	return 0, io.EOF
}

func (s *shuttle) sendKeys() {
	n, err := unix.Read(s.terminal, s.keys)
	if errors.Is(err, unix.EINTR) || errors.Is(err, unix.EAGAIN) {
		return
	}
	if n <= 0 {
		s.over, s.why = true, fmt.Errorf("reading the terminal: %w", errors.Join(io.EOF, err))
		return
	}
	forward, detach := s.detacher.Feed(s.keys[:n])
	if len(forward) > 0 {
		s.why = s.conn.request(kindInput, forward)
	}
	s.over = detach || s.why != nil
}
