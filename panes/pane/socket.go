package pane

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"syscall"

	"github.com/wavedeck/wavedeck/internal/socket"
)

func listen(path string) (*net.UnixListener, error) {
	l, err := socket.Listen(path)
	if err != nil {
		return nil, fmt.Errorf("serving the pane: %w", err)
	}
	return l, nil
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
