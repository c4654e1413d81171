package sandbox

import (
	"net"
	"os"
)

// There is no sandbox on macOS. findBwrap says so before any of these is called.

func openChannels() (*net.UnixConn, []*os.File, error) { return nil, nil, ErrUnavailable }

// ClosesAbstractSockets is false, as there is no sandbox.
func ClosesAbstractSockets() bool { return false }

func closeAbstractSockets() error { return ErrUnavailable }
