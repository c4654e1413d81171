package ledger

import (
	"os"
	"time"
)

// keptRunLogs is how many logs of earlier runs stay.
const keptRunLogs = 100

// CreateRunLog creates the file in which one run says what it does.
func (l *Ledger) CreateRunLog() (*os.File, error) {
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
	return os.CreateTemp(dir, time.Now().UTC().Format("2006-01-02T150405Z")+"-*.log")
}
