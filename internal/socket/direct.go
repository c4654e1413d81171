package socket

import (
	"errors"
	"io"
	"syscall"
)

// Read waits for data, and reads it with ReadNow.
func Read(raw syscall.RawConn, into []byte) (n int, err error) {
	closed := raw.Read(func(fd uintptr) bool {
		n, err = ReadNow(int(fd), into)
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

// A Stream is a socket or a pipe that does not block.
type Stream interface {
	io.ReadWriteCloser
	syscall.Conn
}

// Direct returns a stream that uses ReadNow and WriteNow, for the way of a key and its echo.
func Direct(stream Stream) io.ReadWriteCloser {
	raw, _ := stream.SyscallConn() // it fails only for nil
	return direct{stream, raw}
}

type direct struct {
	io.ReadWriteCloser
	raw syscall.RawConn
}

func (d direct) Read(into []byte) (int, error) { return Read(d.raw, into) }

// Write leaves what does not fit at once, and any error, to the stream's own Write.
func (d direct) Write(data []byte) (written int, err error) {
	_ = d.raw.Write(func(fd uintptr) bool {
		written, _ = WriteNow(int(fd), data)
		return true
	})
	if written = max(written, 0); written == len(data) {
		return written, nil
	}
	rest, err := d.ReadWriteCloser.Write(data[written:])
	return written + rest, err
}
