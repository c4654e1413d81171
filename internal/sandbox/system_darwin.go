package sandbox

import (
	"net"
	"os"
)

// There is no sandbox on macOS. findBwrap says so before any of these is called.

func openChannels() (*net.UnixConn, []*os.File, error) { return nil, nil, ErrUnavailable }
func socketPair() (a, b *os.File, err error)           { return nil, nil, ErrUnavailable }
func openSocketTable() (*os.File, error)               { return nil, ErrUnavailable }
func listeningPorts(*os.File) []int                    { return nil }
func closeAbstractSockets() error                      { return ErrUnavailable }

// ClosesAbstractSockets is false, as there is no sandbox.
func ClosesAbstractSockets() bool { return false }
