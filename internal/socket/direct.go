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
func (d direct) Write(data []byte) (int, error) {
	rest := WriteWhatFits(d.raw, data)
	if len(rest) == 0 {
		return len(data), nil
	}
	n, err := d.ReadWriteCloser.Write(rest)
	return len(data) - len(rest) + n, err
}

// WriteWhatFits writes with WriteNow what there is room for, and returns the rest.
func WriteWhatFits(raw syscall.RawConn, data []byte) (rest []byte) {
	_ = raw.Write(func(fd uintptr) bool {
		n, _ := WriteNow(int(fd), data)
		data = data[max(n, 0):]
		return true
	})
	return data
}
