package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/socket"
)

// Each command has a sandbox, and so a loopback, of its own. This file makes a server on one appear on the others that
// should have it: on those of the same Group, and on the machine's if the port is one of OwnPorts. A sandbox is never
// joined to a port of the machine, where the server may be the user's. Another process of the Group uses a unix socket.
//
// Only a process in a sandbox can make a socket there. So the helper leaves one behind, the socket maker. Sockets are
// only ever passed out: one that was passed in could be connected anew to any host.

// A loopback is that of one sandbox.
type loopback struct {
	*Network
	table   *os.File // lists its listening sockets
	maker   *net.UnixConn
	replies chan *os.File
	asking  sync.Mutex
	isAwake bool // the socket maker has been started

	imported map[int]net.Listener // inside, for a server elsewhere
	exported map[int]net.Listener // outside, for a server inside
	offered  map[int]net.Listener // the same, for the Group's other processes
}

// loopbacks are those of this process. The lock also guards their maps.
var loopbacks struct {
	sync.Mutex
	all []*loopback
}

// sharePorts makes the servers that run now reachable, and then follows them until ctx or the sandbox ends.
func (n *Network) sharePorts(ctx context.Context, table *os.File, maker *net.UnixConn) {
	l := &loopback{
		Network: n, table: table, maker: maker, replies: make(chan *os.File, 1),
		imported: map[int]net.Listener{}, exported: map[int]net.Listener{}, offered: map[int]net.Listener{},
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		l.readReplies()
	}()
	outside, _ := openSocketTable() // without it, no server outside is found
	loopbacks.Lock()
	loopbacks.all = append(loopbacks.all, l)
	l.follow(ctx, outside)
	loopbacks.Unlock()
	go func() {
		for tick := time.Tick(200 * time.Millisecond); ctx.Err() == nil; {
			select {
			case <-tick:
				loopbacks.Lock()
				l.follow(ctx, outside)
				loopbacks.Unlock()
			case <-ctx.Done():
			}
		}
		loopbacks.Lock()
		defer loopbacks.Unlock()
		loopbacks.all = slices.DeleteFunc(loopbacks.all, func(other *loopback) bool { return other == l })
		mirror(ctx, l.imported, nil, nil)
		mirror(ctx, l.exported, nil, nil)
		mirror(ctx, l.offered, nil, nil)
		_, _, _ = table.Close(), outside.Close(), maker.Close()
	}()
}

// servers lists the ports on which the sandbox's own processes listen.
func (l *loopback) servers() []int {
	forwarded := l.forwarded()
	return slices.DeleteFunc(listeningPorts(l.table), func(port int) bool {
		isForwarded := slices.ContainsFunc(forwarded, func(a Address) bool { return a.portNumber() == port })
		return l.imported[port] != nil || isForwarded || loopbackAddress(port) == proxyAddress
	})
}

type dialer func(port int) (net.Conn, error)

func (l *loopback) follow(ctx context.Context, outside *os.File) {
	own, elsewhere := map[int]dialer{}, map[int]dialer{}
	for _, port := range listeningPorts(outside) {
		if slices.Contains(l.OwnPorts, port) && l.exported[port] == nil {
			elsewhere[port] = func(port int) (net.Conn, error) { return net.Dial("unix", l.groupAddress(port)) }
		}
	}
	for _, other := range loopbacks.all {
		if other != l && other.Group == l.Group && l.Group != "" {
			for _, port := range other.servers() {
				elsewhere[port] = other.dial
			}
		}
	}
	for _, port := range l.servers() {
		delete(elsewhere, port)
		if slices.Contains(l.OwnPorts, port) {
			own[port] = l.dial
		}
	}
	// The socket comes first, because other processes take the port as the sign of it.
	mirror(ctx, l.offered, own, func(port int) (net.Listener, error) { return net.Listen("unix", l.groupAddress(port)) })
	mirror(ctx, l.exported, own, func(port int) (net.Listener, error) { return net.Listen("tcp", loopbackAddress(port)) })
	mirror(ctx, l.imported, elsewhere, l.listen)
}

