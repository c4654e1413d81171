package ledger

import (
	"context"
	"encoding/json"
	"os"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// KeepVerdict stores a verdict under its key, so that the same work is not checked twice. It gives the verdict's
// log a name of its own, because the next check replaces CheckLog.
func (r WorkerDir) KeepVerdict(v *worker.Verdict) error {
	if err := os.MkdirAll(r.Path("verdicts"), 0o700); err != nil {
		return err
	}
	log := r.Path("verdicts", v.Key+".log")
	_ = os.Remove(log)
	if v.Log != "" && os.Link(v.Log, log) == nil {
		v.Log = log
	}
	return publishJSON(r.Path("verdicts", v.Key+".json"), v)
}

// KeptVerdict returns the verdict stored under key. It is nil if there is none, or if its file is damaged.
func (r WorkerDir) KeptVerdict(key string) *worker.Verdict {
	data, _ := os.ReadFile(r.Path("verdicts", key+".json"))
	var v worker.Verdict
	if json.Unmarshal(data, &v) != nil || v.Key != key {
		return nil
	}
	return &v
}

// A Verification is how the latest run of the verifier ended, for those who waited for it.
type Verification struct {
	Check       []string        `json:"check,omitempty"` // the checks that replaced the brief's
	SkipHooks   []string        `json:"skip_hooks,omitempty"`
	Verdict     *worker.Verdict `json:"verdict,omitempty"`
	Failure     string          `json:"error,omitempty"` // why there is no verdict
	Kind        apperr.Kind     `json:"kind,omitempty"`
	Hint        string          `json:"hint,omitempty"`
	Errno       syscall.Errno   `json:"errno,omitempty"`
	Unreachable bool            `json:"unreachable,omitempty"`
	NoGit       bool            `json:"no_git,omitempty"`
	EndedAt     time.Time       `json:"ended_at"`
}

// EndVerification publishes how a run ended. The caller holds the verify lock.
func (r WorkerDir) EndVerification(v Verification) error {
	v.EndedAt = time.Now()
	return publishJSON(r.Path("verification.json"), v)
}

// LastVerification returns how the latest run that was not killed ended, or the zero value.
func (r WorkerDir) LastVerification() (v Verification) {
	data, _ := os.ReadFile(r.Path("verification.json"))
	if json.Unmarshal(data, &v) != nil {
		return Verification{}
	}
	return v
}

// AwaitVerification blocks until nobody holds the verify lock.
func (r WorkerDir) AwaitVerification(ctx context.Context) error {
	f, err := os.Open(r.Path("verify.lock"))
	if err != nil {
		return err
	}
	if err := awaitLock(ctx, f, syscall.LOCK_SH, ""); err != nil {
		return err
	}
	return f.Close()
}

// CheckLog is the file with the output of the running or latest check. It starts again when it grows too long.
func (r WorkerDir) CheckLog() string { return r.Path("check.log") }

// CheckDir is where the worker's checks get their clean checkout.
func (r WorkerDir) CheckDir() string { return r.Ledger.path("checks", r.base()) }

// Trash is where prune moves the worktree before it deletes it. While it exists, that prune is unfinished.
func (r WorkerDir) Trash() string { return r.Ledger.path("trees", "."+r.base()) }

// SnapshotRefs names the group of refs that keeps the worker's snapshots.
func (r WorkerDir) SnapshotRefs() string { return "snapshots/" + r.base() }

// PrunedRefs names the group of refs that outlives the worker's worktree.
func (r WorkerDir) PrunedRefs() string { return "pruned/" + r.base() }

// VerifyVerb is the hidden verb of a verification, which holds the worker's verify lock.
const VerifyVerb = "_verify"
