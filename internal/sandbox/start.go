package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// A sandbox's first program is wavedeck's own, and is called the helper here. It calls Enter, sends a greeting to the
// process outside, and then becomes the real command. With the greeting go the sockets that it has opened in the
// sandbox's network, so the process outside can serve them.
const (
	greetingFD = 3
	filterFD   = 4
	// listenVariable gives the helper the addresses to listen on. The first is the proxy's.
	listenVariable = "WAVEDECK_SANDBOX_LISTEN"
	maxListeners   = 200
)

type greeting struct {
	Notes []string
	Error string
}

// A Run is one sandbox, as the process outside sees it.
type Run struct {
	inherited []*os.File
	greeted   chan struct{} // is closed once notes and err are set
	notes     []string
	err       error
}

// Command returns the command that starts the helper in a sandbox. Its network is served until ctx ends.
func (p Policy) Command(ctx context.Context, dir string, env, helper []string) (*exec.Cmd, *Run, error) {
	prefix, err := p.Prefix(dir)
	if err != nil {
		return nil, nil, err
	}
	outside, inherited, err := openChannels()
	if err != nil {
		return nil, nil, err
	}
	// Signals that are meant for the command reach bwrap too. It would die of them, and cut the command's exit short.
	ignoringSignals := []string{"-c", `trap '' HUP INT QUIT TERM; exec "$@"`, "sandbox"}
	cmd := exec.Command("/bin/sh", slices.Concat(ignoringSignals, prefix, []string{"--seccomp", strconv.Itoa(filterFD)}, helper)...)
	cmd.Dir, cmd.ExtraFiles = "/", inherited
	cmd.Env, _ = CleanEnv(env, p.Env)
	if p.Network != nil {
		addresses := []string{proxyAddress}
		for _, host := range p.Network.forwarded() {
			if host.Name == "localhost" {
				host.Name = "127.0.0.1"
			}
			addresses = append(addresses, host.String())
		}
		cmd.Env = append(append(cmd.Env, p.Network.variables()...), listenVariable+"="+strings.Join(addresses, " "))
	}
	run := &Run{inherited: inherited, greeted: make(chan struct{})}
	context.AfterFunc(ctx, func() { run.closeInherited(); outside.Close() })
	go func() {
		defer close(run.greeted)
		defer outside.Close()
		run.notes, run.err = p.awaitGreeting(ctx, outside)
	}()
	return cmd, run, nil
}

// Started waits until the real command is about to run, and returns the helper's notes. Call it after the command
// has been started.
func (r *Run) Started() (notes []string, err error) {
	r.closeInherited()
	<-r.greeted
	return r.notes, r.err
}

func (r *Run) closeInherited() {
	for _, file := range r.inherited {
		file.Close()
	}
}

// ErrNotStarted means that bwrap ended before it ran anything. Its reason is in the command's output.
var ErrNotStarted = fmt.Errorf("%w: bwrap could not make it", ErrUnavailable)

func (p Policy) awaitGreeting(ctx context.Context, conn *net.UnixConn) ([]string, error) {
	first, rights := make([]byte, 1), make([]byte, syscall.CmsgSpace(4*maxListeners))
	n, rightsSize, _, _, err := conn.ReadMsgUnix(first, rights)
	if err != nil || n == 0 {
		return nil, ErrNotStarted
	}
	listeners, err := listenersIn(rights[:rightsSize])
	for i, listener := range listeners {
		if i == 0 {
			go p.Network.serveProxy(ctx, listener)
		} else {
			go forward(ctx, listener, p.Network.forwarded()[i-1])
		}
	}
	var g greeting
	if err == nil {
		err = json.NewDecoder(io.LimitReader(conn, 1<<20)).Decode(&g)
	}
	if err == nil && g.Error != "" {
		err = errors.New(g.Error)
	}
	return g.Notes, err
}

func listenersIn(rights []byte) (listeners []net.Listener, err error) {
	messages, err := syscall.ParseSocketControlMessage(rights)
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	for _, fd := range descriptors {
		file := os.NewFile(uintptr(fd), "listener")
		listener, listenErr := net.FileListener(file)
		file.Close()
		if listenErr != nil {
			return nil, listenErr
		}
		listeners = append(listeners, listener)
	}
	return listeners, err
}

// Enter is the helper's work. It calls prepare for the real command and for notes to the process outside, and then
// replaces this process with that command. It returns only if that fails.
func Enter(prepare func() (cmd *exec.Cmd, notes []string, err error)) error {
	// The command would inherit an ignored signal. A caught signal gets its default action back.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	go func() { os.Exit(128 + int((<-signals).(syscall.Signal))) }()
	syscall.CloseOnExec(greetingFD)

	err := errors.Join(closeAbstractSockets(), sendListeners())
	var cmd *exec.Cmd
	var g greeting
	if err == nil {
		cmd, g.Notes, err = prepare()
	}
	if err != nil {
		g.Error = err.Error()
	}
	channel := os.NewFile(greetingFD, "greeting")
	if err := errors.Join(err, json.NewEncoder(channel).Encode(g), channel.Close()); err != nil {
		return err
	}
	if err := errors.Join(cmd.Err, os.Chdir(cmd.Dir)); err != nil {
		return err
	}
	return fmt.Errorf("%s: %w", cmd.Path, syscall.Exec(cmd.Path, cmd.Args, cmd.Environ()))
}

// sendListeners sends the byte that comes before the greeting, and with it the listening sockets.
func sendListeners() error {
	var descriptors []int
	for address := range strings.FieldsSeq(os.Getenv(listenVariable)) {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			_ = syscall.Sendmsg(greetingFD, []byte{0}, nil, nil, 0)
			return err
		}
		defer listener.Close()
		socket, _ := listener.(*net.TCPListener).SyscallConn()
		_ = socket.Control(func(fd uintptr) { descriptors = append(descriptors, int(fd)) })
	}
	var rights []byte
	if len(descriptors) > 0 {
		rights = syscall.UnixRights(descriptors...)
	}
	return errors.Join(os.Unsetenv(listenVariable), syscall.Sendmsg(greetingFD, []byte{0}, rights, nil, 0))
}
