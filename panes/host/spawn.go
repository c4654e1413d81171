// Package host is the process that owns one worker's pane, and the functions that start and end it. A host types each
// message once, whole, and only when the agent is known to be at its prompt. It records what it sees, so other
// processes need only read the ledger.
package host

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/secret"
	"github.com/wavedeck/wavedeck/panes/pane"
)

// Verb is the hidden verb that runs Main.
const Verb = "_host"

// Address is where a worker's pane is.
func Address(r ledger.WorkerDir) pane.Address {
	return pane.Address{Socket: r.Path("pane.sock"), Log: r.ScreenLog()}
}

// Spawn starts a worker's host with this process's environment, outside this process's tree. The host inherits the
// lock, so the lock is never free in between. The caller must still unlock it.
func Spawn(r ledger.WorkerDir, lock *ledger.Lock) error {
	bin, err := r.Ledger.Bin()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(Address(r).Log), 0o700); err != nil {
		return err
	}
	if _, err := r.LearnSecrets(secret.InEnvironment(os.Environ())); err != nil {
		return err
	}
	logFile, err := os.OpenFile(r.Path("host.log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer logFile.Close()
	err = proc.Detached{
		Argv:   []string{bin, Verb, r.Path()},
		Dir:    r.Path(),
		Env:    append(proc.CleanEnv(os.Environ()), "WAVEDECK_HOME="+r.Ledger.Home),
		Stderr: logFile,
		Files:  lock.ShareWithChild(),
	}.Start()
	if err == nil {
		crashpoint.Hit("spawn")
	}
	return err
}

// HostLog returns the start of what a host has logged, which is only its failures.
func HostLog(r ledger.WorkerDir) string {
	logged, _ := os.ReadFile(r.Path("host.log"))
	return strings.TrimSpace(string(logged[:min(len(logged), 2000)]))
}
