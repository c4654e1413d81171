//go:build agents

package rig

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/creack/pty"
	"golang.org/x/term"
)

// mute runs an agent as a version that knows no OSC 7501 would run: its
// queries and reports reach the terminal under a number that means nothing.
func mute(argv []string) int {
	size, err := pty.GetsizeFull(os.Stdin)
	if err == nil {
		_, err = term.MakeRaw(int(os.Stdin.Fd()))
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	var agent *os.File
	if err == nil {
		agent, err = pty.StartWithSize(cmd, size)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	go io.Copy(agent, os.Stdin) //nolint:errcheck // it ends with the process
	status := []byte("\x1b]7501;")
	for buf, held := make([]byte, 64<<10), []byte(nil); ; {
		n, err := agent.Read(buf)
		if err != nil {
			break
		}
		out := bytes.ReplaceAll(append(held, buf[:n]...), status, []byte("\x1b]7999;"))
		end := len(out)
		if last := bytes.LastIndexByte(out, 0x1b); last >= 0 && bytes.HasPrefix(status, out[last:]) {
			end = last
		}
		os.Stdout.Write(out[:end])
		held = out[end:]
	}
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}
