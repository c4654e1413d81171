package pane

import "golang.org/x/sys/unix"

const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA

// A batch smaller than batchLimit did not fill the pty, so its delay blocked no writer.
const batchLimit = 512

// hasUnreadInput reports whether a read of the terminal would return input. Unlike select, it takes any descriptor.
func hasUnreadInput(tty int) bool {
	const fionread = 0x4004667f // FIONREAD in sys/filio.h
	n, err := unix.IoctlGetInt(tty, fionread)
	return err == nil && n > 0
}
