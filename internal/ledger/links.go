package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/proc"
	"github.com/wavedeck/wavedeck/internal/socket"
	"github.com/wavedeck/wavedeck/internal/worker"
)

const (
	// LinkVerb is the hidden verb of a link process. Its arguments are the ledger's folder, Machine and PodOf.
	LinkVerb = "_link"
	// unreachableAfter is how old a link's last news may be. A link that runs notices a silence sooner.
	unreachableAfter = 15 * time.Second
	// linkStartTimeout is how long a link process may take to open its socket.
	linkStartTimeout = 20 * time.Second
)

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
	data, _ := os.ReadFile(k.Path("status.json"))
	_ = json.Unmarshal(data, &status)
	return status
}

// SetStatus is for whoever holds the link's lock. It does not wait for the disk.
func (k Link) SetStatus(status worker.LinkStatus) error {
	data, err := json.Marshal(status)
	if err == nil {
		err = os.WriteFile(k.Path(".status"), data, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(k.Path(".status"), k.Path("status.json"))
}

// An observedLink is a status that was just read. The many workers of one listing share it.
type observedLink struct {
	status worker.LinkStatus
	at     time.Time
}

// observe returns the link's status. It starts the link unless that has no pod, and needs none.
func (k Link) observe(needsPod bool) worker.LinkStatus {
	const sharedFor = 5 * time.Millisecond
	if last, found := k.Ledger.observedLinks.Load(k); found && time.Since(last.(observedLink).at) < sharedFor {
		return last.(observedLink).status
	}
	status := k.Status()
	if (needsPod || !status.NoPod) && !k.IsRunning() {
		_ = k.startKept() // a reader may have no write access, and then sees the machine as unreachable
		status = k.Status()
	}
	k.Ledger.observedLinks.Store(k, observedLink{status, time.Now()})
	return status
}

// IsRunning reports whether the link process runs.
func (k Link) IsRunning() bool { return isLocked(k.Path("link.lock")) }

// IsFailing reports whether the link process is trying in vain to reach its machine.
func (k Link) IsFailing() bool { return k.IsRunning() && k.Status().Problem != "" }

// Start starts the link process with this process's environment, unless it runs.
func (k Link) Start() error {
	if k.IsRunning() {
		return nil
	}
	if _, err := k.Ledger.Bin(); err != nil {
		return err
	}
	return k.startKept()
}

// startKept is Start with the home's copy of wavedeck as it is. A command that only looks replaces no binary.
func (k Link) startKept() error {
	if k.IsRunning() {
		return nil
	}
	if err := os.MkdirAll(k.Path(), 0o700); err != nil {
		return err
	}
	lock, err := tryLock(k.Path("link.lock"))
	if errors.Is(err, ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Unlock()
	_ = k.Ledger.recordLocation()                                      // the link finds the repository by that
	if status := k.Status(); !status.StartedAt.After(status.HeardAt) { // not again for one that keeps dying
		status.StartedAt = time.Now()
		_ = k.SetStatus(status)
	}
	log, err := os.OpenFile(k.Path("link.log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	return proc.Detached{
		Argv: []string{k.Ledger.BinPath(), LinkVerb, k.Ledger.Dir(), k.Machine, k.PodOf}, Dir: k.Ledger.Dir(),
		Env:    append(proc.CleanEnv(os.Environ()), "WAVEDECK_HOME="+k.Ledger.Home),
		Stderr: log, Files: lock.ShareWithChild(),
	}.Start()
}

// Target addresses calls about the machine as a whole. A call starts the link process if need be.
func (k Link) Target() link.Target { return link.Target{Machine: k.Machine, Open: k.dial} }

func (k Link) dial(ctx context.Context) (net.Conn, error) {
	for began, pause := time.Now(), time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		conn, err := socket.Dial(k.Socket())
		switch {
		case err == nil:
			return conn, nil
		case errors.Is(err, fs.ErrPermission):
			return nil, err
		case time.Since(began) > linkStartTimeout:
			return nil, link.Unreachable(k.Machine, "its link does not start; see "+k.Path("link.log"))
		}
		if err := k.Start(); err != nil {
			return nil, fmt.Errorf("starting the link to %q: %w", k.Machine, err)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// farIDMark, in the git folder, has the FarID. A repository that is moved may have no worktree to be known by.
const farIDMark = "wavedeck-far-id"

// FarID names the repository on other machines. Its random end keeps apart the users and state folders that share one.
func (l *Ledger) FarID(ctx context.Context) (id string, err error) {
	if id = l.StoredFarID(); id != "" {
		return id, nil
	}
	lock, err := takeLock(ctx, l.path("far-id.lock"), "")
	if err != nil {
		return "", err
	}
	defer lock.Unlock()
	if id = l.StoredFarID(); id != "" {
		return id, nil
	}
	label := l.Key[:strings.LastIndex(l.Key, "-")+1]
	id = label + strings.ToLower(rand.Text()[:8])
	_ = os.WriteFile(filepath.Join(cmp.Or(l.readPath(gitDirFile), l.Dir()), farIDMark), []byte(id), 0o600)
	return id, publish(l.path("far-id"), []byte(id))
}

// StoredFarID is FarID, or "" if the repository has used no other machine.
func (l *Ledger) StoredFarID() string { return l.readPath("far-id") }

// WorkerDirNamed returns the worker whose folder has this name. The folder need not exist.
func (l *Ledger) WorkerDirNamed(folder string) (WorkerDir, error) {
	dir, ok := l.parseWorkerDir(folder)
	if !ok || folder != filepath.Base(folder) {
		return dir, fmt.Errorf("%q is not the name of a worker's folder", folder)
	}
	return dir, nil
}

// FolderName is the last part of Path.
func (d WorkerDir) FolderName() string { return d.base() }
