package pane

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// willingTimeout is how long attach waits to hear that its terminal is wanted. A host that is slower may be stuck, and could
// then not see the detach key.
const willingTimeout = time.Second

// lending is the attachment whose terminal the pane's own process reads and writes. See lentTerminal.
type lending struct {
	*conn
	records  *recordReader
	terminal int
	size     size
}

// offerTerminal returns nil where the terminal cannot be lent: on macOS, after su, and to a host of an earlier release.
func (a Address) offerTerminal(t Terminal, hint string) *lending {
	in, inErr := t.In.Stat()
	out, outErr := t.Out.Stat()
	if inErr != nil || outErr != nil || !os.SameFile(in, out) {
		return nil
	}
	// It is opened anew, because a copy of the descriptor would make the shell's own one non-blocking too.
	terminal, err := unix.Open(fmt.Sprint("/proc/self/fd/", t.In.Fd()), unix.O_RDWR|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	request, _ := json.Marshal(loan{t.DetachKey, hint})
	c, err := dial(a.Socket, kindLend, request)
	if err != nil {
		_ = unix.Close(terminal)
		return nil
	}
	l := &lending{c, readRecords(c), terminal, t.size()}
	_ = c.SetReadDeadline(time.Now().Add(willingTimeout))
	if kind, _, err := l.records.next(); err != nil || kind != kindWilling {
		_ = l.Close()
		return nil
	}
	_ = c.SetReadDeadline(time.Time{})
	return l
}

func (l *lending) begin() error {
	if _, _, err := l.WriteMsgUnix([]byte{0}, unix.UnixRights(l.terminal), nil); err != nil {
		return ErrEnded
	}
	return l.request(kindAttach, l.size.encode())
}

// run waits for the terminal to be given back. The only record that says so is for the detach key.
func (l *lending) run() error {
	_, _, err := l.records.next()
	return ended(err)
}

func (l *lending) interrupt() {
	_ = l.CloseWrite()
	_ = l.SetReadDeadline(time.Now().Add(willingTimeout))
}

func (l *lending) Close() error {
	_ = unix.Close(l.terminal)
	return l.conn.Close()
}
