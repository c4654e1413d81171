package verify

import (
	"errors"
	"io"
	"os/exec"
	"syscall"
	"testing"
)

// The kernel closes the lifeline when the process that runs a check dies, however it dies.
func TestACheckEndsWithTheProcessThatRunsIt(t *testing.T) {
	t.Parallel()
	check := exec.CommandContext(t.Context(), "sleep", "600")
	check.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	s := &runner{}
	if err := errors.Join(s.startWatchdog(), check.Start()); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = s.watchdog.Process.Kill(), s.watchdog.Wait() }()
	s.setGroups([]int{check.Process.Pid})
	s.lifeline.(io.Closer).Close()
	if err := check.Wait(); err == nil || err.Error() != "signal: terminated" {
		t.Errorf("the check ended with %v", err)
	}
}
