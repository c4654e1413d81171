package socket

import (
	"net"
	"strconv"
)

// DialLoopback connects to a server of this machine, which may listen on either family of addresses.
func DialLoopback(port int) (net.Conn, error) {
	conn, err := net.Dial("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return net.Dial("tcp", net.JoinHostPort("::1", strconv.Itoa(port)))
	}
	return conn, nil
}

// IsServed reports whether a server of this machine has the port.
func IsServed(port int) bool {
	conn, err := DialLoopback(port)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}
