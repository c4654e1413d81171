// Package sandbox confines a command with bubblewrap. It takes a policy of plain paths and hosts, and knows nothing of
// workers. It fails closed: a command that cannot be confined is not run.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// ErrUnavailable means that this machine cannot make a sandbox.
var ErrUnavailable = apperr.New(apperr.Machine, "the sandbox does not work here")

// A Policy is what a confined command may do. It can never see or signal a process outside.
type Policy struct {
	Mounts Mounts
	// Env has patterns for the variables that get in even if they hold a credential.
	Env []string
	// Network is nil if the command shares the machine's network, with no proxy.
	Network *Network
	// KeepsTerminal leaves the command its controlling terminal. Without that, it gets no resize and no ctrl+c.
	KeepsTerminal bool
	// EndsWithCommand ends all in the sandbox when the command ends, or the process that started it.
	EndsWithCommand bool
}

// Prefix returns the words that confine a command when they are put before it. The command starts in dir. It has no
// network at all, unless it shares the machine's.
func (p Policy) Prefix(dir string) ([]string, error) {
	program, err := findBwrap()
	if err != nil {
		return nil, err
	}
	argv := []string{program, "--unshare-user-try", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--chdir", dir}
	if !p.Network.isShared() {
		argv = append(argv, "--unshare-net")
	}
	if !p.KeepsTerminal {
		argv = append(argv, "--new-session")
	}
	if p.EndsWithCommand {
		argv = append(argv, "--die-with-parent")
	}
	mounts, err := p.Mounts.arguments()
	return slices.Concat(argv, mounts), err
}

func findBwrap() (string, error) {
	if runtime.GOOS != "linux" {
		return "", apperr.Errorf("%w: it needs Linux", ErrUnavailable).
			WithHint("run wavedeck in a Linux virtual machine, or dispatch without the sandbox")
	}
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return "", apperr.Errorf("%w: bwrap is not on PATH", ErrUnavailable).WithHint("install the package bubblewrap")
	}
	return program, nil
}

// Try makes a sandbox and runs a command in it. The error is ErrUnavailable, with what to do about it.
func Try(ctx context.Context) error {
	argv, err := Policy{Mounts: Mounts{"/": {access: readOnly, source: "/"}}}.Prefix("/")
	if err != nil {
		return err
	}
	out, err := exec.CommandContext(ctx, argv[0], append(argv[1:], "/bin/sh", "-c", "echo confined")...).CombinedOutput()
	said := strings.TrimSpace(string(out))
	if err == nil && strings.HasSuffix(said, "confined") {
		return nil
	}
	if said != "" || err == nil {
		err = errors.New("it said " + strings.Join(strings.Fields(said), " "))
	}
	return apperr.Errorf("%w: %s failed: %w", ErrUnavailable, argv[0], err).WithHint("%s", namespaceHint())
}

// TryUnlessTried is Try, unless the file at memo says that this bwrap has worked since the machine started. That saves a
// dispatch a sixth of what the sandbox costs it. The memo is safe to lose, and a stale one only delays the error.
func TryUnlessTried(ctx context.Context, memo string) error {
	return remembered(memo, nil, func() error { return Try(ctx) })
}

// remembered calls try, unless memo says that it has passed on these paths with this bwrap, since the machine started.
func remembered(memo string, paths []string, try func() error) error {
	program, err := findBwrap()
	if err != nil {
		return err
	}
	info, err := os.Stat(program)
	if err != nil {
		return err
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	now := fmt.Sprintln(program, info.Size(), info.ModTime().Unix(), string(boot), paths)
	if then, _ := os.ReadFile(memo); string(then) == now {
		return nil
	}
	if err = try(); err == nil {
		_ = os.WriteFile(memo, []byte(now), 0o600)
	}
	return err
}

func namespaceHint() string {
	const onUbuntu = "on Ubuntu 24.04 and later, root must add an AppArmor profile for bwrap; docs/sandbox.md has it"
	if restricted, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns"); string(restricted) == "1\n" {
		return "AppArmor restricts user namespaces here: " + onUbuntu
	}
	return "bwrap needs user namespaces, which a container may forbid; " + onUbuntu
}
