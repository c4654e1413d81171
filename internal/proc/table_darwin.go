package proc

import (
	"encoding/binary"
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func entryOf(k *unix.KinfoProc) entry {
	const zombie = 5 // SZOMB in sys/proc.h
	start := k.Proc.P_starttime.Nano() / 1000
	return entry{Process{int(k.Proc.P_pid), start}, int(k.Eproc.Ppid), k.Proc.P_stat == zombie}
}

func lookup(pid int) (entry, error) {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return entry{}, err
	}
	return entryOf(k), nil
}

func list() ([]entry, error) {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make([]entry, len(all))
	for i := range all {
		table[i] = entryOf(&all[i])
	}
	return table, err
}

func pids() (all []int, err error) {
	table, err := list()
	for _, e := range table {
		all = append(all, e.PID)
	}
	return all, err
}

func environ(pid int) []string {
	_, env := launch(pid)
	return env
}

func arguments(pid int) []string {
	argv, _ := launch(pid)
	return argv
}

// launch reads kern.procargs2: argc, the program's path, padding, the
// arguments, the environment. It is empty for another user's process.
func launch(pid int) (argv, env []string) {
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(data) < 4 {
		return nil, nil
	}
	_, rest, _ := strings.Cut(string(data[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	argc := min(int(binary.NativeEndian.Uint32(data)), len(words))
	return words[:argc], words[argc:]
}

// workingDir is empty for a process that has ended or is another user's. It makes the system call behind
// proc_pidinfo, because the library function needs cgo.
func workingDir(pid int) string {
	const callPIDInfo, flavorVnodePathInfo = 2, 9
	var info struct { // struct proc_vnodepathinfo in sys/proc_info.h
		current, root struct {
			vnode [152]byte
			path  [1024]byte
		}
	}
	_, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, callPIDInfo, uintptr(pid), flavorVnodePathInfo, 0,
		uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info))
	if errno != 0 {
		return ""
	}
	return unix.ByteSliceToString(info.current.path[:])
}

// openFiles is empty, because it would take a run of lsof for each process.
func openFiles(int) []string { return nil }

// Writers returns the processes that have one of the files open for writing.
func Writers(paths []string) (writers []Process, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	// A line is "p" and a pid, or "a" and the access mode of one of that process's files.
	out, err := exec.Command("/usr/sbin/lsof", append([]string{"-w", "-F", "pa", "--"}, paths...)...).Output()
	if _, foundTooFew := errors.AsType[*exec.ExitError](err); err != nil && !foundTooFew {
		return nil, err
	}
	pid := 0
	for line := range strings.FieldsSeq(string(out)) {
		if digits, ok := strings.CutPrefix(line, "p"); ok {
			pid, _ = strconv.Atoi(digits)
		} else if writer, err := Identify(pid); err == nil && (line == "aw" || line == "au") {
			writers = append(writers, writer)
		}
	}
	return writers, nil
}
