package verify

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/wavedeck/wavedeck/internal/text"
)

const (
	// tokenName marks every process of a worker's checks, setsid ones too.
	tokenName = "WAVEDECK_CHECK"
	maxLog    = 4 << 20
	maxTail   = 8 << 10
)

// A shell runs commands in one checkout. What one leaves running, such as a
// server from setup, lives until close.
type shell struct {
	dir    string
	env    []string
	token  string
	sweep  func(string) error
	groups []int

	in, out *os.File // of the pipe that all commands write to
	log     *cappedLog
	drained chan struct{}
	close   func() error
}

func openShell(dir, logPath string, port int, sweep func(string) error) (*shell, error) {
	s := &shell{dir: dir, sweep: sweep, drained: make(chan struct{})}
	s.token = fmt.Sprintf("%s=%.12x", tokenName, sha256.Sum256([]byte(dir)))
	s.env = []string{s.token, "WAVEDECK_PORT=" + strconv.Itoa(port)}
	// The token is the same at each run, so this ends the check of a verifier that was killed.
	if err := sweep(s.token); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if s.out, s.in, err = os.Pipe(); err != nil {
		file.Close()
		return nil, err
	}
	s.log, s.close = &cappedLog{file: file}, sync.OnceValue(s.end)
	go func() {
		_, _ = io.Copy(s.log, s.out)
		close(s.drained)
	}()
	return s, nil
}

func (s *shell) say(line string) { fmt.Fprintln(s.in, line) }

// Shell returns the arguments that run a check or a setup command. One of several lines ends at the first that fails.
func Shell(command string) []string {
	if strings.Contains(strings.TrimSpace(command), "\n") {
		return []string{"/bin/sh", "-ec", command}
	}
	return []string{"/bin/sh", "-c", command}
}

// run returns nil if the command exits 0. After a failure the shell is closed.
func (s *shell) run(command string, limit time.Duration) (*failure, error) {
	heading := "$ " + text.Clip(text.Escape(command), 400)
	s.say(heading)
	argv := Shell(command)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = s.dir
	cmd.Env = append(cmd.Environ(), s.env...)
	cmd.Stdout, cmd.Stderr = s.in, s.in
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	f := &failure{command: command}
	select {
	case err := <-exited:
		// A group's id is not given to another process while it has a member.
		if syscall.Kill(-cmd.Process.Pid, 0) == nil {
			s.groups = append(s.groups, cmd.Process.Pid)
		}
		if err == nil {
			return nil, nil
		}
		f.how = err.Error()
	case <-time.After(limit):
		s.groups = append(s.groups, cmd.Process.Pid)
		f.how, f.timedOut = "timed out after "+limit.String(), true
	}
	err := s.close()
	f.output = s.log.after(heading + "\n")
	return f, err
}

// end ends all that the commands started, and reads the last of their output.
func (s *shell) end() error {
	err := s.sweep(s.token)
	for _, group := range s.groups {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
	s.in.Close()
	// A process that escaped both may hold the pipe open for ever.
	_ = s.out.SetReadDeadline(time.Now().Add(time.Second))
	<-s.drained
	return errors.Join(err, s.out.Close(), s.log.file.Close())
}

// A cappedLog starts its file again when that is full, and remembers the end.
type cappedLog struct {
	file *os.File
	size int
	tail []byte
}

// Write never fails: a full disk must not stall or fail the check.
func (l *cappedLog) Write(p []byte) (int, error) {
	if l.size += len(p); l.size > maxLog {
		_ = l.file.Truncate(0)
		_, _ = l.file.Write(append([]byte("[earlier output was dropped]\n"), l.tail...))
		l.size = len(l.tail) + len(p)
	}
	_, _ = l.file.Write(p)
	l.tail = append(l.tail, p[max(0, len(p)-maxTail):]...)
	l.tail = l.tail[max(0, len(l.tail)-maxTail):]
	return len(p), nil
}

// after returns the remembered output that follows heading, as plain text.
func (l *cappedLog) after(heading string) string {
	tail := string(l.tail)
	if i := strings.LastIndex(tail, heading); i >= 0 {
		tail = tail[i+len(heading):]
	} else if _, whole, _ := strings.Cut(tail, "\n"); strings.TrimSpace(whole) != "" {
		tail = whole
	}
	return text.EscapeLines(strings.TrimRight(ansi.Strip(tail), "\r\n"))
}
