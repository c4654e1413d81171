package pane

import (
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/socket"
)

// conn is a connection that reads and writes with socket.ReadNow and socket.WriteNow.
type conn struct {
	*net.UnixConn
	raw        syscall.RawConn
	requesting sync.Mutex
}

func newConn(unix *net.UnixConn) *conn {
	raw, _ := unix.SyscallConn() // It fails only for a nil connection.
	return &conn{UnixConn: unix, raw: raw}
}

func (c *conn) Read(b []byte) (int, error) { return socket.Read(c.raw, b) }

// writeWhatFits writes what the socket has room for, and returns the rest.
func (c *conn) writeWhatFits(b []byte) (rest []byte) {
	_ = c.raw.Write(func(fd uintptr) bool {
		n, _ := socket.WriteNow(int(fd), b)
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
