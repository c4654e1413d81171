// Package socket opens unix sockets whose paths may be too long for a socket address, and passes on keys with little delay.
// It also reaches the servers on this machine's loopback.
package socket

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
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

// Listen serves a socket that only this user can reach, in place of any that was at path.
func Listen(path string) (l *net.UnixListener, err error) {
	_ = os.Remove(path)
	err = shortPath(path, func(addr *net.UnixAddr) error {
		l, err = net.ListenUnix("unix", addr)
		return err
	})
	if err != nil {
		return nil, err
	}
	l.SetUnlinkOnClose(false)
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Dial connects to the socket at path.
func Dial(path string) (conn *net.UnixConn, err error) {
	err = shortPath(path, func(addr *net.UnixAddr) error {
		conn, err = net.DialUnix("unix", nil, addr)
		return err
	})
	return conn, err
}

// Accept gives each connection to take, which must not block, until the listener is closed.
func Accept(listener *net.UnixListener, take func(*net.UnixConn)) {
	for {
		conn, err := listener.AcceptUnix()
		switch {
		case err == nil:
			take(conn)
		case errors.Is(err, net.ErrClosed):
			return
		default:
			time.Sleep(100 * time.Millisecond) // out of descriptors, until a client leaves
		}
	}
}
