package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/worker"
)

// unreachableAfter is how old a link's last news may be. A link that runs notices a silence sooner.
const unreachableAfter = 15 * time.Second

// A Link is the local process that holds the one connection to a machine, for one repository.
type Link struct {
	Ledger  *Ledger
	Machine string
	PodOf   string // in a cluster, the folder name of the worker whose pod it leads to
}

// Path names a file in the link's folder.
func (k Link) Path(parts ...string) string {
	return filepath.Join(append([]string{k.Ledger.path("links", strings.TrimSuffix(k.Machine+"@"+k.PodOf, "@"))}, parts...)...)
}

// Socket is where the link process takes calls.
func (k Link) Socket() string { return k.Path("link.sock") }

// Status returns the zero value if the link has never run.
func (k Link) Status() (status worker.LinkStatus) {
	_ = readJSON(k.Path("status.json"), &status)
	return status
}

// SetStatus is for whoever holds the link's lock. It does not wait for the disk.
func (k Link) SetStatus(status worker.LinkStatus) error {
	return renameJSON(k.Path(".status"), k.Path("status.json"), status)
}

// IsRunning reports whether the link process runs.
func (k Link) IsRunning() bool { return isLocked(k.Path("link.lock")) }

// IsFailing reports whether the link process is trying in vain to reach its machine.
func (k Link) IsFailing() bool { return k.IsRunning() && k.Status().Problem != "" }

// TryStart takes the lock that a new link process inherits, and gives that process the time to connect.
func (k Link) TryStart() (*Lock, error) {
	if err := os.MkdirAll(k.Path(), 0o700); err != nil {
		return nil, err
	}
	lock, err := tryLock(k.Path("link.lock"))
	if err != nil {
		return nil, err
	}
	_ = k.Ledger.recordLocation()                                      // the link finds the repository by that
	if status := k.Status(); !status.StartedAt.After(status.HeardAt) { // not again for one that keeps dying
		status.StartedAt = time.Now()
		_ = k.SetStatus(status)
	}
	return lock, nil
}

// UsesMachines reports whether the repository may have a worker on another machine.
func (l *Ledger) UsesMachines() bool { return exists(l.path("links")) || exists(l.path("far-id")) }

// WithPeers returns the ledger, and the others that open and have workers which report to one of its owners.
func (l *Ledger) WithPeers() []*Ledger {
	all := []*Ledger{l}
	names, _ := l.Owners()
	for _, name := range names {
		owner, _ := l.Owner(name) // its inbox reports any damage
		for _, key := range owner.Peers {
			if peer, err := l.Peer(key); err == nil {
				all = append(all, peer)
			}
		}
	}
	return all
}

// idOnMachinesMark, in the git folder, has the IDOnMachines. A repository that is moved may have no worktree to be known by.
const idOnMachinesMark = "wavedeck-far-id"

// IDOnMachines names the repository on other machines. Its random end keeps apart the users and state folders that share one.
func (l *Ledger) IDOnMachines(ctx context.Context) (id string, err error) {
	if id = l.StoredIDOnMachines(); id != "" {
		return id, nil
	}
	lock, err := takeLock(ctx, l.path("far-id.lock"), "")
	if err != nil {
		return "", err
	}
	defer lock.Unlock()
	if id = l.StoredIDOnMachines(); id != "" {
		return id, nil
	}
	label := l.Key[:strings.LastIndex(l.Key, "-")+1]
	id = label + strings.ToLower(rand.Text()[:8])
	_ = os.WriteFile(filepath.Join(cmp.Or(l.readPath(gitDirFile), l.Dir()), idOnMachinesMark), []byte(id), 0o600)
	return id, publish(l.path("far-id"), []byte(id))
}

// StoredIDOnMachines is IDOnMachines, or "" if the repository has used no other machine.
func (l *Ledger) StoredIDOnMachines() string { return l.readPath("far-id") }

// WorkerDirNamed returns the worker whose folder has this name. The folder need not exist.
func (l *Ledger) WorkerDirNamed(folder string) (WorkerDir, error) {
	dir, ok := l.parseWorkerDir(folder)
	if !ok || folder != filepath.Base(folder) {
		return dir, fmt.Errorf("%q is not the name of a worker's folder", folder)
	}
	return dir, nil
}
