package ledger

import "time"

// RestartPoll is how soon to read a worker that is Restarting again. The release of a lock makes no file event.
const RestartPoll = 100 * time.Millisecond

// TryRestart takes the lock that marks a worker's agent as being replaced, or returns ErrLocked. Hold it from before
// the old agent is ended until the new launch is recorded. Nobody waits for this lock.
func (d WorkerDir) TryRestart() (*Lock, error) { return tryLock(d.Path("restart.lock")) }
