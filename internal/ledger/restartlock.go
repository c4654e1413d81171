package ledger

import "time"

// RestartPoll is how soon to ask IsBeingRestarted again. The release of a lock makes no file event.
const RestartPoll = 100 * time.Millisecond

// TryRestart takes the lock that marks a worker's agent as being replaced, or returns ErrLocked. Hold it from before
// the old agent is ended until the new launch is recorded. Nobody waits for this lock.
func (d WorkerDir) TryRestart() (*Lock, error) { return tryLock(d.Path("restart.lock")) }

// IsBeingRestarted reports whether a worker that was read as gone is only between two launches. It reads the disk.
func (w *Worker) IsBeingRestarted() bool {
	if w.State() != Gone {
		return false
	}
	if isLocked(w.Path("restart.lock")) {
		return true
	}
	now := w.Load().Launch // the restart may have finished since the worker was read
	return now != nil && now.Token != w.Launch.Token
}
