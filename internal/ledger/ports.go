package ledger

import (
	"errors"
	"hash/fnv"
	"os"
	"path/filepath"
	"strconv"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// Both ranges lie below the ports that systems give to outgoing connections.
const (
	portsEach                 = 10
	workerPorts, workerBlocks = 20000, 1000
	checkPorts, checkBlocks   = 30000, 250
)

// WorkerPort leases ten ports to the worker until the lock is released, and returns the first. A worker gets the
// same ones at each launch if they are free.
func (r WorkerDir) WorkerPort() (int, *Lock, error) { return r.leasePorts(workerPorts, workerBlocks) }

// CheckPort is WorkerPort for a check of the worker.
func (r WorkerDir) CheckPort() (int, *Lock, error) { return r.leasePorts(checkPorts, checkBlocks) }

func (r WorkerDir) leasePorts(first, blocks int) (int, *Lock, error) {
	dir := filepath.Join(r.Ledger.Home, "ports")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return 0, nil, err
	}
	hash := fnv.New32a()
	hash.Write([]byte(r.Ledger.Dir()))
	for i := range blocks {
		port := first + (int(hash.Sum32()>>1)+r.Number+i)%blocks*portsEach
		if lock, err := tryLock(filepath.Join(dir, strconv.Itoa(port))); !errors.Is(err, ErrLocked) {
			return port, lock, err
		}
	}
	return 0, nil, apperr.Errorf("every block of ports is in use").WithHint("stop some workers")
}
