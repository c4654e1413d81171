// Package proc starts, finds and ends the processes of workers and checks, and builds their environment.
//
// It knows a process by its pid and its start time together, so it never signals another process that was given the
// same pid.
package proc

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// Process identifies one process, even after its pid is reused. The zero value is never alive.
type Process struct {
	PID int `json:"pid"`
	// Start is opaque: it differs between two processes that had the same pid,
	// across a reboot too.
	Start int64 `json:"start"`
}

// entry is a row of the system's process table.
type entry struct {
	Process
	parent int
	zombie bool
}

// Identify names the process that has this pid now. It works on a child that
// has exited and is not yet waited for.
func Identify(pid int) (Process, error) {
	e, err := lookup(pid)
	if err != nil {
		return Process{}, fmt.Errorf("no process %d: %w", pid, err)
	}
	return e.Process, nil
}

// Alive reports whether p still runs. A zombie does not.
func (p Process) Alive() bool {
	if p.PID <= 0 {
		return false
	}
	e, err := lookup(p.PID)
	return err == nil && e.Process == p && !e.zombie
}

func (p Process) signal(signals ...syscall.Signal) {
	// On Linux the handle pins the pid, so it is taken before the check.
	handle, err := os.FindProcess(p.PID)
	if err != nil {
		return
	}
	defer func() { _ = handle.Release() }()
	if !p.Alive() {
		return
	}
	for _, s := range signals {
		_ = handle.Signal(s) // End notices whatever survives.
	}
}

// Shell returns the arguments that run a check or a setup command. A command of several lines ends at the first that
// fails.
func Shell(command string) []string {
	if strings.Contains(strings.TrimSpace(command), "\n") {
		return []string{"/bin/sh", "-ec", command}
	}
	return []string{"/bin/sh", "-c", command}
}
