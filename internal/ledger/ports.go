package ledger

import (
	"errors"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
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

// nearBlocks is how far a worker looks for its own block, or for one that is nobody's. It bounds the cost of a launch
// among thousands of worktrees.
const nearBlocks = 100

// WorkerPort leases ten ports to the worker until the lock is released, and returns the first. They stay the worker's
// between its launches, for exec and dev: the lock file names its worktree, and others pass them over while that exists.
func (d WorkerDir) WorkerPort() (int, *Lock, error) {
	ports := d.portsInOrder(firstWorkerPort, workerBlocks)
	owner := func(port int) string {
		tree, _ := os.ReadFile(d.portFile(port)) // it is made on demand
		return string(tree)
	}
	isOwn := func(port int) bool { return owner(port) == d.Worktree() }
	own := slices.DeleteFunc(slices.Clone(ports[:nearBlocks]), func(port int) bool { return !isOwn(port) })

	port, lock, err := d.leasePorts(own, func(port int) bool { return isOwn(port) && (d.DevServer() != nil || hasNoServer(port)) })
	if errors.Is(err, errNoPorts) {
		port, lock, err = d.leasePorts(ports[:nearBlocks], func(port int) bool {
			_, err := os.Lstat(owner(port))
			return err != nil && hasNoServer(port)
		})
	}
	if errors.Is(err, errNoPorts) {
		port, lock, err = d.leasePorts(ports, hasNoServer)
	}
	if err != nil || slices.Contains(own, port) {
		return port, lock, err
	}
	// A full disk must not stop the launch, and the lock alone keeps running workers apart.
	for _, old := range own {
		_ = os.Truncate(d.portFile(old), 0)
	}
	_ = os.WriteFile(d.portFile(port), []byte(d.Worktree()), 0o600)
	return port, lock, nil
}

// CheckPort leases ten ports to a check of the worker until the lock is released, and returns the first.
func (d WorkerDir) CheckPort() (int, *Lock, error) {
	return d.leasePorts(d.portsInOrder(firstCheckPort, checkBlocks), hasNoServer)
}

func (d WorkerDir) portsDir() string         { return filepath.Join(d.Ledger.Home, "ports") }
func (d WorkerDir) portFile(port int) string { return filepath.Join(d.portsDir(), strconv.Itoa(port)) }

// portsInOrder lists the first port of each block, from the one that the worker prefers.
func (d WorkerDir) portsInOrder(first, blocks int) []int {
	hash := fnv.New32a()
	hash.Write([]byte(d.Ledger.Dir()))
	preferred := int(hash.Sum32()>>1) + d.Number
	ports := make([]int, blocks)
	for i := range ports {
		ports[i] = first + (preferred+i)%blocks*PortsEach
	}
	return ports
}

var errNoPorts = apperr.Errorf("every block of ports is in use").WithHint("stop some workers")

// leasePorts takes the first of the blocks that nobody has locked, and that fits. It asks that under the block's lock.
func (d WorkerDir) leasePorts(ports []int, fits func(port int) bool) (int, *Lock, error) {
	if err := os.MkdirAll(d.portsDir(), 0o700); err != nil {
		return 0, nil, err
	}
	for _, port := range ports {
		lock, err := tryLock(d.portFile(port))
		switch {
		case errors.Is(err, ErrLocked):
		case err == nil && !fits(port):
			lock.Unlock()
		default:
			return port, lock, err
		}
	}
	return 0, nil, errNoPorts
}

// hasNoServer reports whether nothing listens in the block. A worker could not use such a port.
func hasNoServer(first int) bool {
	for i := range PortsEach {
		if socket.IsServed(first + i) {
			return false
		}
	}
	return true
}
