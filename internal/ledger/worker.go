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
	LoadErr   error // why the record could not be read; the Record is then empty
	Live      bool  // its host runs and its agent has not exited
	Checking  bool
	Reports   []Report // of the round that owns the reports folder, oldest first
	Malformed []Malformed
	SeenAt    time.Time

	// UndoneLanding is set by changes.ObserveLandings: the landing of this round, which the base no longer has.
	UndoneLanding *Landing

	hosted bool
}

// Load reads the worker as it is now.
func (r WorkerDir) Load() *Worker {
	for {
		// Liveness comes first: a worker that reports and exits must not be seen dead without its report.
		w := &Worker{WorkerDir: r, hosted: r.Hosted(), Checking: r.checking(), SeenAt: time.Now()}
		read, err := r.readRecord(&w.Record)
		if err != nil {
			w.Record, w.LoadErr, w.Live = Record{}, err, w.hosted
			return w
		}
		w.Reports, w.Malformed = r.scanReports(w.lastOpened(), w.Spec.Output)
		// A round that opened meanwhile owns some of those reports; a resume that began meanwhile is not a death.
		if now, err := os.Stat(r.recordPath()); err == nil && !sameVersion(read, now) || !w.hosted && r.Hosted() {
			continue
		}
		w.Live = w.hosted && (w.Launch == nil || w.Launch.Exit == nil)
		return w
	}
}

// sameVersion looks past the inode, which the next file but one may reuse.
func sameVersion(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func (r WorkerDir) recordPath() string { return r.Path("worker.json") }

func (r WorkerDir) readRecord(into *Record) (fs.FileInfo, error) {
	info, err := func() (fs.FileInfo, error) {
		f, err := os.OpenFile(r.recordPath(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		info, err := f.Stat()
		if err != nil {
			return nil, err
		}
		data := make([]byte, info.Size())
		if _, err := io.ReadFull(f, data); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(data, into); err != nil {
			return nil, err
		}
		if into.CreatedAt.IsZero() {
			return nil, errors.New("it is not a worker's record")
		}
		return info, nil
	}()
	if err != nil {
		return nil, apperr.Errorf("worker %q has a damaged record, %s: %w", r.Name, r.recordPath(), err).
			WithHint("its messages and reports are beside that file, and its work is in %s", r.Worktree())
	}
	return info, nil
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

// Final is Report, if that is final.
func (w *Worker) Final() *Report {
	if report := w.Report(); report != nil && report.Final() {
		return report
	}
	return nil
}

// FinalID is Final's ID, or empty.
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

// Text returns a message's text.
func (r WorkerDir) Text(m Message) (string, error) {
	text, err := os.ReadFile(r.messagePath(m.ID))
	if err == nil && (len(text) == 0 || text[0] == 0) {
		err = fmt.Errorf("%s is damaged", r.messagePath(m.ID))
	}
	return string(text), err
}

func (r WorkerDir) messagePath(id int) string { return r.Path(fmt.Sprintf("message-%d.md", id)) }
