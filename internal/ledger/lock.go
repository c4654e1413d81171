package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// ErrLocked means that a living process holds the lock.
var ErrLocked = errors.New("another process holds the lock")

// A Lock is an exclusive flock.
type Lock struct {
	File   *os.File
	shared bool
}

// ShareWithChild returns the ExtraFiles that pass the lock to a child, so that it is never free in between. After this,
// Unlock gives up only this process's share.
func (k *Lock) ShareWithChild() []*os.File {
	k.shared = true
	return []*os.File{k.File}
}

// Unlock releases the lock. Closing the file is not enough: a child that another goroutine has forked holds a copy of
// the descriptor until it calls exec.
func (k *Lock) Unlock() {
	if !k.shared {
		_ = flock(k.File, syscall.LOCK_UN)
	}
	_ = k.File.Close()
}

// Inherited returns the lock that the parent passed as the first of ExtraFiles. This process's children do not get it.
// It closes every other inherited descriptor, so that the pipes and locks of the caller's shell do not stay open here.
func Inherited() *Lock {
	const fd = 3
	syscall.CloseOnExec(fd)
	open, _ := readNames("/dev/fd")
	for _, name := range open {
		other, _ := strconv.Atoi(name)
		flags, err := unix.FcntlInt(uintptr(other), unix.F_GETFD, 0)
		inherited := err == nil && flags&unix.FD_CLOEXEC == 0 // Go sets the flag on all that it opens
		if other > fd && inherited {
			syscall.Close(other)
		}
	}
	return &Lock{File: os.NewFile(fd, "inherited lock")}
}

// LockRepo takes the lock for creating workers and for changing git's list of worktrees.
func (l *Ledger) LockRepo(ctx context.Context) (*Lock, error) {
	return takeLock(ctx, l.path("repo.lock"), "the repository's worktrees")
}

// WithRepoLock runs do while it holds LockRepo.
func (l *Ledger) WithRepoLock(ctx context.Context, do func() error) error {
	lock, err := l.LockRepo(ctx)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	return do()
}

// LockLand takes the lock for moving a base branch.
func (l *Ledger) LockLand(ctx context.Context) (*Lock, error) {
	return takeLock(ctx, l.path("land.lock"), "landing")
}

// TryHost takes the lock that makes a worker live, or returns ErrLocked.
func (d WorkerDir) TryHost() (*Lock, error) {
	if placement, _ := d.readPlacement(); placement != nil && placement.Hosted {
		return nil, ErrLocked
	}
	return d.tryProcessLock("host.lock")
}

// TryVerify takes the lock that marks a worker as being checked, or returns ErrLocked.
func (d WorkerDir) TryVerify() (*Lock, error) { return d.tryProcessLock("verify.lock") }

// LockPrune waits until no other process is pruning the worker.
func (d WorkerDir) LockPrune(ctx context.Context) (*Lock, error) {
	return takeLock(ctx, d.Path("prune.lock"), "the pruning of "+d.Name)
}

// IsBeingPruned reports whether a process holds LockPrune.
func (d WorkerDir) IsBeingPruned() bool { return isLocked(d.Path("prune.lock")) }

// tryProcessLock takes a lock that is about to be passed to a detached process. That process finds the repository
// through the ledger's files, so they are brought up to date first.
func (d WorkerDir) tryProcessLock(name string) (*Lock, error) {
	lock, err := tryLock(d.Path(name))
	if err == nil {
		_ = d.Ledger.recordLocation() // a full disk must not keep prune from taking the lock
	}
	return lock, err
}

// Hosted reports whether a process holds the worker's host lock now, here or on its machine.
func (d WorkerDir) Hosted() bool {
	hosted, _, _ := d.readLiveness()
	return hosted
}

func (d WorkerDir) checking() bool { return isLocked(d.Path("verify.lock")) }

// openForLocking opens a lock file for writing, because NFS gives an exclusive lock on no other.
func openForLocking(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
}

// takeLock waits for the exclusive lock at path. If the wait is long, the user is told what the lock guards.
func takeLock(ctx context.Context, path, guards string) (*Lock, error) {
	f, err := openForLocking(path)
	if err != nil {
		return nil, err
	}
	if err := awaitLock(ctx, f, syscall.LOCK_EX, guards); err != nil {
		return nil, err
	}
	return &Lock{File: f}, nil
}

func tryLock(path string) (*Lock, error) {
	f, err := openForLocking(path)
	if err != nil {
		return nil, err
	}
	for {
		if err = flock(f, syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return &Lock{File: f}, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			break
		}
		// A reader's shared lock can also cause EWOULDBLOCK. Retry unless a shared lock fails too.
		if isLocked(path) {
			err = ErrLocked
			break
		}
		runtime.Gosched()
	}
	f.Close()
	return nil, err
}

// isLocked reports whether a process holds the exclusive lock. It tries a shared lock, which needs no write access and
// does not conflict with other readers.
func isLocked(path string) bool {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(fd)
	return errors.Is(syscall.Flock(fd, syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

func flock(f *os.File, how int) error {
	for {
		if err := syscall.Flock(int(f.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return os.NewSyscallError("flock", err)
		}
	}
}

// TryRestart takes the lock that marks a worker's agent as being replaced, or returns ErrLocked. Hold it from before
// the old agent is ended until the new launch is recorded. Nobody waits for this lock.
func (d WorkerDir) TryRestart() (*Lock, error) { return tryLock(d.Path("restart.lock")) }

// longWait is how long a wait for a lock may last before the user is told of it.
const longWait = 2 * time.Second

type longWaitKey struct{}

// OnLongWait returns a context under which a long wait for a lock calls tell, with a line that says what it waits for.
func OnLongWait(ctx context.Context, tell func(line string)) context.Context {
	return context.WithValue(ctx, longWaitKey{}, tell)
}

// awaitLock locks f, and closes it on an error. A free lock is taken even if the context has ended, so that clean-up
// can still be recorded. If guards is empty, a long wait is expected and is not announced.
func awaitLock(ctx context.Context, f *os.File, how int, guards string) error {
	err := flock(f, how|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		locked := make(chan error, 1)
		go func() { locked <- flock(f, how) }()
		tell, _ := ctx.Value(longWaitKey{}).(func(string))
		if tell != nil && guards != "" {
			line := fmt.Sprintf("waiting for another wavedeck process, which has locked %s (%s)", guards, f.Name())
			timer := time.AfterFunc(longWait, func() { tell(line) })
			defer timer.Stop()
		}
		select {
		case err = <-locked:
		case <-ctx.Done():
			// The system call cannot be interrupted, so give the lock back when it comes.
			go func() {
				<-locked
				(&Lock{File: f}).Unlock()
			}()
			return ctx.Err()
		}
	}
	if err != nil {
		f.Close()
	}
	return err
}
