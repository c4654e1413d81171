package pane

import (
	"errors"
	"io"
	"net"
	"sync"
	"syscall"
	"time"
)

// conn is a connection that reads and writes with readNow and writeNow.
type conn struct {
	*net.UnixConn
	raw        syscall.RawConn
	requesting sync.Mutex
}

func newConn(socket *net.UnixConn) *conn {
	raw, _ := socket.SyscallConn() // It fails only for a nil connection.
	return &conn{UnixConn: socket, raw: raw}
}

func (c *conn) Read(b []byte) (n int, err error) {
	closed := c.raw.Read(func(fd uintptr) bool {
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

// writeWhatFits writes what the socket has room for, and returns the rest.
func (c *conn) writeWhatFits(b []byte) (rest []byte) {
	_ = c.raw.Write(func(fd uintptr) bool {
		n, _ := writeNow(int(fd), b)
		b = b[max(n, 0):]
		return true
	})
	return b
}

// request sends one record to a host.
func (c *conn) request(kind byte, body []byte) error {
	c.requesting.Lock()
	defer c.requesting.Unlock()
	rest := c.writeWhatFits(appendRecord(nil, kind, body))
	if len(rest) == 0 {
		return nil
	}
	_ = c.SetWriteDeadline(time.Now().Add(hostTimeout))
	defer func() { _ = c.SetWriteDeadline(time.Time{}) }()
	if _, err := c.Write(rest); err != nil {
		_ = c.CloseWrite() // Nothing may follow a torn record.
		return ErrEnded
	}
	return nil
}
