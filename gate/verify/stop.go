package verify

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"time"

	"github.com/wavedeck/wavedeck/internal/ledger"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// endGrace is the time between SIGTERM and SIGKILL for what a check has started.
const endGrace = 2 * time.Second

// Stop ends the worker's verifier and its check, if they are running. Those who wait for it get an inconclusive
// verdict, or an error if there is no snapshot yet.
func Stop(w ledger.WorkerDir) error {
	// The verifier goes first. Otherwise it could mistake the end of the check for the check's own result.
	if err := Verifier(w).End(3 * endGrace); err != nil {
		return err
	}
	if now := w.Load(); now.IsFar() && !now.Link().Status().NoPod {
		_, err := machine.StopCheckCall.Call(context.Background(), now.Target(), link.Nothing{})
		return err
	}
	return checkProcesses(w).End(endGrace)
}

// Verifier describes the process that is verifying the worker, and its descendants.
func Verifier(w ledger.WorkerDir) proc.Tree {
	folder, _ := os.Stat(w.Path())
	return proc.Tree{Include: func(argv []string) bool {
		if len(argv) < 3 || argv[1] != ledger.VerifyVerb {
			return false
		}
		other, err := os.Stat(argv[2])
		return err == nil && os.SameFile(folder, other)
	}}
}

// checkProcesses describes everything that the worker's checks have started. The token is the same in each
// verification, so it also finds what a killed verifier left behind.
func checkProcesses(w ledger.WorkerDir) proc.Tree {
	dir := w.CheckDir()
	return proc.Tree{Token: fmt.Sprintf("WAVEDECK_CHECK=%.12x", sha256.Sum256([]byte(dir))), Dir: dir}
}
