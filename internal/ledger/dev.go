package ledger

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// A DevServer is a worker's running dev command.
type DevServer struct {
	URL     string         `json:"url"` // empty for a moment as it starts
	Answers bool           `json:"answers"`
	Keeper  worker.Process `json:"keeper"`
}

// DevLog has the output of the worker's latest dev command. Like ScreenLog, it is in a folder that nobody watches.
func (d WorkerDir) DevLog() string { return d.Path("dev", "dev.log") }

func (d WorkerDir) devLock() string { return d.Path("dev", "lock") }

// The servers' records are in one folder, so that finding them costs nothing for each worker.
func (d WorkerDir) devRecord() string { return d.Ledger.path("dev", d.FolderName()) }

// TryDev takes the lock that marks a worker as having a dev server, or returns ErrLocked.
func (d WorkerDir) TryDev() (*Lock, error) {
	err := errors.Join(os.MkdirAll(filepath.Dir(d.devLock()), 0o700), os.MkdirAll(filepath.Dir(d.devRecord()), 0o700))
	if err != nil {
		return nil, err
	}
	return d.tryProcessLock(filepath.Join("dev", "lock"))
}

// SaveDevServer stores the server, or removes its record for nil. The caller holds TryDev's lock.
func (d WorkerDir) SaveDevServer(s *DevServer) error {
	if s == nil {
		return os.RemoveAll(d.devRecord())
	}
	return publishJSON(d.devRecord(), s)
}

// DevServer returns the worker's dev server, or nil if none runs.
func (d WorkerDir) DevServer() *DevServer {
	if !isLocked(d.devLock()) {
		return nil
	}
	return new(readOrZero[DevServer](d.devRecord()))
}

// DevFolders returns the names of the folders of the workers that may have a dev server.
func (l *Ledger) DevFolders() []string {
	names, _ := readNames(l.path("dev")) // what cannot be read has no server to show
	return names
}

// DevLogTail returns at most the last limit bytes of DevLog, or "" if there is none.
func (d WorkerDir) DevLogTail(limit int64) string {
	log, err := os.Open(d.DevLog())
	if err != nil {
		return ""
	}
	defer log.Close()
	size, _ := log.Seek(0, io.SeekEnd)
	tail, _ := io.ReadAll(io.NewSectionReader(log, max(size-limit, 0), limit))
	return string(tail)
}
