package pane

import (
	"io"
	"net"

	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/socket"
)

// Relay joins a client to the stream of a pane on another machine, until either ends. A terminal that the client lends stays
// with this process.
func Relay(client *net.UnixConn, pane io.ReadWriteCloser) {
	defer pane.Close()
	defer client.Close()
	c := newConn(client)
	requests := readRecords(c)
	kind, body, err := requests.next()
	if err != nil {
		return
	}
	opening := appendRecord(nil, kind, body) // the hello
	if kind, body, err = requests.next(); err != nil {
		return
	}
	if kind != kindLend {
		_, _ = pane.Write(appendRecord(opening, kind, body)) // a failure ends the Join
		link.Join(struct {
			io.Reader
			io.WriteCloser
		}{requests.r, socket.Direct(client)}, pane)
		return
	}
	terminal, err := borrowTerminal(c, body)
	if err != nil {
		return
	}
	defer terminal.Close()
	go func() {
		defer pane.Close()
		_, _ = pane.Write(opening)
		_, _ = io.Copy(pane, terminal)
	}()
	_ = terminal.show(pane) // the lender is told by the end of its connection
}
