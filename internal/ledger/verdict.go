package ledger

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// A Result is how a verdict, or one step of it, came out.
type Result string

// The results.
const (
	Pass         Result = "pass"
	Fail         Result = "fail"
	Inconclusive Result = "inconclusive"
)

// A Snapshot is a commit of a worktree as it stood. Equal snapshots have equal trees, not equal commits.
type Snapshot struct {
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
}

// A Verdict is what wavedeck itself found on one snapshot.
type Verdict struct {
	Snapshot
	Key    string        `json:"key"` // a digest of the tree, the base, the checks and the included files
	Result Result        `json:"result"`
	Steps  []VerdictStep `json:"steps"`
	Output string        `json:"output,omitempty"` // the end of a failed check's output
	Report string        `json:"report,omitempty"` // the ID of the report that stood when the snapshot was taken
	At     time.Time     `json:"at"`

	Stashed []string `json:"stashed,omitempty"` // names the worker's own entries of the stash that are not in the work

	Check  []string `json:"check,omitempty"`  // the checks that replaced the brief's
	Onto   string   `json:"onto,omitempty"`   // the tree of the base, with any unlanded work that the worker is after
	Merged string   `json:"merged,omitempty"` // the tree that was checked; empty if the steps did not get that far

	Log       string    `json:"log,omitempty"`       // the path of the checks' output, unless they passed
	CheckedAt time.Time `json:"checked_at,omitzero"` // when the checks ran
	Kept      bool      `json:"kept,omitempty"`      // the checks were not run again, because the work is the same
	// Provisional marks a result that depends on the caller's environment. It never saves a run of the checks.
	Provisional bool `json:"provisional,omitempty"`
}

// Problem returns the step that decided a verdict which is not a pass.
func (v *Verdict) Problem() VerdictStep {
	if i := slices.IndexFunc(v.Steps, func(s VerdictStep) bool { return s.Result == v.Result }); i >= 0 {
		return v.Steps[i]
	}
	return VerdictStep{}
}

// A StepName names one step of verifying.
type StepName string

// The steps, in their order.
const (
	StepArtefact StepName = "artefact"
	StepMerge    StepName = "merge"
	StepScope    StepName = "scope"
	StepCheck    StepName = "check"
	StepProve    StepName = "prove"
	StepSecrets  StepName = "secrets" // listed only when it fails
)

// A VerdictStep is one named step of a verdict.
type VerdictStep struct {
	Name   StepName `json:"name"`
	Result Result   `json:"result"`
	Detail string   `json:"detail"`
}

// LastVerdict returns the newest verdict of any round, or nil.
func (r *Record) LastVerdict() *Verdict {
	for _, round := range slices.Backward(r.Rounds) {
		if round.Verdict != nil {
			return round.Verdict
		}
	}
	return nil
}

// KeepVerdict stores a verdict under its key, so that the same work is not checked twice. It gives the verdict's
// log a name of its own, because the next check replaces CheckLog.
func (r WorkerDir) KeepVerdict(v *Verdict) error {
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
func (r WorkerDir) KeptVerdict(key string) *Verdict {
	data, _ := os.ReadFile(r.Path("verdicts", key+".json"))
	var v Verdict
	if json.Unmarshal(data, &v) != nil || v.Key != key {
		return nil
	}
	return &v
}

// A Verification is how the latest run of the verifier ended, for those who waited for it.
type Verification struct {
	Check       []string      `json:"check,omitempty"` // the checks that replaced the brief's
	SkipHooks   []string      `json:"skip_hooks,omitempty"`
	Verdict     *Verdict      `json:"verdict,omitempty"`
	Failure     string        `json:"error,omitempty"` // why there is no verdict
	Kind        apperr.Kind   `json:"kind,omitempty"`
	Hint        string        `json:"hint,omitempty"`
	Errno       syscall.Errno `json:"errno,omitempty"`
	Unreachable bool          `json:"unreachable,omitempty"`
	NoGit       bool          `json:"no_git,omitempty"`
	EndedAt     time.Time     `json:"ended_at"`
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
