package link

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
)

// An Incoming call is one whose request has been read.
type Incoming struct {
	Method, Worker string
	Stream         net.Conn

	body json.RawMessage
	data *dataReader
}

// Accept reads the request from a new stream.
func Accept(stream net.Conn) (*Incoming, error) {
	_, frame, err := readFrame(stream)
	if err != nil {
		return nil, err
	}
	var h header
	err = json.Unmarshal(frame, &h)
	return &Incoming{Method: h.Method, Worker: h.Worker, Stream: stream, body: h.Body, data: &dataReader{stream: stream}}, err
}

// Read reads the caller's data.
func (c *Incoming) Read(into []byte) (int, error) { return c.data.Read(into) }

// Write sends data to the caller.
func (c *Incoming) Write(data []byte) (int, error) { return dataWriter{c.Stream}.Write(data) }

// Fail answers the call with an error. A call that was cut short at this end gets no answer, so its caller sees a lost link.
func (c *Incoming) Fail(err error) {
	if errors.Is(err, context.Canceled) {
		_ = c.Stream.Close()
		return
	}
	_ = writeJSON(c.Stream, kindFailure, FailureOf(err))
}

// PassOn sends the call down another stream, and relays until either stream ends.
func (c *Incoming) PassOn(next net.Conn) {
	_ = writeJSON(next, kindRequest, header{c.Method, c.Worker, c.body}) // the caller sees the stream end
	Join(c.Stream, next)
}

// UntilCallerLeaves returns a context that also ends with the call's stream. The caller's data is discarded.
func (c *Incoming) UntilCallerLeaves(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	c.data = &dataReader{ended: true}
	go func() {
		_, _ = io.Copy(io.Discard, c.Stream)
		cancel()
	}()
	return ctx
}

// Handlers answer calls, by the names of their methods.
type Handlers map[string]func(context.Context, *Incoming)

// Handle adds the method's handler.
func (m Method[Request, Reply]) Handle(all Handlers, handle func(context.Context, *Incoming, Request) (Reply, error)) {
	all[string(m)] = func(ctx context.Context, call *Incoming) {
		var request Request
		if err := json.Unmarshal(call.body, &request); err != nil {
			call.Fail(err)
			return
		}
		crashpoint.Hit("before " + call.Method)
		reply, err := handle(ctx, call, request)
		crashpoint.Hit("after " + call.Method)
		// Closing a socket that has unread data would reset it, and lose the answer.
		_, _ = io.Copy(io.Discard, call)
		if err != nil {
			call.Fail(err)
			return
		}
		_ = writeJSON(call.Stream, kindReply, reply)
	}
}
