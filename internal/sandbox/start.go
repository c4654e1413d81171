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
	cmd := exec.Command("/bin/sh")
	cmd.Dir, cmd.ExtraFiles = "/", inherited
	cmd.Env, _ = CleanEnv(env, p.Env)
	more, err := p.Network.open(ctx, cmd)
	if err != nil {
		closeAll(inherited)
		return nil, nil, errors.Join(err, outside.Close())
	}
	// Signals that are meant for the command reach bwrap too. It would die of them, and cut the command's exit short.
	ignoringSignals := []string{"-c", `trap '' HUP INT QUIT TERM; exec "$@"`, "sandbox"}
	cmd.Args = slices.Concat(cmd.Args, ignoringSignals, prefix, more, []string{"--seccomp", strconv.Itoa(filterFD)}, helper)
	run := &Run{inherited: cmd.ExtraFiles, greeted: make(chan struct{})}
	context.AfterFunc(ctx, func() { closeAll(run.inherited); outside.Close() })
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
	closeAll(r.inherited)
	<-r.greeted
	return r.notes, r.err
}

// errNotStarted means that bwrap ended before it ran anything. Its reason is in the command's output.
var errNotStarted = fmt.Errorf("%w: bwrap could not make it", ErrUnavailable)

func (p Policy) awaitGreeting(ctx context.Context, conn *net.UnixConn) ([]string, error) {
	namespace, err := receiveFiles(conn)
	if err != nil {
		return nil, errNotStarted
	}
	p.Mounts.holdLayers(ctx, namespace)
	files, err := receiveFiles(conn)
	if err != nil {
		return nil, errNotStarted
	}
	if len(files) > 0 {
		if err := p.Network.serveSockets(ctx, files); err != nil {
			return nil, err
		}
	}
	_, _ = conn.Write([]byte{0}) // the network is ready
	var g greeting
	if err = json.NewDecoder(io.LimitReader(conn, 1<<20)).Decode(&g); err == nil && g.Error != "" {
		err = errors.New(g.Error)
	}
	return g.Notes, err
}

// serveSockets takes over what sendSockets has sent.
func (n *Network) serveSockets(ctx context.Context, files []*os.File) error {
	defer closeAll(files[1:])
	var listeners []net.Listener
	for _, file := range files[2:] {
		listener, err := net.FileListener(file)
		if err != nil {
			return err
		}
		listeners = append(listeners, listener)
	}
	maker, err := net.FileConn(files[1])
	if err != nil {
		return err
	}
	n.serve(ctx, listeners)
	n.sharePorts(ctx, files[0], maker.(*net.UnixConn))
	return nil
}

// Enter is the helper's work. It calls prepare for the real command and for notes to the process outside, and then
// replaces this process with that command. It returns only if that fails.
func Enter(prepare func() (cmd *exec.Cmd, notes []string, err error)) error {
	if os.Getenv(makerVariable) != "" {
		makeSockets()
		os.Exit(0)
	}
	// The command would inherit an ignored signal. A caught signal gets its default action back.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	go func() { os.Exit(128 + int((<-signals).(syscall.Signal))) }()
	syscall.CloseOnExec(greetingFD)

	err := errors.Join(closeAbstractSockets(), sendNamespace(), sendSockets())
	var cmd *exec.Cmd
	var g greeting
	if err == nil {
		cmd, g.Notes, err = prepare()
	}
	if err != nil {
		g.Error = err.Error()
	}
	channel := os.NewFile(greetingFD, "greeting")
	_, _ = channel.Read(make([]byte, 1)) // the process outside has the network ready
	if err := errors.Join(err, json.NewEncoder(channel).Encode(g), channel.Close()); err != nil {
		return err
	}
	if err := errors.Join(cmd.Err, os.Chdir(cmd.Dir)); err != nil {
		return err
	}
	for _, entry := range cmd.Environ() {
		if path, isPath := strings.CutPrefix(entry, "PATH="); isPath {
			cmd.Env = append(cmd.Environ(), pathVariable+"="+path)
		}
	}
	return fmt.Errorf("%s: %w", cmd.Path, syscall.Exec(cmd.Path, cmd.Args, cmd.Environ()))
}

// sendNamespace sends the first byte, and with it the sandbox's mount namespace.
func sendNamespace() error {
	namespace, err := os.Open("/proc/self/ns/mnt")
	if err != nil {
		return sendFiles(greetingFD)
	}
	defer namespace.Close()
	return sendFiles(greetingFD, namespace)
}

// sendSockets sends the byte that comes before the greeting. If the sandbox has its own network, the table of its sockets
// goes with that, then the way to the socket maker, and then the listeners.
func sendSockets() error {
	addresses := strings.Fields(os.Getenv(listenVariable))
	if len(addresses) == 0 {
		return sendFiles(greetingFD)
	}
	table, err := openSocketTable()
	if err != nil { // this kernel cannot list its sockets, so no port is shared
		table, _ = os.Open(os.DevNull)
	}
	defer table.Close()
	maker, err := startSocketMaker()
	if err != nil {
		return errors.Join(err, sendFiles(greetingFD))
	}
	defer maker.Close()
	sockets := []syscall.Conn{table, maker}
	for _, address := range addresses {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return errors.Join(err, sendFiles(greetingFD))
		}
		defer listener.Close()
		sockets = append(sockets, listener.(*net.TCPListener))
	}
	return errors.Join(os.Unsetenv(listenVariable), sendFiles(greetingFD, sockets...))
}
