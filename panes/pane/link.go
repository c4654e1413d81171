package pane

import (
	"errors"
	"io"
	"net"
	"sync"
	"syscall"
	"time"
)

// link is a connection that reads and writes with readNow and writeNow.
type link struct {
	*net.UnixConn
	raw        syscall.RawConn
	requesting sync.Mutex
}

func newLink(conn *net.UnixConn) *link {
	raw, _ := conn.SyscallConn() // It fails only for a nil connection.
	return &link{UnixConn: conn, raw: raw}
}

func (l *link) Read(b []byte) (n int, err error) {
	closed := l.raw.Read(func(fd uintptr) bool {
		n, err = readNow(int(fd), b)
		return !errors.Is(err, syscall.EAGAIN)
	})
	switch {
	case closed != nil:
		return 0, closed
	case n == 0:
		return 0, io.EOF
	}
	return max(n, 0), err
}

// offer writes what the socket has room for, and returns the rest.
func (l *link) offer(b []byte) (rest []byte) {
	_ = l.raw.Write(func(fd uintptr) bool {
		n, _ := writeNow(int(fd), b)
		b = b[max(n, 0):]
		return true
	})
	return b
}

// request sends one record to a host.
func (l *link) request(kind byte, body []byte) error {
	l.requesting.Lock()
	defer l.requesting.Unlock()
	rest := l.offer(appendRecord(nil, kind, body))
	if len(rest) == 0 {
		return nil
	}
	_ = l.SetWriteDeadline(time.Now().Add(patience))
	defer func() { _ = l.SetWriteDeadline(time.Time{}) }()
	if _, err := l.Write(rest); err != nil {
		_ = l.CloseWrite() // Nothing may follow a torn record.
		return ErrEnded
	}
	return nil
}
