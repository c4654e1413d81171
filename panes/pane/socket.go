package pane

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// maxSocketPath is what fits in a sockaddr_un on macOS.
const maxSocketPath = 103

// shortPath calls use with a name for path that fits in a socket address.
func shortPath(path string, use func(*net.UnixAddr) error) error {
	if len(path) <= maxSocketPath {
		return use(&net.UnixAddr{Net: "unix", Name: path})
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	// Not TMPDIR, which may be as long as the path itself.
	private, err := os.MkdirTemp("/tmp", "wavedeck-")
	if err != nil {
		return err
	}
	defer os.Remove(private)
	link := filepath.Join(private, "d")
	if err := os.Symlink(folder, link); err != nil {
		return err
	}
	defer os.Remove(link)
	return use(&net.UnixAddr{Net: "unix", Name: filepath.Join(link, filepath.Base(path))})
}

func listen(path string) (l *net.UnixListener, err error) {
	_ = os.Remove(path)
	err = shortPath(path, func(addr *net.UnixAddr) error {
		l, err = net.ListenUnix("unix", addr)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("serving the pane: %w", err)
	}
	l.SetUnlinkOnClose(false)
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// dial connects and sends a first request.
func dial(path string, kind byte, body []byte) (*conn, error) {
	var socket *net.UnixConn
	err := shortPath(path, func(addr *net.UnixAddr) (err error) {
		socket, err = net.DialUnix("unix", nil, addr)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, ErrEnded
	} else if err != nil {
		return nil, fmt.Errorf("reaching the pane: %w", err)
	}
	hello := appendRecord(nil, kindHello, []byte{version})
	if _, err := socket.Write(appendRecord(hello, kind, body)); err != nil {
		_ = socket.Close()
		return nil, ErrEnded
	}
	return newConn(socket), nil
}
