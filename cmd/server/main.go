// Package server is wavedeck on another machine. It answers one connection, on its standard streams. The hosts and the checks
// that it starts are ordinary ones, in a state folder of their own, and outlive it.
package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// Main runs the hidden verb. The binary is ROOT/bin/HASH, beside ROOT/state and ROOT/repos.
func Main(ctx context.Context, args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	root := filepath.Dir(filepath.Dir(self))
	switch {
	case args[0] == environmentAction:
		return printEnvironment(len(args) > 1)
	case args[0] == machine.ExecAction && len(args) > 1:
		takeLoginEnvironment(ctx, self, root)
		return runInWorktree(ctx, args[1])
	}
	if err := checkHash(self); err != nil {
		return errors.Join(err, os.Remove(self))
	}
	removeOldBinaries(self)
	takeLoginEnvironment(ctx, self, root)
	fmt.Printf("\n%sready\n", link.Mark)
	// A key's echo passes through several goroutines. On one processor that never blocks in a read, none waits for a thread.
	runtime.GOMAXPROCS(1)
	if err := syscall.SetNonblock(syscall.Stdin, true); err != nil {
		return err
	}
	_ = syscall.SetNonblock(syscall.Stdout, true) // it may be the same socket
	in, out := os.NewFile(uintptr(syscall.Stdin), "stdin"), os.NewFile(uintptr(syscall.Stdout), "stdout")
	session, err := link.NewSession(standardStreams{in, out}, false)
	if err != nil {
		return err
	}
	(&server{root: root}).serve(ctx, session)
	return nil
}

type standardStreams struct {
	io.Reader
	io.WriteCloser
}

// checkHash compares the binary with its name, which the sender chose.
func checkHash(self string) error {
	file, err := os.Open(self)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return err
	}
	if fmt.Sprintf("%x", sum.Sum(nil)) != filepath.Base(self) {
		return errors.New("the wavedeck that was sent is damaged; it will be sent again")
	}
	return nil
}

// removeOldBinaries deletes those that were sent over a week ago. One that is still wanted is sent again.
func removeOldBinaries(self string) {
	const week = 7 * 24 * time.Hour
	others, _ := filepath.Glob(filepath.Join(filepath.Dir(self), "*"))
	for _, other := range others {
		if info, err := os.Stat(other); err == nil && other != self && time.Since(info.ModTime()) > week {
			_ = os.Remove(other)
		}
	}
}
