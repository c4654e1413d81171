package pane

import (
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
