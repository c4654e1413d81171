package proc

import (
	"encoding/binary"
	"strings"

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
