package pane

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/socket"
)

// conn is either end of a connection to a pane's socket.
type conn struct {
	*net.UnixConn
	raw        syscall.RawConn
	requesting sync.Mutex
}

func newConn(unix *net.UnixConn) *conn {
	raw, _ := unix.SyscallConn() // It fails only for a nil connection.
	return &conn{UnixConn: unix, raw: raw}
}

// writeWhatFits never waits. It returns what must be written next.
func (c *conn) writeWhatFits(data []byte) (rest []byte) {
	_ = c.raw.Write(func(fd uintptr) bool {
		n, _ := socket.WriteNow(int(fd), data)
		data = data[max(n, 0):]
		return true
	})
	return data
}

// request sends one record to a host.
func (c *conn) request(kind byte, body []byte) error {
	c.requesting.Lock()
	defer c.requesting.Unlock()
	_ = c.SetWriteDeadline(time.Now().Add(hostTimeout))
	if _, err := c.Write(appendRecord(nil, kind, body)); err != nil {
		_ = c.CloseWrite() // Nothing may follow a torn record.
		return ErrEnded
	}
	return nil
}

// dial connects and sends a first request.
func dial(path string, kind byte, body []byte) (*conn, error) {
	dialled, err := socket.Dial(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, ErrEnded
	} else if err != nil {
		return nil, fmt.Errorf("reaching the pane: %w", err)
	}
	hello := appendRecord(nil, kindHello, []byte{version})
	if _, err := dialled.Write(appendRecord(hello, kind, body)); err != nil {
		_ = dialled.Close()
		return nil, ErrEnded
	}
	return newConn(dialled), nil
}
