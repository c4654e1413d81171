package proc

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// detachScript forks, ends the first shell, and replaces the second with the program. The system then gives the program
// a new parent. A shell starts faster than a second wavedeck would. The script avoids "&", which would make the program
// and all its children ignore SIGINT.
const detachScript = `(kill -KILL $$; exec "$@"); exit 1`

// carriedPrefix starts the name of a variable whose value is a whole entry that the shell would have dropped.
const carriedPrefix = "WAVEDECK_CARRIED_"

// Detached describes a program that must outlive its caller, and every process tree that the caller is in.
type Detached struct {
	Argv []string
	Dir  string
	Env  []string
	// Stdin and Stderr are /dev/null if they are nil. Its stdout always is.
	Stdin, Stderr *os.File
	// Files become descriptors 3 and up. They stay open all the way, so a lock among them is never free.
	Files []*os.File
}

// Start starts the program in a new session. When it returns, the program is no descendant of the caller, and there is
// nothing to wait for. The program must call RestoreEnv before it reads its environment.
func (d Detached) Start() error {
	// The shell could report a missing program only after Start has returned.
	if _, err := exec.LookPath(d.Argv[0]); err != nil {
		return err
	}
	shell := exec.Command("/bin/sh", append([]string{"-c", detachScript, "sh"}, d.Argv...)...)
	shell.Dir = d.Dir
	shell.Env = carryThroughShell(d.Env)
	shell.ExtraFiles = d.Files
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if d.Stdin != nil {
		shell.Stdin = d.Stdin
	}
	if d.Stderr != nil {
		shell.Stderr = d.Stderr
	}
	err := shell.Run()
	if shell.ProcessState == nil {
		return err
	}
	if status, _ := shell.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGKILL {
		return fmt.Errorf("starting %s: %w", d.Argv[0], err)
	}
	return nil
}

// carryThroughShell renames the variables that a shell drops because of their names, such as exported bash functions.
func carryThroughShell(env []string) []string {
	carried := make([]string, len(env))
	for i, entry := range env {
		carried[i] = entry
		if name, _, _ := strings.Cut(entry, "="); !isShellName(name) {
			carried[i] = fmt.Sprintf("%s%d=%s", carriedPrefix, i, entry)
		}
	}
	return carried
}

func isShellName(name string) bool {
	const letters, digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_", "0123456789"
	return name != "" && strings.Trim(name, letters+digits) == "" && !strings.Contains(digits, name[:1])
}

// RestoreEnv gives a detached program the variables that could not pass through the shell under their own names.
func RestoreEnv() {
	for _, entry := range os.Environ() {
		carrier, original, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(carrier, carriedPrefix) {
			name, value, _ := strings.Cut(original, "=")
			_ = os.Setenv(name, value) // fails only for an empty name
			_ = os.Unsetenv(carrier)
		}
	}
}
