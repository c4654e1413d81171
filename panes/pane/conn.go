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

func (c *conn) writeWhatFits(b []byte) []byte { return socket.WriteWhatFits(c.raw, b) }

func (c *conn) refuse(why string) { c.writeLast(appendRecord(nil, kindRefusal, []byte(why))) }

// writeLast sends a record before the connection is closed. It gives up on a client that does not read.
func (c *conn) writeLast(record []byte) {
	_ = c.SetWriteDeadline(time.Now().Add(time.Second))
	_, _ = c.Write(record)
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
