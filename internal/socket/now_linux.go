package socket

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// ReadNow is for descriptors that never block, so not for regular
// files. It bypasses Go's scheduler, which would wake its monitor thread for the
// call. In an otherwise idle process, that costs more than the work itself.
func ReadNow(fd int, b []byte) (int, error) { return transfer(unix.SYS_READ, fd, b) }

// WriteNow is the same for writing.
func WriteNow(fd int, b []byte) (int, error) { return transfer(unix.SYS_WRITE, fd, b) }

func transfer(call uintptr, fd int, b []byte) (int, error) {
	n, _, errno := unix.RawSyscall(call, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)))
	if errno != 0 {
		return -1, errno
	}
	return int(n), nil
}
