package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// bootMark goes above a start time's clock ticks, which count from boot. The
// sum stays under 2^53, so that it survives any JSON reader.
var bootMark = sync.OnceValue(func() int64 {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	mark, _ := strconv.ParseInt(string(id[:min(4, len(id))]), 16, 64)
	return mark << 37
})

func lookup(pid int) (entry, error) {
	stat, err := readProc(pid, "stat")
	if err != nil {
		return entry{}, err
	}
	// The command's name may hold spaces and brackets of its own.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	const state, parent, threads, start = 0, 1, 17, 19
	if len(fields) <= start {
		return entry{}, errors.New("its stat file is cut short")
	}
	ppid, _ := strconv.Atoi(fields[parent])
	ticks, _ := strconv.ParseInt(fields[start], 10, 64)
	// A process whose first thread has left shows as Z while the others run.
	zombie := fields[state] == "X" || fields[state] == "Z" && fields[threads] == "1"
	return entry{Process{pid, bootMark() | ticks}, ppid, zombie}, nil
}

// readProc reads a file about a process. os.ReadFile would make twice the system calls, for each process after each check.
func readProc(pid int, file string) ([]byte, error) {
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/"+file, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer syscall.Close(fd)
	var data []byte
	var chunk [8 << 10]byte
	for {
		n, err := syscall.Read(fd, chunk[:])
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if n <= 0 {
			return data, err
		}
		data = append(data, chunk[:n]...)
	}
}

func pids() (all []int, err error) {
	names, err := os.ReadDir("/proc")
	for _, name := range names {
		if pid, err := strconv.Atoi(name.Name()); err == nil {
			all = append(all, pid)
		}
	}
	return all, err
}

func list() (table []entry, err error) {
	all, err := pids()
	for _, pid := range all {
		if e, err := lookup(pid); err == nil {
			table = append(table, e)
		}
	}
	return table, err
}

func environ(pid int) []string   { return words(pid, "environ") }
func arguments(pid int) []string { return words(pid, "cmdline") }

// words is empty for a process that has ended or is another user's.
func words(pid int, file string) []string {
	data, _ := readProc(pid, file)
	if len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}

// workingDir is empty for a process that has ended or is another user's.
func workingDir(pid int) string {
	dir, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/cwd")
	return dir
}

// openFiles leaves out those that have been deleted.
func openFiles(pid int) (paths []string) {
	dir := "/proc/" + strconv.Itoa(pid) + "/fd/"
	links, _ := os.ReadDir(dir) // the process may have ended, or be another user's
	for _, link := range links {
		if path, err := os.Readlink(dir + link.Name()); err == nil && !strings.HasSuffix(path, " (deleted)") {
			paths = append(paths, path)
		}
	}
	return paths
}

// Writers returns the processes that have one of the files open for writing.
func Writers(paths []string) (writers []Process, err error) {
	isWritten := func(link string) bool {
		target, _ := os.Readlink(link)
		info, err := os.Lstat(link) // its mode says how the file was opened
		return err == nil && info.Mode()&0o200 != 0 && slices.ContainsFunc(paths, func(path string) bool {
			return filepath.Base(path) == filepath.Base(target) && sameFile(path, link)
		})
	}
	table, err := list()
	for _, e := range table {
		if links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", e.PID)); slices.ContainsFunc(links, isWritten) {
			writers = append(writers, e.Process)
		}
	}
	return writers, err
}
