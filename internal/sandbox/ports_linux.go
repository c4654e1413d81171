package sandbox

import (
	"encoding/binary"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func socketPair() (a, b *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(pair[0]), "socket"), os.NewFile(uintptr(pair[1]), "socket"), nil
}

// openSocketTable returns a way to list the sockets of this process's network, which works in any other process too.
// Reading /proc/net/tcp would walk every connection of the machine.
func openSocketTable() (*os.File, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "socket table"), nil
}

// listeningPorts lists the TCP ports that are listened on. See sock_diag(7).
func listeningPorts(table *os.File) (ports []int) {
	const listenState = 10
	fd, buffer := int(table.Fd()), make([]byte, 32<<10)
	for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
		request := struct {
			Header           unix.NlMsghdr
			Family, Protocol uint8
			_                uint16
			States           uint32
			_                [48]byte
		}{Family: family, Protocol: unix.IPPROTO_TCP, States: 1 << listenState}
		request.Header = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP}
		if binary.Write(table, binary.NativeEndian, request) != nil {
			return ports
		}
		// The kernel has the next part ready when a read returns, so none has to wait.
		for {
			n, _, err := unix.Recvfrom(fd, buffer, unix.MSG_DONTWAIT)
			if err != nil || n == 0 {
				break
			}
			messages, _ := syscall.ParseNetlinkMessage(buffer[:n])
			for _, m := range messages {
				if m.Header.Type == unix.SOCK_DIAG_BY_FAMILY && len(m.Data) >= 6 {
					ports = append(ports, int(binary.BigEndian.Uint16(m.Data[4:])))
				}
			}
		}
	}
	return ports
}
