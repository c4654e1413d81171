package pane

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/socket"
)

// A route gives an address at which a terminal reaches the pane.
type route func(t *testing.T, p *Pane) Address

func eachRoute(t *testing.T, test func(*testing.T, route)) {
	for name, r := range map[string]route{
		"lent to the host":   func(_ *testing.T, p *Pane) Address { return p.addr },
		"lent to a link":     through(Relay),
		"to an earlier host": through(refuseLoans),
	} {
		t.Run(name, func(t *testing.T) { test(t, r) })
	}
}

func through(serve func(client *net.UnixConn, pane io.ReadWriteCloser)) route {
	return func(t *testing.T, p *Pane) Address {
		address := Address{Socket: filepath.Join(t.TempDir(), "socket")}
		listener := must(socket.Listen(address.Socket))
		t.Cleanup(func() { _ = listener.Close() })
		go func() {
			for client, err := listener.AcceptUnix(); err == nil; client, err = listener.AcceptUnix() {
				go serve(client, must(socket.Dial(p.addr.Socket)))
			}
		}()
		return address
	}
}

// refuseLoans gives the pane a request that it does not know in place of a loan, as an earlier release would see it.
func refuseLoans(client *net.UnixConn, pane io.ReadWriteCloser) {
	const kindOfFirstRequest = headSize + 1
	opening := make([]byte, kindOfFirstRequest+1)
	_, _ = io.ReadFull(client, opening)
	_, _ = pane.Write(bytes.Replace(opening, []byte{kindLend}, []byte{'?'}, 1))
	link.Join(client, pane)
}

func TestATerminalThatFallsBehindGetsTheEndOfTheOutput(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		const lines = 30000
		p := running(t, fmt.Sprint("echo; echo ready; read _; seq ", lines, "; cat"))
		term := newTerminal(t, 80, 24)
		term.attach(t.Context(), r(t, p))
		term.see("ready")
		must(term.master.WriteString("\r"))
		awaitText(t, p, fmt.Sprint(lines))
		term.see(fmt.Sprint(lines-1, "\n", lines))
		if !strings.Contains(term.screen.Text(), fmt.Sprint(lines-10, "\n", lines-9, "\n")) {
			t.Errorf("the screen is:\n%s", term.screen.Text())
		}
	})
}
