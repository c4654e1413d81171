package verify

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/sandbox"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// A failure is a command that did not exit 0.
type failure struct {
	machine.FailedCommand
	state   *os.ProcessState // nil after a time-out
	output  string           // the failures that it printed, and its last lines
	tempDir string

	diskFull         bool // the disk was seen to be full while it ran
	mentionsFullDisk bool
}

// blamesWork reports whether the failure says something about the work.
func (f *failure) blamesWork() bool { return !f.IsSetup && !f.TimedOut && !f.BlamesSandbox }

// noteRefused takes the hosts that the command could not reach. A tool that only tried to send its telemetry prints
// nothing of that, and then the work is to blame as usual.
func (f *failure) noteRefused(hosts []string) {
	if len(hosts) == 0 {
		return
	}
	f.SandboxRefusal = "the sandbox refused " + text.Escape(strings.Join(hosts, ", ")) + "; to allow that, " + sandbox.AllowLine(hosts)
	isNamed := func(host string) bool { // the start of an import path, such as github.com/a/b, does not count
		address, _ := sandbox.AddressOfURL("//" + host)
		name := regexp.QuoteMeta(strings.ToValidUTF8(address.Name, ""))
		return name != "" && regexp.MustCompile(`//`+name+`\b|\b`+name+`\b([^/]|$)`).MatchString(f.output)
	}
	f.BlamesSandbox = slices.ContainsFunc(hosts, isNamed) ||
		regexp.MustCompile(`(?i)(tunnel|proxy|connect|curl|returned error).*(403|forbidden)|fetch failed`).MatchString(f.output)
}

func (f *failure) noteObstacle(obstacle string) {
	if obstacle != "" {
		f.SandboxRefusal, f.BlamesSandbox = obstacle, true
	}
}

// machineFault returns an error if the exit status or the free space shows that the machine may have caused the
// failure. dirs are the folders in which the command writes.
func (f *failure) machineFault(dirs ...string) error {
	switch {
	case f.diskFull || slices.ContainsFunc(dirs, isFull):
		return fmt.Errorf("the disk seems to be full: %s", f)
	case f.wasKilled():
		return fmt.Errorf("the check was ended by SIGKILL or SIGTERM, perhaps for lack of memory: %s", f)
	}
	return nil
}

// killedChild matches the lines in which make, go, cargo and gcc say that SIGKILL or SIGTERM ended a child.
const killedChild = `(?m)^g?make.*\*\*\* .*(Killed|Terminated|Error 137|Error 143)(: \d+)?$` +
	`|(^|: )signal: (killed|terminated)$|\(signal: (9|15), SIG|(Killed|Terminated) signal terminated program`

func (f *failure) wasKilled() bool {
	if f.state == nil {
		return false
	}
	status, _ := f.state.Sys().(syscall.WaitStatus)
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		// A shell exits with 128 plus the signal that ended its last command.
		if status.Signal() == signal || status.ExitStatus() == 128+int(signal) {
			return true
		}
	}
	return false
}

// mentionsMachineFault reports whether the output speaks of a full disk or a kill.
func (f *failure) mentionsMachineFault() bool {
	return f.state != nil && (f.mentionsFullDisk || regexp.MustCompile(killedChild).MatchString(f.output))
}

func isFull(dir string) bool { return !ledger.HasRoom(dir, 1<<20) }

func (f *failure) String() string {
	var s strings.Builder
	if f.IsDeps {
		s.WriteString("deps ")
	} else if f.IsSetup {
		s.WriteString("setup ")
	}
	mostLines := 5
	if f.Hook != "" {
		mostLines = 20 // a hook manager ends with a summary, and the reason is above that
		fmt.Fprintf(&s, "the %s hook: %s", f.Hook, f.Ending)
	} else {
		fmt.Fprintf(&s, "%q: %s", text.Clip(f.Command, 120), f.Ending)
	}
	if f.SandboxRefusal != "" {
		s.WriteString("; " + f.SandboxRefusal)
	}
	lines := slices.DeleteFunc(strings.Split(f.output, "\n"), isBlank)
	tail := max(0, len(lines)-mostLines)
	shown := lines[tail:]
	// A test runner ends with totals, and names the test that failed above those.
	if first := slices.IndexFunc(lines[:tail], failurePatterns()[0].MatchString); first >= 0 {
		const mostOfFailure = 4
		if shown = lines[first:]; tail > first+mostOfFailure {
			shown = slices.Concat(lines[first:first+mostOfFailure], []string{"…"}, lines[tail:])
		}
	}
	for _, line := range shown {
		s.WriteString("\n| " + text.Clip(line, 200))
	}
	return s.String()
}
