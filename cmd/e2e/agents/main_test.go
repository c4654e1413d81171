//go:build agents

// Package rig runs the real agent CLIs under the real wavedeck binary, against
// a scripted model. No agent is started outside isolate.sh.
package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestMain builds wavedeck, and then runs this test binary again in isolation.
func TestMain(m *testing.M) {
	if os.Getenv("WAVEDECK_RIG_INSIDE") != "" && strings.HasPrefix(os.Getenv("HOME"), "/home/demo") {
		if len(os.Args) > 2 && os.Args[1] == "mute" {
			os.Exit(mute(os.Args[2:]))
		}
		os.Exit(m.Run())
	}
	if err := isolated(); err != nil {
		fmt.Fprintln(os.Stderr, "rig:", err)
		os.Exit(1)
	}
}

func isolated() error {
	if os.Getuid() != 0 {
		return errors.New("the real-agent tests need Linux and root, for their namespaces")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "wavedeck-rig-")
	if err != nil {
		return err
	}
	if os.Getenv("WAVEDECK_RIG_KEEP") == "" {
		defer os.RemoveAll(dir)
	} else {
		fmt.Println("keeping", dir)
	}
	bin := filepath.Join(dir, "bin")
	// The log that go test caches by is a file which the isolation hides.
	flags := slices.DeleteFunc(os.Args[1:],
		func(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile") })
	for _, argv := range [][]string{
		{"install", "-D", self, filepath.Join(bin, "rig.test")},
		{"go", "build", "-o", bin, "../../../cmd/wavedeck"},
		{"chmod", "-R", "a+rX", bin},
		append([]string{"./isolate.sh", dir, "rig.test"}, flags...),
	} {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s: %w", argv[0], err)
		}
	}
	return nil
}
