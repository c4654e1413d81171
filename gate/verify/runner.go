package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/shell"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/machine"
	"github.com/wavedeck/wavedeck/panes/workspace"
)

// A runner runs commands one after another. What one leaves running, such as a server from setup, lives until close.
type runner struct {
	processes proc.Tree
	vars      []string // for each command
	endsEach  bool     // in a sandbox, nothing outlives the command that started it
	groups    []int    // the process groups that may still have members
	leaks     []string // the ways in which the last command could reach another checkout

	watchdog *exec.Cmd
	lifeline io.Writer // the watchdog's input

	// All commands write to one pipe, which is copied to output.
	pipeIn, pipeOut *os.File
	output          *cappedLog
	drained         chan struct{}
	close           func() error
}

// watchdogScript reads lists of process groups. Its input ends only if wavedeck dies, and it then ends the last list.
// A check has a session of its own, so it would otherwise outlive Ctrl+C or a kill, with nobody to time it.
const watchdogScript = `while read -r line; do groups=$line; done
[ -z "$groups" ] || { kill -s TERM -- $groups; sleep 2; kill -s KILL -- $groups; }`

// startWatchdog starts a process that ends the runner's commands if this one cannot.
func (s *runner) startWatchdog() (err error) {
	s.watchdog = exec.Command("/bin/sh", "-c", watchdogScript)
	s.watchdog.Dir, s.watchdog.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	if s.lifeline, err = s.watchdog.StdinPipe(); err != nil {
		return err
	}
	return s.watchdog.Start()
}

// setGroups records the process groups that may have members, here and with the watchdog.
func (s *runner) setGroups(groups []int) {
	s.groups = groups
	line := ""
	for _, group := range groups {
		line += fmt.Sprint(" -", group)
	}
	fmt.Fprintln(s.lifeline, line)
}

// openRunner first ends any of processes that an earlier verifier left behind.
func openRunner(processes proc.Tree, logPath string) (*runner, error) {
	if err := processes.End(machine.EndGrace); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	s := &runner{processes: processes, vars: []string{processes.Token}, output: &cappedLog{file: file}, drained: make(chan struct{})}
	if s.pipeOut, s.pipeIn, err = os.Pipe(); err != nil {
		file.Close()
		return nil, err
	}
	if err := s.startWatchdog(); err != nil {
		return nil, errors.Join(err, file.Close(), s.pipeIn.Close(), s.pipeOut.Close())
	}
	s.close = sync.OnceValue(s.end)
	go func() {
		_, _ = io.Copy(s.output, s.pipeOut)
		close(s.drained)
	}()
	return s, nil
}

func (s *runner) log(line string) { fmt.Fprintln(s.pipeIn, line) }

// run returns nil if the command exits 0. After a failure the runner is closed.
func (s *runner) run(ctx context.Context, space *workspace.Workspace, subfolder, command string, limit time.Duration) (*failure, error) {
	cmd, err := space.Command(ctx, workspace.Program{
		Argv: proc.Shell(shell.KeepFailures(command)), Subfolder: subfolder, Vars: s.vars, MayLinger: !s.endsEach,
	})
	if err != nil {
		return nil, err
	}
	heading := "$ " + text.Clip(text.Escape(command), 400)
	s.output.failures.heading.Store(&heading)
	s.log(heading)
	cmd.Stdout, cmd.Stderr = s.pipeIn, s.pipeIn
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // with no terminal, a prompt fails instead of hanging
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	group := cmd.Process.Pid
	s.setGroups(append(s.groups, group))
	if s.leaks, err = cmd.Started(); err != nil {
		_, _ = cmd.Wait(), s.close()
		return nil, fmt.Errorf("%w: %s", err, strings.TrimSpace(s.output.after(heading+"\n")))
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	f := &failure{FailedCommand: machine.FailedCommand{Command: command}, tempDir: cmd.TempDir}
	select {
	case err := <-exited:
		// A group's id is not given to another process while the group has a member.
		if syscall.Kill(-group, 0) != nil {
			s.setGroups(s.groups[:len(s.groups)-1])
		}
		if err == nil {
			return nil, nil
		}
		f.Ending, f.state = err.Error(), cmd.ProcessState
	case <-time.After(limit):
		f.Ending, f.TimedOut = "timed out after "+limit.String(), true
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	err = s.close()
	f.output, f.diskFull = s.output.after(heading+"\n"), s.output.sawFullDisk
	f.mentionsFullDisk = s.output.mentionsFullDisk
	if f.noteRefused(cmd.RefusedHosts()); !f.BlamesSandbox {
		f.noteObstacle(space.Obstacle(ctx, command, f.output))
	}
	return f, err
}

// end ends all that the commands started, and reads the last of their output.
func (s *runner) end() error {
	err := s.processes.End(machine.EndGrace)
	for _, group := range s.groups {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
	_, _ = s.watchdog.Process.Kill(), s.watchdog.Wait()
	s.pipeIn.Close()
	// A process that left its group and cleared its environment may hold the pipe open for ever.
	_ = s.pipeOut.SetReadDeadline(time.Now().Add(time.Second))
	<-s.drained
	return errors.Join(err, s.pipeOut.Close(), s.output.file.Close())
}
