package pane

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TCGETS, unix.TCSETS

// trickle is less than a pty holds, so a nap that gathers less held up no writer.
const trickle = 12 << 10

// readNow and writeNow are for files and descriptors that do not block. They go round
// Go's scheduler, which would wake its monitor thread for the call: in an
// otherwise idle process, that costs more than all the work.
func readNow(fd int, b []byte) (int, error)  { return transfer(unix.SYS_READ, fd, b) }
func writeNow(fd int, b []byte) (int, error) { return transfer(unix.SYS_WRITE, fd, b) }

func transfer(call uintptr, fd int, b []byte) (int, error) {
	n, _, errno := unix.RawSyscall(call, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)))
	if errno != 0 {
		return -1, errno
	}
	return int(n), nil
}
