package link

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

// ErrUnreachable means that a machine does not answer. A call that fails so may or may not have been carried out.
var ErrUnreachable = apperr.New(apperr.Retry, "is unreachable")

// A Method is a call with the types of its request and its reply.
type Method[Request, Reply any] string

// Nothing is the request or the reply of a method that needs none.
type Nothing struct{}

// A Target says where a call goes.
type Target struct {
	Machine string
	Worker  string // the name of its folder, if the call is about one
	Open    func(context.Context) (net.Conn, error)
}

// A header is what the link process needs of a request to pass it on.
type header struct {
	Method string          `json:"method"`
	Worker string          `json:"worker,omitempty"`
	Body   json.RawMessage `json:"body"`
}

// A Failure is an error as it crosses a link.
type Failure struct {
	Message     string      `json:"message"`
	Kind        apperr.Kind `json:"kind"`
	Hint        string      `json:"hint,omitempty"`
	Unreachable bool        `json:"unreachable,omitempty"`
}

// FailureOf returns nil for nil.
func FailureOf(err error) *Failure {
	if err == nil {
		return nil
	}
	return &Failure{err.Error(), apperr.KindOf(err), strings.Join(apperr.Hints(err), "; "), errors.Is(err, ErrUnreachable)}
}

// Err returns the error again, with its text escaped. It returns nil for nil.
func (f *Failure) Err() error {
	if f == nil {
		return nil
	}
	kind := min(max(f.Kind, apperr.Usage), apperr.Rejected)
	return &apperr.Error{Kind: kind, Err: failureError{*f}, Hint: text.Escape(f.Hint)}
}

type failureError struct{ Failure }

func (e failureError) Error() string        { return text.EscapeLines(e.Message) }
func (e failureError) Is(target error) bool { return e.Unreachable && target == ErrUnreachable }

// Unreachable returns ErrUnreachable with the machine's name and the cause.
func Unreachable(machine, cause string) error {
	return apperr.Errorf("machine %q %w: %s", machine, ErrUnreachable, cause).
		WithHint(`its workers go on; try again when "wavedeck doctor" reaches it`)
}

// Call makes the call, and waits for its reply.
func (m Method[Request, Reply]) Call(ctx context.Context, to Target, request Request) (Reply, error) {
	return m.Transfer(ctx, to, request, nil, io.Discard)
}

// Start sends only the request. What the stream carries after that is up to the method.
func (m Method[Request, Reply]) Start(ctx context.Context, to Target, request Request) (net.Conn, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	stream, err := to.Open(ctx)
	if err != nil {
		return nil, err
	}
	// A failure to write shows when the answer is read, and the answer may say why.
	_ = writeJSON(stream, kindRequest, header{string(m), to.Worker, body})
	return stream, nil
}

// Transfer is Call with data. It sends all of send, unless that is nil, and writes the answer's data to receive.
func (m Method[Request, Reply]) Transfer(
	ctx context.Context, to Target, request Request, send io.Reader, receive io.Writer,
) (reply Reply, err error) {
	stream, err := m.Start(ctx, to, request)
	if err != nil {
		return reply, err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, func() { _ = stream.SetDeadline(time.Now()) })()
	if send != nil {
		_, err = io.Copy(dataWriter{stream}, send)
	}
	if err == nil {
		_ = writeFrame(stream, kindEnd, nil)
	} else if _, isStreams := errors.AsType[*net.OpError](err); !isStreams {
		return reply, err
	}
	for {
		kind, body, err := readFrame(stream)
		switch {
		case ctx.Err() != nil:
			return reply, ctx.Err()
		case err != nil:
			return reply, Unreachable(to.Machine, "the link was lost")
		case kind == kindReply:
			return reply, json.Unmarshal(body, &reply)
		case kind == kindFailure:
			var failure Failure
			if err := json.Unmarshal(body, &failure); err != nil {
				return reply, err
			}
			return reply, failure.Err()
		}
		if _, err := receive.Write(body); err != nil {
			return reply, err
		}
	}
}
