// Package e2e_test runs the real binary on real repositories. A test that is a list of commands is a script in
// testdata/script. A test that needs loops, races, a terminal or a look at processes is written in Go.
package e2e_test

import (
	"flag"
	"os"
	"runtime"
	"strconv"
	"testing"

	"github.com/wavedeck/wavedeck/panes/clitest"
)

func TestMain(m *testing.M) {
	// These tests spend much of their time waiting for other processes. -parallel overrides this default.
	_ = flag.Set("test.parallel", strconv.Itoa(min(4*runtime.GOMAXPROCS(0), 16)))
	os.Exit(clitest.Main(m))
}

// Shell commands for workers.
const (
	done    = "wavedeck report --status done"
	blocked = "wavedeck report --status blocked --note 'which one?'"
	forever = "exec sleep 600"
)

// The exit codes of docs/scripting.md. They are not taken from the product, so that changing one fails a test.
const (
	exitOK       = 0
	exitUsage    = 1
	exitMachine  = 2
	exitPerson   = 3
	exitRetry    = 4
	exitRejected = 5
)

// The build tags exhaustive and soak make the tests longer. The constant size says which tag is set.
const (
	sizeQuick = iota
	sizeExhaustive
	sizeSoak
)

const exhaustive = size != sizeQuick

// sized picks the number for this build.
func sized(quick, exhaustive, soak int) int { return [...]int{quick, exhaustive, soak}[size] }

func onlyLinux(t testing.TB) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("this needs Linux")
	}
}

// onlyExhaustive skips a test that is too slow for every run, unless the build has the tag exhaustive or soak.
func onlyExhaustive(t *testing.T) {
	t.Helper()
	if !exhaustive {
		t.Skip("this runs with -tags exhaustive")
	}
}
