// Package host is the process that owns one worker's pane, and the means to start and end it. It types each message
// once, whole, and only at a proven prompt; and it records what it sees, so that others need only read the ledger.
package host

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/gate/verify"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/crashpoint"
	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/panes/pane"
	"github.com/wavedeck/wavedeck/worktree"
)

// Verb is the hidden verb that runs Main.
const Verb = "_host"

const (
	tokenName = "WAVEDECK_RUN" // some agents hide from their tools any variable with TOKEN in its name
	// EndGrace is the time between SIGTERM and SIGKILL.
	EndGrace = 2 * time.Second
)

// Address is where a worker's pane is. The log has a folder of its own, or each write would wake every gate and
// dashboard that watches the worker's.
func Address(r ledger.WorkerDir) pane.Address {
	return pane.Address{Socket: r.Path("pane.sock"), Log: r.Path("screen", "pane.log")}
}

// Spawn starts a worker's host, detached, with this process's environment. The host shares the lock from its first
// instant; the caller still unlocks its own share.
func Spawn(r ledger.WorkerDir, lock *ledger.Lock) error {
	bin, err := r.Ledger.Bin()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(Address(r).Log), 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(r.Path("host.log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	err = proc.Detached{
		Argv:   []string{bin, Verb, r.Path()},
		Dir:    r.Path(),
		Env:    append(proc.CleanEnv(worktree.CleanEnv(os.Environ())), "WAVEDECK_HOME="+r.Ledger.Home),
		Stderr: log,
		Files:  lock.ShareWithChild(),
	}.Start()
	if err == nil {
		crashpoint.Hit("spawn")
	}
	return err
}

// HostLog returns what a host said of its own failure, if anything.
func HostLog(r ledger.WorkerDir) string {
	log, _ := os.ReadFile(r.Path("host.log"))
	return strings.TrimSpace(string(log[:min(len(log), 2000)]))
}

// ProcessTree is a run's agent and all its descendants, but for the hosts and checks of workers that it dispatched.
func ProcessTree(run *ledger.Launch) proc.Tree {
	if run == nil {
		return proc.Tree{}
	}
	return proc.Tree{
		Root:    proc.Process(run.Agent),
		Token:   tokenName + "=" + run.Token,
		Exclude: func(argv []string) bool { return len(argv) > 1 && (argv[1] == Verb || argv[1] == verify.Verb) },
	}
}

// End ends whatever is left of a worker's latest run, and returns once its host has gone. The caller sees to it
// that a host which is still starting will not go on, by recording the worker as stopped.
func End(r ledger.WorkerDir) error {
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) { // a lock's release makes no event
		hosted, w := r.Hosted(), r.Load()
		family := ProcessTree(w.Launch)
		if w.LoadErr != nil {
			family.Token = "WAVEDECK_REPORTS=" + r.ReportsDir()
		}
		if err := family.End(EndGrace); err != nil || !hosted {
			return err
		}
		switch waited := time.Since(began); {
		case waited > 5*EndGrace:
			return apperr.Errorf("the host of worker %q does not end", r.Name).
				WithHint("see %s", r.Path("host.log"))
		case waited > 2*EndGrace && w.Launch != nil && proc.Process(w.Launch.Host).Alive():
			if err := syscall.Kill(w.Launch.Host.PID, syscall.SIGKILL); err != nil && !errors.Is(err, syscall.ESRCH) {
				return err
			}
		}
	}
}
