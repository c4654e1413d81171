package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// A Worker is a record together with what was observed of it at one moment. Treat it as read-only.
type Worker struct {
	WorkerDir
	Record
	LoadErr  error // why the record could not be read; the Record is then empty
	Live     bool  // its host runs and its agent has not exited
	Checking bool
	// Restarting means that a worker which is gone is only between two launches.
	Restarting  bool
	Withdrawn   bool // it is stopped because its issue was closed or lost its label
	LastFailure *Failure
	Reports     []Report // of the round that owns the reports folder, oldest first
	Malformed   []Malformed
	SeenAt      time.Time
	Remote      *Remote // nil unless its work goes to a remote

	Far         *Far       // nil unless it has been given to another machine
	LinkStatus  LinkStatus // if NeedsLink
	Unreachable bool       // its machine does not answer, so all else is as it was last heard

	// UndoneLanding is set by changes.ObserveLandings: the landing of this round, which the base no longer has.
	UndoneLanding *Landing

	hosted bool
}

// Load reads the worker as it is now.
func (d WorkerDir) Load() *Worker {
	w, _ := d.load()
	return w
}

// load is Load, and also returns the record's text.
func (d WorkerDir) load() (*Worker, []byte) {
	for {
		// Liveness comes first: a worker that reports and exits must not be seen dead without its report.
		w := &Worker{WorkerDir: d, Checking: d.checking(), SeenAt: time.Now()}
		var farErr error
		w.hosted, w.Far, farErr = d.readLiveness()
		text, version, err := readRecord(d.recordPath(), &w.Record)
		if err == nil && farErr != nil {
			err = fmt.Errorf("%s: %w", farFile, farErr)
		}
		if err != nil {
			w.Record = Record{}
			w.Live = w.hosted
			w.LoadErr = apperr.Errorf("worker %q has a damaged record, %s: %w", d.Name, d.recordPath(), err).
				WithHint("its messages and reports are beside that file, and its work is in %s", d.Worktree())
			return w, nil
		}
		w.Reports, w.Malformed = d.scanReports(w.lastOpened(), w.Spec.Output)
		if w.Remote, err = d.readRemote(); err != nil {
			w.Record, w.Remote, w.Live = Record{}, nil, w.hosted
			w.LoadErr = apperr.Errorf("worker %q has a damaged file, %s: %w", d.Name, d.remotePath(), err).
				WithHint("remove that file; the next push then goes to a new branch")
			return w, nil
		}

		w.Live = w.AwaitsLaunch() || (w.hosted && (w.Launch == nil || w.Launch.Exit == nil))
		w.Restarting = w.State() == Gone && isLocked(d.Path("restart.lock"))
		w.Withdrawn = !w.StoppedAt.IsZero() && exists(d.withdrawnMark())
		w.LastFailure = d.readFailure()
		now, err := os.Stat(d.recordPath())
		rewritten := err == nil && !sameVersion(version, now) // a new round may own some of those reports
		restarted := !w.hosted && w.isHostedNow()             // it would wrongly look gone
		if rewritten || restarted {
			continue
		}
		w.observeLink()
		return w, text
	}
}

// readLiveness tests the lock first: whoever starts a far host holds the local lock until the copy shows that host.
func (d WorkerDir) readLiveness() (hosted bool, far *Far, err error) {
	hosted = isLocked(d.Path("host.lock"))
	far, err = d.readFar()
	return hosted || (far != nil && far.Hosted), far, err
}

// isHostedNow is Hosted, with no look for a far machine if the worker is known to have none.
func (w *Worker) isHostedNow() bool {
	if w.Spec.IsLocal() {
		return isLocked(w.Path("host.lock"))
	}
	return w.Hosted()
}

// sameVersion compares more than the inode, because a later version of the file may reuse it.
func sameVersion(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func (d WorkerDir) recordPath() string { return d.Path("worker.json") }

func readRecord(path string, into *Record) (text []byte, version fs.FileInfo, err error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	if version, err = f.Stat(); err != nil {
		return nil, nil, err
	}
	text = make([]byte, version.Size())
	if _, err := io.ReadFull(f, text); err != nil {
		return nil, nil, err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return nil, nil, err
	}
	if into.CreatedAt.IsZero() {
		return nil, nil, errors.New("it is not a worker's record")
	}
	return text, version, nil
}

// Report returns the report that stands in the current round: the latest final one, else the latest. It is nil while
// a message is on its way.
func (w *Worker) Report() *Report {
	if w.RoundUnopened() || len(w.Reports) == 0 {
		return nil
	}
	for i, report := range slices.Backward(w.Reports) {
		if report.Final() {
			return &w.Reports[i]
		}
	}
	return &w.Reports[len(w.Reports)-1]
}

// Final returns the report that stands if it is a final one, and nil otherwise.
func (w *Worker) Final() *Report {
	if report := w.Report(); report != nil && report.Final() {
		return report
	}
	return nil
}

// WaitsForPerson reports whether the worker is interactive, and is between two of the person's prompts. wavedeck cannot
// see the turns of a plain command, so that always counts as waiting.
func (w *Worker) WaitsForPerson() bool {
	if !w.Spec.Interactive || !w.Live || w.Launch == nil || w.RoundUnopened() {
		return false
	}
	return w.Launch.Activity == Idle || w.Spec.Plain()
}

// MayLackBrief reports whether the worker is silent, and was never seen to take its brief.
func (w *Worker) MayLackBrief() bool {
	return w.State() == Silent && len(w.Rounds) == 1 && w.Delivery() == Unconfirmed
}

// FinalID returns the ID of the final report that stands, or the empty string.
func (w *Worker) FinalID() string {
	if final := w.Final(); final != nil {
		return final.ID
	}
	return ""
}

// FinalsOf returns the final reports of a round, counted from 1, oldest first.
func (w *Worker) FinalsOf(round int) []Report {
	if round == w.lastOpened() {
		return slices.DeleteFunc(slices.Clone(w.Reports), func(r Report) bool { return !r.Final() })
	}
	finals := slices.Clone(w.Rounds[round-1].Finals)
	for i, report := range finals {
		if report.File != "" {
			finals[i].Path = filepath.Join(w.archiveDir(round), report.File)
		}
	}
	return finals
}

// Verdict returns the verdict on the report that stands, or nil if that has none yet.
func (w *Worker) Verdict() *Verdict {
	if report := w.Final(); report != nil {
		if v := w.Current().Verdict; v != nil && v.Report == report.ID {
			return v
		}
	}
	return nil
}

// StartDir is the folder in which the worker's agent starts.
func (w *Worker) StartDir() string { return filepath.Join(w.Worktree(), w.Spec.Dir) }

// Text returns a message's text.
func (d WorkerDir) Text(m Message) (string, error) {
	text, err := os.ReadFile(d.messagePath(m.ID))
	if err == nil && (len(text) == 0 || text[0] == 0) {
		err = fmt.Errorf("%s is damaged", d.messagePath(m.ID))
	}
	return string(text), err
}

func (d WorkerDir) messagePath(id int) string { return d.Path(fmt.Sprintf("message-%d.md", id)) }

// MayEndAgent reports whether the worker is accepted or landed, and has an agent that no person is using.
func (w *Worker) MayEndAgent() bool {
	if !w.Accepted() || !w.Live || w.Launch == nil || w.Spec.Plain() || w.Unreachable {
		return false
	}
	return !w.Launch.Attended && !w.Launch.Draft && !w.HeldByPerson()
}
