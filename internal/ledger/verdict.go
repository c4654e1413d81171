package ledger

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// KeepVerdict stores a verdict under its key, so that the same work is not checked twice. It gives the verdict's
// log a name of its own, because the next check replaces CheckLog.
func (d WorkerDir) KeepVerdict(v *worker.Verdict) error {
	_ = os.Mkdir(d.Path("verdicts"), 0o700) // it may exist; any other failure comes up again below
	log := d.Path("verdicts", v.Key+".log")
	_ = os.Remove(log)
	if v.Log != "" && os.Link(v.Log, log) == nil {
		v.Log = log
	}
	return publishJSON(d.Path("verdicts", v.Key+".json"), v)
}

// KeptVerdict returns the verdict stored under key. It is nil if there is none, or if its file is damaged.
func (d WorkerDir) KeptVerdict(key string) *worker.Verdict {
	if v := readOrZero[worker.Verdict](d.Path("verdicts", key+".json")); v.Key == key && key != "" {
		return &v
	}
	return nil
}

// A Verification is how the latest run of the verifier ended, for those who waited for it.
type Verification struct {
	Check     []string        `json:"check,omitempty"` // the checks that replaced the brief's
	SkipHooks []string        `json:"skip_hooks,omitempty"`
	Verdict   *worker.Verdict `json:"verdict,omitempty"`
	Failure   *link.Failure   `json:"failure,omitempty"` // why there is no verdict
	EndedAt   time.Time       `json:"ended_at"`
}

// EndVerification publishes how a run ended. The caller holds the verify lock. It is only for those who are waiting, so
// it need not survive a power cut.
func (d WorkerDir) EndVerification(v Verification) error {
	v.EndedAt = time.Now()
	return renameJSON(d.Path(".verification.json"), d.Path("verification.json"), v)
}

// LastVerification returns how the latest run that was not killed ended, or the zero value.
func (d WorkerDir) LastVerification() Verification {
	return readOrZero[Verification](d.Path("verification.json"))
}

// AwaitVerification blocks until nobody holds the verify lock.
func (d WorkerDir) AwaitVerification(ctx context.Context) error {
	f, err := os.Open(d.Path("verify.lock"))
	if err != nil {
		return err
	}
	if err := awaitLock(ctx, f, syscall.LOCK_SH, ""); err != nil {
		return err
	}
	return f.Close()
}

// CaptureFile notes what the worktree was last captured from.
func (d WorkerDir) CaptureFile() string { return d.Path("captured") }

// CheckLog is the file with the output of the running or latest check. It starts again when it grows too long.
func (d WorkerDir) CheckLog() string { return d.Path("check.log") }

// Trash is where prune moves the worktree before it deletes it. While it exists, that prune is unfinished.
func (d WorkerDir) Trash() string { return d.Ledger.path("trees", "."+d.FolderName()) }

// VerifyVerb is the hidden verb of a verification, which holds the worker's verify lock.
const VerifyVerb = "_verify"

// BaseFailure returns how a check fails on a base alone, or nil if it passes. It calls check only if no worker has yet
// asked under this key, or with again. The answers are safe to lose, and are kept for a week.
func (l *Ledger) BaseFailure(ctx context.Context, key string, again bool, check func() ([]string, error)) (failure []string, err error) {
	folder := l.path("base-checks")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 7*24*time.Hour {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
	file := filepath.Join(folder, key)
	lock, err := takeLock(ctx, file+".lock", "")
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	if stored, err := os.ReadFile(file); err == nil && !again {
		return strings.Fields(string(stored)), nil
	}
	if failure, err = check(); err != nil {
		return nil, err
	}
	return failure, replaceFile(file, []byte(strings.Join(failure, "\n")))
}

// A Stacked is a base with the accepted work of a worker, and of those before it, merged on top. It saves a dependant
// from making those merges again, and is safe to lose.
type Stacked struct {
	Key      string   `json:"key"` // a digest of the base and of the work
	Commit   string   `json:"commit"`
	Unlanded []string `json:"unlanded"`
}

// SaveStacked ignores errors.
func (d WorkerDir) SaveStacked(s Stacked) { _ = publishJSON(d.Path("stacked.json"), s) }

// Stacked returns what SaveStacked saved under this key, if it did.
func (d WorkerDir) Stacked(key string) (s Stacked, found bool) {
	err := readJSON(d.Path("stacked.json"), &s)
	return s, err == nil && s.Key == key
}

// A SentCheck is a check that another machine has asked for. A worker keeps only its latest.
type SentCheck[Request, Result any] struct {
	ID      string  `json:"id"`
	Request Request `json:"request"`
	Result  *Result `json:"result,omitempty"` // nil until the check has ended
}

// Save stores the check in place of the one before.
func (c *SentCheck[_, _]) Save(d WorkerDir) error { return publishJSON(d.Path("sent-check.json"), c) }

// Load reads the check with this ID. It fails, and changes nothing, if that is not the latest.
func (c *SentCheck[Request, Result]) Load(d WorkerDir) error {
	latest := readOrZero[*SentCheck[Request, Result]](d.Path("sent-check.json"))
	if latest == nil || latest.ID != c.ID {
		return errors.New("a later check has replaced this one")
	}
	*c = *latest
	return nil
}
