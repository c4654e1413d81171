package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// A Worker is a worker's folder, and the facts that were read from it.
type Worker struct {
	WorkerDir
	worker.Facts
}

// WorkerOf returns the worker of this ledger that the facts are about.
func (l *Ledger) WorkerOf(facts *worker.Facts) *Worker {
	return &Worker{WorkerDir{l, facts.Number, facts.Name}, *facts}
}

// Load reads the worker as it is now.
func (d WorkerDir) Load() *Worker {
	for {
		// Liveness comes first: a worker that reports and exits must not be seen dead without its report.
		w := &Worker{d, worker.Facts{Label: worker.Label{Number: d.Number, Name: d.Name}, Checking: d.checking(), SeenAt: time.Now()}}
		var placementErr error
		w.HasHost, w.Placement, placementErr = d.readLiveness()
		version, err := readRecord(d.recordPath(), &w.Record)
		if err == nil && placementErr != nil {
			err = fmt.Errorf("%s: %w", placementFile, placementErr)
		}
		if err != nil {
			w.Record = worker.Record{}
			w.Live = w.HasHost
			w.LoadErr = apperr.Errorf("worker %q has a damaged record, %s: %w", d.Name, d.recordPath(), err).
				WithHint("its messages and reports are beside that file, and its work is in %s", d.Worktree())
			return w
		}
		w.readReports()
		if w.Pushed, err = readIfExists[worker.Pushed](d.remotePath()); err != nil {
			w.Record, w.Pushed, w.Live = worker.Record{}, nil, w.HasHost
			w.LoadErr = apperr.Errorf("worker %q has a damaged file, %s: %w", d.Name, d.remotePath(), err).
				WithHint("remove that file; the next push then goes to a new branch")
			return w
		}

		w.locateFinals()
		w.Live = w.AwaitsLaunch() || (w.HasHost && (w.Launch == nil || w.Launch.Exit == nil))
		w.Restarting = w.State() == worker.Gone && isLocked(d.Path("restart.lock"))
		w.LastFailure = readOrZero[*worker.Failure](d.Path(failureFile))
		now, err := os.Stat(d.recordPath())
		rewritten := err == nil && !sameVersion(version, now) // a new round may own some of those reports
		restarted := !w.HasHost && w.isHostedNow()            // it would wrongly look gone
		if rewritten || restarted {
			continue
		}
		w.observeLink()
		return w
	}
}

// readLiveness tests the lock first: whoever starts a host elsewhere holds the local lock until the copy shows that host.
func (d WorkerDir) readLiveness() (hosted bool, placement *worker.Placement, err error) {
	hosted = isLocked(d.Path("host.lock"))
	placement, err = d.readPlacement()
	return hosted || (placement != nil && placement.Hosted), placement, err
}

// isHostedNow is Hosted, with no look for another machine if the worker is known to have none.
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

func readRecord(path string, into *worker.Record) (version fs.FileInfo, err error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if version, err = f.Stat(); err != nil {
		return nil, err
	}
	text := make([]byte, version.Size())
	if _, err := io.ReadFull(f, text); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return nil, err
	}
	if into.CreatedAt.IsZero() {
		return nil, errors.New("it is not a worker's record")
	}
	return version, nil
}

// StartDir is the folder in which the worker's agent starts.
func (w *Worker) StartDir() string { return filepath.Join(w.Worktree(), w.Spec.Dir) }

// Text returns a message's text.
func (d WorkerDir) Text(m worker.Message) (string, error) {
	text, err := os.ReadFile(d.messagePath(m.ID))
	if err == nil && (len(text) == 0 || text[0] == 0) {
		err = fmt.Errorf("%s is damaged", d.messagePath(m.ID))
	}
	return string(text), err
}

func (d WorkerDir) messagePath(id int) string { return d.Path(fmt.Sprintf("message-%d.md", id)) }

// locateFinals says where the longer texts of earlier rounds' reports are.
func (w *Worker) locateFinals() {
	for i, round := range w.Rounds {
		for j, report := range round.Finals {
			if report.File != "" {
				round.Finals[j].Path = filepath.Join(w.archiveDir(i+1), report.File)
			}
		}
	}
}

// ChildOf reports whether parent dispatched the worker. A nil parent stands for anyone who is no worker.
func (w *Worker) ChildOf(parent *WorkerDir) bool {
	if parent == nil {
		return w.Spec.Parent == nil
	}
	return w.Spec.Parent != nil && *w.Spec.Parent == parent.ID()
}

func (d WorkerDir) goalPath(digest string) string { return d.Path("goal-" + digest + ".md") }

// SaveGoal keeps a goal for people to read. The worker has it in its brief, so this copy is safe to lose.
func (d WorkerDir) SaveGoal(goal string) error {
	return os.WriteFile(d.goalPath(worker.DigestOf(goal)), []byte(goal), 0o600)
}

// Goal returns the whole goal of the worker's latest brief, or its title if that is all that was kept.
func (w *Worker) Goal() string {
	goal, err := os.ReadFile(w.goalPath(w.Spec.GoalDigest))
	if err != nil || worker.DigestOf(string(goal)) != w.Spec.GoalDigest {
		return w.Spec.Title
	}
	return string(goal)
}

// failureFile is apart from the record, because it must be writable while the worker's machine does not answer.
const failureFile = "failure.json"

// SaveFailure stores the worker's last failure, or removes it if f is nil.
func (d WorkerDir) SaveFailure(f *worker.Failure) error {
	if f == nil {
		return os.RemoveAll(d.Path(failureFile))
	}
	return publishJSON(d.Path(failureFile), f)
}
