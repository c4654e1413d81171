//go:build crash

package ledger

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Step marks the end of a durable step. If the folder $WAVEDECK_CRASH holds a file "at" with the number N, steps are
// logged to "steps" beside it, across all processes or those of $WAVEDECK_CRASH_VERB, and whichever takes the Nth
// is killed.
func Step(name string) {
	dir := os.Getenv("WAVEDECK_CRASH")
	at, err := os.ReadFile(filepath.Join(dir, "at"))
	if verb := os.Getenv("WAVEDECK_CRASH_VERB"); dir == "" || err != nil || verb != "" && verb != os.Args[1] {
		return
	}
	lock, err := takeLock(filepath.Join(dir, "steps"))
	if err != nil {
		panic(err)
	}
	defer lock.Unlock()
	log, _ := os.ReadFile(lock.File.Name())
	log = fmt.Appendf(log, "%s: %s\n", os.Args[1], name)
	_ = os.WriteFile(lock.File.Name(), log, 0o600)
	if strconv.Itoa(strings.Count(string(log), "\n")) == string(at) {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}
