package devserver

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/async"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/socket"
	"github.com/wavedeck/wavedeck/internal/worker"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// maxLog is the size at which the log starts again. The part before is kept beside it, until the next time.
const maxLog = 4 << 20

// keep runs the runner, and keeps the server's record, until either it or ctx ends.
func keep(ctx context.Context, w *ledger.Worker, command string) (err error) {
	if w.LoadErr != nil {
		return w.LoadErr
	}
	self, _ := proc.Identify(os.Getpid()) // it exists
	server := &ledger.DevServer{Keeper: worker.Process(self)}
	if err := w.SaveDevServer(server); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.SaveDevServer(nil)) }()

	port, isDirect := w.Launch.Port, machine.Of(w).SharesPorts()
	if isDirect {
		if err := requireFree(port); err != nil {
			return err
		}
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	runner, err := machine.Of(w).Command(ctx, []string{"/bin/sh", "-c", `exec "$WAVEDECK_BIN" "$@"`, "sh", Verb, command}, false)
	if err != nil {
		return err
	}
	runner.Stderr, runner.WaitDelay = boundedLog{os.Stderr, w.DevLog()}, machine.EndGrace
	in, inErr := runner.StdinPipe()
	out, outErr := runner.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return err
	}
	if err := runner.Start(); err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = in.Close() })

	published := make(chan error, 1)
	go func() {
		var err error
		if session := greet(bufio.NewReader(out), in); session != nil && isDirect {
			err = publish(ctx, w, server, strconv.Itoa(port), func() (io.ReadWriteCloser, error) { return socket.DialLoopback(port) })
		} else if session != nil {
			err = forward(ctx, w, server, session)
		}
		if published <- err; err != nil {
			cancel()
		}
	}()
	err = runner.Wait()
	cancel()
	if _, hasExited := errors.AsType[*exec.ExitError](err); hasExited {
		err = nil // the runner has said why
	}
	return errors.Join(err, <-published)
}

type streams struct {
	io.Reader
	io.WriteCloser
}

// greet waits for the runner's first line, before which a login shell may print others. It returns nil if the runner
// ends first. The log then says why.
func greet(out *bufio.Reader, in io.WriteCloser) *link.Session {
	for {
		line, err := out.ReadString('\n')
		if err != nil {
			return nil
		}
		if strings.TrimSpace(line) == link.Mark {
			session, _ := link.NewSession(streams{out, in}, true) // only its constant settings could be refused
			return session
		}
	}
}

// publish records the server's URL, and later that it answers.
func publish(ctx context.Context, w *ledger.Worker, server *ledger.DevServer, port string, connect func() (io.ReadWriteCloser, error)) error {
	server.URL = "http://localhost:" + port
	if err := w.SaveDevServer(server); err != nil {
		return err
	}
	for pause := pollEvery; ctx.Err() == nil; pause = min(pause+pollEvery, time.Second) {
		if stream, err := connect(); err == nil {
			_ = stream.Close()
			server.Answers = true
			return w.SaveDevServer(server)
		}
		_ = async.Sleep(ctx, pause)
	}
	return nil
}

// connect returns a stream to the server's port.
func connect(session *link.Session) (io.ReadWriteCloser, error) {
	stream, err := session.OpenStream()
	if err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(stream, make([]byte, len(connected))); err != nil {
		return nil, errors.Join(err, stream.Close())
	}
	return stream, nil
}

// forward gives the server a port of this machine, until ctx ends. It is not the worker's own number, which was leased
// on the other machine.
func forward(ctx context.Context, w *ledger.Worker, server *ledger.DevServer, session *link.Session) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				if stream, err := connect(session); err == nil {
					link.Join(conn, stream)
				}
			}()
		}
	}()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return publish(ctx, w, server, port, func() (io.ReadWriteCloser, error) { return connect(session) })
}

// A boundedLog appends to a file. It never fails, since a full disk must not end the server.
type boundedLog struct {
	file *os.File
	path string
}

func (l boundedLog) Write(data []byte) (int, error) {
	if info, err := l.file.Stat(); err == nil && info.Size() > maxLog {
		if old, err := os.ReadFile(l.path); err == nil {
			_ = os.WriteFile(l.path+".old", old, 0o600)
		}
		_ = l.file.Truncate(0)
	}
	_, _ = l.file.Write(data)
	return len(data), nil
}