// mirror opens and closes listeners, so that there is one for each of the servers.
func mirror(ctx context.Context, listeners map[int]net.Listener, servers map[int]dialer, listen func(int) (net.Listener, error)) {
	for port, listener := range listeners {
		if servers[port] == nil {
			listener.Close()
			delete(listeners, port)
		}
	}
	for port, dial := range servers {
		if listeners[port] != nil || len(listeners) >= maxListeners {
			continue
		}
		if listener, err := listen(port); err == nil { // if the port is taken, the next round tries again
			listeners[port] = listener
			go forward(ctx, listener, func() (net.Conn, error) { return dial(port) })
		}
	}
}

func loopbackAddress(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// groupAddress names an abstract socket, so a process that is killed leaves none behind.
func (l *loopback) groupAddress(port int) string {
	return fmt.Sprintf("@wavedeck-%x-%d", sha256.Sum256([]byte(l.Group)), port)
}

func (l *loopback) dial(port int) (net.Conn, error) {
	file, err := l.ask("dial", port)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return net.FileConn(file)
}

func (l *loopback) listen(port int) (net.Listener, error) {
	file, err := l.ask("listen", port)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return net.FileListener(file)
}

// ask has the socket maker make a socket. One that does not answer is given up, with all its ports.
func (l *loopback) ask(verb string, port int) (*os.File, error) {
	l.asking.Lock()
	defer l.asking.Unlock()
	request := fmt.Sprintln(verb, port)
	if !l.isAwake {
		request, l.isAwake = "\n"+request, true
	}
	_ = l.maker.SetDeadline(time.Now().Add(20 * time.Second))
	if _, err := io.WriteString(l.maker, request); err != nil {
		return nil, err
	}
	file := <-l.replies
	_ = l.maker.SetDeadline(time.Time{})
	if file == nil {
		return nil, errors.New("the sandbox made no socket")
	}
	return file, nil
}

func (l *loopback) readReplies() {
	defer close(l.replies)
	for {
		files, err := receiveFiles(l.maker)
		if err != nil {
			return
		}
		files = append(files, nil)
		select {
		case l.replies <- files[0]:
			closeAll(files[1:])
		default: // nothing was asked
			closeAll(files)
			return
		}
	}
}

// makerVariable makes the helper the socket maker.
const makerVariable = "WAVEDECK_SANDBOX_SOCKETS"

// startSocketMaker returns its other end. Most sandboxes never need it, so a shell waits in its place for a first line.
// It is no child of the command, and has no terminal.
func startSocketMaker() (*os.File, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd := exec.Command("/bin/sh", append([]string{"-c", `(read -r _ <&3 && exec "$@") &`, "sockets"}, os.Args...)...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", append(os.Environ(), makerVariable+"=1"), []*os.File{theirs}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return ours, cmd.Run()
}

// makeSockets is the socket maker's work.
func makeSockets() {
	const channel = 3
	for requests := bufio.NewReader(os.NewFile(channel, "requests")); ; {
		var verb string
		var port int
		if _, err := fmt.Fscanln(requests, &verb, &port); err != nil {
			return
		}
		var made io.Closer
		var err error
		if verb == "dial" {
			made, err = socket.DialLoopback(port)
		} else {
			made, err = net.Listen("tcp", loopbackAddress(port))
		}
		if err != nil {
			_ = sendFiles(channel)
			continue
		}
		_, _ = sendFiles(channel, made.(syscall.Conn)), made.Close()
	}
}

// sendFiles sends one byte, and with it the files.
func sendFiles(channel int, files ...syscall.Conn) error {
	var descriptors []int
	for _, file := range files {
		raw, err := file.SyscallConn()
		if err != nil {
			return err
		}
		_ = raw.Control(func(fd uintptr) { descriptors = append(descriptors, int(fd)) })
	}
	var rights []byte
	if len(descriptors) > 0 {
		rights = syscall.UnixRights(descriptors...)
	}
	return syscall.Sendmsg(channel, []byte{0}, rights, nil, 0)
}

func receiveFiles(conn *net.UnixConn) (files []*os.File, err error) {
	rights := make([]byte, syscall.CmsgSpace(4*maxListeners))
	n, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil || n == 0 {
		return nil, cmp.Or(err, io.EOF)
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:size])
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	for _, fd := range descriptors {
		files = append(files, os.NewFile(uintptr(fd), "socket"))
	}
	return files, err
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
