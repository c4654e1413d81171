// Package link carries calls between a command, the link process of a machine, and wavedeck on that machine.
//
// A call has a stream of its own. The caller sends a request, any data, and an end mark. The other side sends any data,
// and then a reply or a failure. Only a reply means success: the end of a stream proves nothing.
package link

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/xtaci/smux"
)

// A frame is a kind, a 32-bit length and a body.
const (
	kindRequest = 'Q'
	kindData    = 'D'
	kindEnd     = 'E' // of the caller's data
	kindReply   = 'R'
	kindFailure = '!'

	headSize = 5
	maxFrame = 64 << 20
	dataSize = 64 << 10
)

func writeFrame(w io.Writer, kind byte, body []byte) error {
	_, err := w.Write(append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(body))), body...))
	return err
}

func writeJSON[T any](w io.Writer, kind byte, value T) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return writeFrame(w, kind, body)
}

// readFrame reads no byte past the frame, so that the stream can be handed on.
func readFrame(r io.Reader) (kind byte, body []byte, err error) {
	var head [headSize]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return 0, nil, err
	}
	size := binary.BigEndian.Uint32(head[1:])
	if size > maxFrame {
		return 0, nil, fmt.Errorf("a message is over %d MiB", maxFrame>>20)
	}
	body = make([]byte, size)
	_, err = io.ReadFull(r, body)
	return head[0], body, err
}

// dataWriter sends what is written to it as data frames.
type dataWriter struct{ stream io.Writer }

func (w dataWriter) Write(data []byte) (int, error) {
	for chunk := range slices.Chunk(data, dataSize) {
		if err := writeFrame(w.stream, kindData, chunk); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// dataReader reads the caller's data. A stream that ends before the end mark is an error.
type dataReader struct {
	stream io.Reader
	rest   []byte
	ended  bool
}

func (r *dataReader) Read(into []byte) (int, error) {
	for len(r.rest) == 0 {
		if r.ended {
			return 0, io.EOF
		}
		kind, body, err := readFrame(r.stream)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return 0, err
		}
		r.rest, r.ended = body, kind == kindEnd
	}
	n := copy(into, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// Join copies between two streams until either ends, and then closes both.
func Join(a, b io.ReadWriteCloser) {
	ended := make(chan struct{}, 2)
	pass := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		ended <- struct{}{}
	}
	go pass(a, b)
	go pass(b, a)
	<-ended
	_, _ = a.Close(), b.Close()
}

// PingEvery is how often each end of a connection sends something, even with nothing to say.
const PingEvery = 2 * time.Second

// A Session carries many streams over one pipe. A stream that nobody reads holds up no other.
type Session = smux.Session

// NewSession starts a session. The client is the local end, and only it opens streams.
func NewSession(pipe io.ReadWriteCloser, isClient bool) (*Session, error) {
	config := smux.DefaultConfig()
	config.Version, config.KeepAliveInterval = 2, PingEvery
	config.MaxStreamBuffer, config.MaxReceiveBuffer = 512<<10, 256<<20
	if isClient {
		return smux.Client(pipe, config)
	}
	return smux.Server(pipe, config)
}

// Mark begins each line of the handshake. Whatever else comes before the session, such as a greeting from a shell's
// start-up file, is skipped.
const Mark = "wavedeck-link-1:"
