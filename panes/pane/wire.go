package pane

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/socket"
)

// version is the socket's protocol. Each connection opens by naming it, and a host refuses any other.
const version = 2

// A record is a kind, a 32-bit length and a body. The socket and the log both
// carry records.
const (
	// From a client.
	kindHello      = 'H' // the version
	kindPoke       = 'P'
	kindRead       = 'R' // 1 for the history too; answered with a log, then the end
	kindWatch      = 'W' // a tile's size
	kindNext       = 'N' // answered with one picture, once there is a new one
	kindAttach     = 'A' // a terminal's size, again whenever it changes
	kindInput      = 'I'
	kindAttend     = 'T' // a person is at the pane for as long as this connection lasts
	kindBackground = 'B' // the red, green and blue of a viewer's background

	// From the host, and in the log.
	kindRefusal = '!' // why
	kindModes   = 'M' // before a picture, when they have changed
	kindCopy    = 'C' // before a picture, the sequence by which the program has set the clipboard
	kindPicture = 'F'
	kindSize    = 'S'
	kindOutput  = 'O' // bytes for a terminal
	kindEnd     = 'E'
)

const (
	headSize  = 5
	maxRecord = 16 << 20
)

func appendRecord(b []byte, kind byte, body []byte) []byte {
	return append(binary.BigEndian.AppendUint32(append(b, kind), uint32(len(body))), body...)
}

type recordReader struct {
	r    *bufio.Reader
	body []byte
}

func readRecords(r io.Reader) *recordReader { return &recordReader{r: bufio.NewReader(r)} }

// next returns a body that is valid until the next call. A refusal is an error.
func (r *recordReader) next() (kind byte, body []byte, err error) {
	head, err := r.r.Peek(headSize)
	if err != nil {
		return 0, nil, err
	}
	kind, n := head[0], int(binary.BigEndian.Uint32(head[1:]))
	if n > maxRecord {
		return 0, nil, errors.New("a record is over 16 MiB")
	}
	_, _ = r.r.Discard(headSize)
	if n > cap(r.body) {
		r.body = make([]byte, n)
	}
	body = r.body[:n]
	if _, err := io.ReadFull(r.r, body); err != nil {
		return 0, nil, err
	}
	if kind == kindRefusal {
		return 0, nil, refusal(body)
	}
	return kind, body, nil
}

// refusal is the host's own reason for ending a connection.
type refusal string

func (r refusal) Error() string { return string(r) }

// ended turns any loss of the connection into ErrEnded.
func ended(err error) error {
	_, refused := errors.AsType[refusal](err)
	if err == nil || refused {
		return err
	}
	return ErrEnded
}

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

// Read leaves Go's monitor thread asleep, which a plain read would wake for each frame of a tile.
func (c *conn) Read(b []byte) (n int, err error) {
	if waitErr := c.raw.Read(func(fd uintptr) bool {
		n, err = socket.ReadNow(int(fd), b)
		return !errors.Is(err, syscall.EAGAIN)
	}); waitErr != nil {
		return 0, waitErr
	}
	if n == 0 && len(b) > 0 {
		err = io.EOF
	}
	return max(n, 0), err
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
	rest := c.writeWhatFits(appendRecord(nil, kind, body))
	if len(rest) == 0 {
		return nil
	}
	_ = c.SetWriteDeadline(time.Now().Add(hostTimeout))
	defer c.SetWriteDeadline(time.Time{}) //nolint:errcheck // the next request finds a closed connection
	if _, err := c.Write(rest); err != nil {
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
