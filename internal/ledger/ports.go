package ledger

import (
	"errors"
	"hash/fnv"
	"os"
	"path/filepath"
	"strconv"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/socket"
)

// Both ranges lie below the ports that systems give to outgoing connections.
const (
	PortsEach       = 10 // in a block
	firstWorkerPort = 20000
	workerBlocks    = 1000
	firstCheckPort  = 30000
	checkBlocks     = 250
)

// WorkerPort leases ten ports to the worker until the lock is released, and returns the first. A worker gets the
// same ones at each launch if they are free.
func (d WorkerDir) WorkerPort() (int, *Lock, error) {
	return d.leasePorts(firstWorkerPort, workerBlocks)
}

// CheckPort is WorkerPort for a check of the worker.
func (d WorkerDir) CheckPort() (int, *Lock, error) { return d.leasePorts(firstCheckPort, checkBlocks) }

func (d WorkerDir) leasePorts(first, blocks int) (int, *Lock, error) {
	dir := filepath.Join(d.Ledger.Home, "ports")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return 0, nil, err
	}
	hash := fnv.New32a()
	hash.Write([]byte(d.Ledger.Dir()))
	preferred := int(hash.Sum32()>>1) + d.Number
	for i := range blocks {
		block := (preferred + i) % blocks
		port := first + block*PortsEach
		lock, err := tryLock(filepath.Join(dir, strconv.Itoa(port)))
		switch {
		case errors.Is(err, ErrLocked):
		case err == nil && hasServer(port):
			lock.Unlock()
		default:
			return port, lock, err
		}
	}
	return 0, nil, apperr.Errorf("every block of ports is in use").WithHint("stop some workers")
}

// hasServer reports whether anything listens in the block. Such a block is not leased: the worker could not use that port,
// and its sandbox would be given the server, which may be the user's database.
func hasServer(first int) bool {
	for i := range PortsEach {
		if socket.IsServed(first + i) {
			return true
		}
	}
	return false
}
