package link

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

const echoCall Method[string, string] = "echo"

// cutAfter ends a stream once it has written so many bytes.
type cutAfter struct {
	net.Conn
	left int
}

func (c *cutAfter) Write(data []byte) (int, error) {
	n, err := c.Conn.Write(data[:min(len(data), c.left)])
	if c.left -= n; n < len(data) {
		return n, errors.Join(io.ErrClosedPipe, c.Close())
	}
	return n, err
}

func answering(limit int, handle func(context.Context, *Incoming, string) (string, error)) Target {
	all := Handlers{}
	echoCall.Handle(all, handle)
	return Target{Machine: "m", Open: func(ctx context.Context) (net.Conn, error) {
		client, server := net.Pipe()
		go func() {
			defer server.Close()
			if call, err := Accept(&cutAfter{server, limit}); err == nil {
				all[call.Method](ctx, call)
			}
		}()
		return client, nil
	}}
}

func TestOnlyAWholeReplyIsASuccess(t *testing.T) {
	echo := func(_ context.Context, call *Incoming, request string) (string, error) {
		data, _ := io.ReadAll(call)
		_, err := call.Write(data)
		return request, err
	}
	const whole = 2*headSize + len(`data"word"`)
	for limit := range whole + 1 {
		var data bytes.Buffer
		reply, err := echoCall.Transfer(t.Context(), answering(limit, echo), "word", strings.NewReader("data"), &data)
		if limit < whole && !errors.Is(err, ErrUnreachable) {
			t.Errorf("cut after %d bytes: got %q, %v", limit, reply, err)
		}
		if limit == whole && (err != nil || reply != "word" || data.String() != "data") {
			t.Errorf("got %q, %q, %v", reply, &data, err)
		}
	}
}

func TestACallThatAnEndingLinkCutsShortCanBeTriedAgain(t *testing.T) {
	ending := func(context.Context, *Incoming, string) (string, error) { return "", context.Canceled }
	if _, err := echoCall.Call(t.Context(), answering(1<<10, ending), "word"); !errors.Is(err, ErrUnreachable) {
		t.Errorf("got %v", err)
	}
}

func TestDataThatIsCutShortIsAnError(t *testing.T) {
	var stream bytes.Buffer
	_, _ = dataWriter{&stream}.Write([]byte("half"))
	if data, err := io.ReadAll(&dataReader{stream: &stream}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestAFailureKeepsItsKindAndItsTextStaysText(t *testing.T) {
	_, err := echoCall.Call(t.Context(), answering(1000, func(context.Context, *Incoming, string) (string, error) {
		return "", apperr.Errorf("full\x1b[2J").WithKind(apperr.Machine).WithHint("free some")
	}), "")
	said := apperr.Text(err)
	if apperr.KindOf(err) != apperr.Machine || errors.Is(err, ErrUnreachable) || strings.Contains(said, "\x1b") || !strings.Contains(said, "hint: free some") {
		t.Errorf("got %q", said)
	}
}
