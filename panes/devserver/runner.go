package devserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"

	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/socket"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// connected is the first byte of a stream that the runner has joined to the server.
const connected = "+"

// run runs the command until it ends, ctx ends or the keeper goes away. It leaves nothing of the command running.
func run(ctx context.Context, command string) error {
	port, err := strconv.Atoi(os.Getenv("WAVEDECK_PORT"))
	if err != nil {
		return err
	}
	if err := requireFree(port); err != nil {
		return err
	}
	fmt.Printf("\n%s\n", link.Mark)
	session, err := link.NewSession(streams{os.Stdin, os.Stdout}, false)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for {
			stream, err := session.AcceptStream()
			if err != nil {
				return
			}
			go joinToPort(stream, port)
		}
	}()
	return runCommand(ctx, command)
}

// requireFree keeps another server from being taken for the command's.
func requireFree(port int) error {
	if socket.IsServed(port) {
		return fmt.Errorf("port %d is in use, by a server that the worker or you have started; end that first", port)
	}
	return nil
}

func joinToPort(stream io.ReadWriteCloser, port int) {
	defer stream.Close()
	if conn, err := socket.DialLoopback(port); err == nil {
		_, _ = io.WriteString(stream, connected) // if this fails, so does Join
		link.Join(stream, conn)
	}
}

func runCommand(ctx context.Context, command string) error {
	argv, token := proc.Shell(command), "WAVEDECK_DEV="+rand.Text()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), token), os.Stderr, os.Stderr
	if _, err := cmd.StdinPipe(); err != nil { // some watchers exit at the end of their input
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	root, _ := proc.Identify(cmd.Process.Pid) // a child exists until it is waited for
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	return errors.Join(err, proc.Tree{Root: root, Token: token}.End(machine.EndGrace))
}
