// Package clitest runs the real wavedeck binary in a scratch world, for tests. Nothing in it can reach the user's
// home folder or an agent installed on the machine, and every process that it starts ends with its test.
package clitest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/testkit/gittest"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// Bin is the binary under test, once Main has built it. It has the crash tag, and the race detector if the tests do.
var Bin string

// BuiltVariable gives its Bin to a test binary that another has started.
const BuiltVariable = "CLITEST_BUILT"

// Main builds the binary, isolates the test binary and runs it: os.Exit(clitest.Main(m)).
func Main(m *testing.M) int {
	dir, err := os.MkdirTemp("", "wavedeck-bin")
	if err == nil {
		defer os.RemoveAll(dir)
		err = build(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "WAVEDECK_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("PATH", dir)
	return gittest.Main(m)
}

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// build fills dir with wavedeck, and links to every program on PATH but the agents.
func build(dir string) error {
	Bin = filepath.Join(dir, "wavedeck")
	// Each world copies the binary into its state folder, so leave out the debugging data.
	args := []string{"build", "-tags=crash", "-ldflags=-s -w", "-buildvcs=false", "-o", Bin}
	if hasRaceDetector() {
		args = append(args, "-race")
	}
	args = append(args, "github.com/wavedeck/wavedeck/cmd/wavedeck")
	command := exec.Command("go", args...)
	if built := os.Getenv(BuiltVariable); built != "" {
		command = exec.Command("cp", built, Bin)
	}
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("building wavedeck: %w\n%s", err, out)
	}
	banned := agents.Names(nil)
	for _, from := range filepath.SplitList(os.Getenv("PATH")) {
		programs, _ := os.ReadDir(from)
		for _, p := range programs {
			if !filepath.IsAbs(from) || slices.Contains(banned, p.Name()) {
				continue
			}
			program := filepath.Join(from, p.Name())
			if from == filepath.Dir(os.Getenv(BuiltVariable)) {
				program, _ = os.Readlink(program) // a sandbox does not see the other test binary's folder
			}
			_ = os.Symlink(program, filepath.Join(dir, p.Name())) // the first on PATH wins
		}
	}
	return nil
}
