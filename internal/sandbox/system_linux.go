package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// openChannels returns this process's end of the greeting's socket, and the files for greetingFD and filterFD.
func openChannels() (*net.UnixConn, []*os.File, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, nil, err
	}
	defer ours.Close()
	filter, toFilter, err := os.Pipe()
	if err == nil {
		err = errors.Join(binary.Write(toFilter, binary.NativeEndian, noTypingFilter), toFilter.Close())
	}
	var conn net.Conn
	if err == nil {
		conn, err = net.FileConn(ours)
	}
	if err != nil {
		theirs.Close()
		filter.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), []*os.File{theirs, filter}, nil
}

// noTypingFilter is a seccomp program. It refuses the two ioctls with which a process types into its own terminal, and
// so into the shell that reads it next. It knows ioctl by its numbers on x86-64, x32, 32-bit x86 and Arm, and Arm64.
var noTypingFilter = []unix.SockFilter{
	{Code: loadWord, K: 24}, // the low half of the second argument
	{Code: jumpIfEqual, K: unix.TIOCSTI, Jt: 1},
	{Code: jumpIfEqual, K: unix.TIOCLINUX, Jf: 6},
	{Code: loadWord, K: 0}, // the call's number
	{Code: jumpIfEqual, K: 16, Jt: 3},
	{Code: jumpIfEqual, K: 0x40000000 + 514, Jt: 2},
	{Code: jumpIfEqual, K: 54, Jt: 1},
	{Code: jumpIfEqual, K: 29, Jf: 1},
	{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
	{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
}

const (
	loadWord    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
	jumpIfEqual = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
)

// ClosesAbstractSockets reports whether a sandbox that shares the machine's network is kept from its abstract sockets,
// which have no path to hide. That takes Landlock as of Linux 6.12.
func ClosesAbstractSockets() bool {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return errno == 0 && version >= 6
}

// closeAbstractSockets applies to the calling thread, and to the program that it goes on to run.
func closeAbstractSockets() error {
	runtime.LockOSThread()
	if !ClosesAbstractSockets() {
		return nil
	}
	rules := unix.LandlockRulesetAttr{Scoped: unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&rules)), unsafe.Sizeof(rules), 0)
	if errno == 0 {
		defer unix.Close(int(fd))
		_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0)
	}
	if errno != 0 {
		return fmt.Errorf("closing the machine's abstract sockets: %w", errno)
	}
	return nil
}
