package acp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
)

const (
	longestMessage = 64 << 20
	maxStrayLines  = 1000        // in a row
	exitWait       = time.Second // for an agent to exit once its input is closed, and for its output to end then
)

// A process is the running agent.
type process struct {
	*sdk.Connection
	cmd    *exec.Cmd
	input  io.Closer
	exited chan struct{}

	mu     sync.Mutex
	stderr []byte // its end
}

// start runs the agent. The client fails when it ends.
func start(argv []string, c *client) (*process, error) {
	p := &process{cmd: exec.Command(argv[0], argv[1:]...), exited: make(chan struct{})}
	// With no terminal, neither the agent nor its commands can draw in the pane or take its keys.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	output, outputWriter := io.Pipe()
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = outputWriter, p, exitWait
	input, err := p.cmd.StdinPipe()
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	calls, callsWriter := io.Pipe()
	p.input, p.Connection = input, sdk.NewConnection(c.serve, ignoreErrors{input}, calls)
	p.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		_ = p.cmd.Wait() // ProcessState has the result
		close(p.exited)
		outputWriter.Close()
	}()
	go func() {
		err := c.sortOutput(output, callsWriter)
		if err == nil {
			err = fmt.Errorf("%s ended with %v%s", c.Name, p.cmd.ProcessState, p.lastWords())
		}
		c.do(func() { c.fail(err) })
	}()
	go func() {
		<-p.Done()
		c.do(func() { c.fail(fmt.Errorf("%s sent a request or an answer of over 10 MiB", c.Name)) })
	}()
	return p, nil
}

// ignoreErrors lets a call to an agent that has died wait, so that the death is what is reported.
type ignoreErrors struct{ io.Writer }

func (w ignoreErrors) Write(b []byte) (int, error) {
	_, _ = w.Writer.Write(b)
	return len(b), nil
}

// sortOutput passes the agent's requests and answers to the SDK. It handles notifications itself, one at a time,
// because the SDK hangs up on an agent that is 1,024 ahead, as one that replays a long session soon is.
func (c *client) sortOutput(output io.Reader, calls io.Writer) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, longestMessage)
	for strays := 0; lines.Scan(); {
		line := bytes.TrimSpace(lines.Bytes())
		var message struct {
			JSONRPC, Method string
			ID, Params      json.RawMessage
		}
		if err := json.Unmarshal(line, &message); err != nil || message.JSONRPC == "" {
			// A broken message may be the one that ends the turn.
			if strays++; strays > maxStrayLines || bytes.Contains(line, []byte(`"jsonrpc"`)) {
				return apperr.Errorf("%s printed text that is not ACP: %s", c.Name, text.QuoteShort(string(line))).
					WithHint("check that its command starts it in ACP mode")
			}
			if len(line) > 0 {
				c.do(func() { c.stray(string(line)) })
			}
			continue
		}
		strays = 0
		var notification sdk.SessionNotification
		switch {
		case message.ID != nil || message.Method == sdk.ProtocolMethodCancelRequest:
			_, _ = fmt.Fprintf(calls, "%s\n", line) // the pipe is never closed
		case message.Method == sdk.ClientMethodSessionUpdate && json.Unmarshal(message.Params, &notification) == nil:
			c.do(func() { c.update(notification) })
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%s printed a line of over %d MiB", c.Name, longestMessage>>20)
	}
	return lines.Err()
}

// serve answers the agent's requests. The client offers no files and no terminals.
func (c *client) serve(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	r := &request{answer: make(chan sdk.RequestPermissionOutcome, 1)}
	if err := json.Unmarshal(params, &r.RequestPermissionRequest); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	c.do(func() { c.ask(r) })
	defer context.AfterFunc(ctx, func() { c.do(func() { c.answer(r, nil) }) })() // the agent has withdrawn it
	return sdk.RequestPermissionResponse{Outcome: <-r.answer}, nil
}

// Write takes the agent's standard error.
func (p *process) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stderr = append(p.stderr, b...)
	p.stderr = p.stderr[max(0, len(p.stderr)-400):]
	return len(b), nil
}

// lastWords is the end of the agent's standard error, to follow a sentence.
func (p *process) lastWords() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if words := strings.Fields(string(p.stderr)); len(words) > 0 {
		return "; it last said: " + text.Escape(strings.Join(words, " "))
	}
	return ""
}

// end closes the agent's input, which asks it to exit, and kills it if it stays.
func (p *process) end() {
	p.input.Close()
	select {
	case <-p.exited:
	case <-time.After(exitWait):
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
	}
}
