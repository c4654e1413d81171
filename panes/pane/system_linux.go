package pane

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TCGETS, unix.TCSETS

// A batch smaller than batchLimit did not fill the pty, so its delay blocked no writer.
const batchLimit = 12 << 10

// hasUnreadInput reports whether a read of the terminal would return input. Unlike select, it takes any descriptor.
func hasUnreadInput(tty int) bool {
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(tty), Events: unix.POLLIN}}, 0)
	return n > 0
}

// readNow and writeNow are for descriptors that never block, so not for regular
// files. They bypass Go's scheduler, which would wake its monitor thread for the
// call. In an otherwise idle process, that costs more than the work itself.
func readNow(fd int, b []byte) (int, error)  { return transfer(unix.SYS_READ, fd, b) }
func writeNow(fd int, b []byte) (int, error) { return transfer(unix.SYS_WRITE, fd, b) }

func transfer(call uintptr, fd int, b []byte) (int, error) {
	n, _, errno := unix.RawSyscall(call, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)))
	if errno != 0 {
		return -1, errno
	}
	return int(n), nil
}
