//go:build crash

package crashpoint

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Hit marks the end of a durable step. If the folder $WAVEDECK_CRASH holds a file "at" with the number N, steps are
// logged to "steps" beside it, across all processes or those of $WAVEDECK_CRASH_VERB, and whichever takes the Nth
// is killed.
func Hit(name string) {
	dir := os.Getenv("WAVEDECK_CRASH")
	at, err := os.ReadFile(filepath.Join(dir, "at"))
	if verb := os.Getenv("WAVEDECK_CRASH_VERB"); dir == "" || err != nil || verb != "" && verb != os.Args[1] {
		return
	}
	steps, err := os.OpenFile(filepath.Join(dir, "steps"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		panic(err)
	}
	defer steps.Close()
	if err := syscall.Flock(int(steps.Fd()), syscall.LOCK_EX); err != nil {
		panic(err)
	}
	defer func() { _ = syscall.Flock(int(steps.Fd()), syscall.LOCK_UN) }()
	fmt.Fprintf(steps, "%s: %s\n", os.Args[1], name)
	log, _ := os.ReadFile(steps.Name())
	if strconv.Itoa(strings.Count(string(log), "\n")) == string(at) {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}
