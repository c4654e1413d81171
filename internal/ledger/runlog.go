package ledger

import (
	"errors"
	"os"
	"sync"
	"time"
)

// keptRunLogs is how many logs of earlier runs stay.
const keptRunLogs = 100

// mostLogBytes is the size at which a run's log begins again. The part before that stays, as NAME.1.
const mostLogBytes = 4 << 20

// A RunLog is the file in which one run says what it does. Several goroutines may write to it.
type RunLog struct {
	Path string

	mu sync.Mutex
}

// Write opens the file each time, so it makes it again if later runs have pushed it out.
func (log *RunLog) Write(text []byte) (int, error) {
	log.mu.Lock()
	defer log.mu.Unlock()
	if info, err := os.Stat(log.Path); err == nil && info.Size() >= mostLogBytes {
		_ = os.Rename(log.Path, log.Path+".1") // the next line tries again
	}
	file, err := os.OpenFile(log.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	n, err := file.Write(text)
	return n, errors.Join(err, file.Close())
}

// CreateRunLog creates an empty log.
func (l *Ledger) CreateRunLog() (*RunLog, error) {
	dir := l.path("runs")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	names, err := readNames(dir)
	if err != nil {
		return nil, err
	}
	for _, name := range names[:max(len(names)-keptRunLogs, 0)] {
		_ = os.Remove(l.path("runs", name)) // the next run tries again
	}
	file, err := os.CreateTemp(dir, time.Now().UTC().Format("2006-01-02T150405Z")+"-*.log")
	if err != nil {
		return nil, err
	}
	return &RunLog{Path: file.Name()}, file.Close()
}
