package ledger

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// ErrLocked means that a living process holds the lock.
var ErrLocked = errors.New("another process holds the lock")

// A Lock is an exclusive flock.
type Lock struct {
	File   *os.File
	shared bool
}

// ShareWithChild returns the ExtraFiles by which a child carries the lock on, with no gap in which it would look dead.
// Unlock then gives up only this process's share.
func (k *Lock) ShareWithChild() []*os.File {
	k.shared = true
	return []*os.File{k.File}
}

// Unlock releases the lock. Closing alone would not, while another goroutine's child is between fork and exec.
func (k *Lock) Unlock() {
	if !k.shared {
		_ = flock(k.File, syscall.LOCK_UN)
	}
	_ = k.File.Close()
}

// Inherited adopts the lock that the parent passed as the first of ExtraFiles, and keeps it from further children.
// It closes whatever else came down from the caller's shell, whose pipes and locks must not outlive it here.
func Inherited() *Lock {
	const fd = 3
	syscall.CloseOnExec(fd)
	open, _ := readNames("/dev/fd")
	for _, name := range open {
		other, _ := strconv.Atoi(name)
		if flags, err := unix.FcntlInt(uintptr(other), unix.F_GETFD, 0); other > fd && err == nil && flags&unix.FD_CLOEXEC == 0 {
			syscall.Close(other)
		}
	}
	return &Lock{File: os.NewFile(fd, "inherited lock")}
}

// LockRepo serialises filing workers and changing git's list of worktrees.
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

// LockLand serialises moving base branches.
func (l *Ledger) LockLand(ctx context.Context) (*Lock, error) {
	return takeLock(ctx, l.path("land.lock"), "landing")
}

// TryHost takes the lock that makes a worker live, or returns ErrHeld.
func (r WorkerDir) TryHost() (*Lock, error) { return tryLock(r.Path("host.lock")) }

// TryVerify takes the lock that marks a worker as being checked, or returns ErrHeld.
func (r WorkerDir) TryVerify() (*Lock, error) { return tryLock(r.Path("verify.lock")) }

// Hosted reports whether a process holds the worker's host lock now.
func (r WorkerDir) Hosted() bool { return isLocked(r.Path("host.lock")) }

func (r WorkerDir) checking() bool { return isLocked(r.Path("verify.lock")) }

// takeLock waits for the exclusive lock at path. What it guards is named to the user if the wait is long.
func takeLock(ctx context.Context, path, guards string) (*Lock, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := awaitLock(ctx, f, syscall.LOCK_EX, guards); err != nil {
		return nil, err
	}
	return &Lock{File: f}, nil
}

func tryLock(path string) (*Lock, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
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
		// Someone who only probes is in the way for an instant; a holder refuses a probe too.
		if isLocked(path) {
			err = ErrLocked
			break
		}
		runtime.Gosched()
	}
	f.Close()
	return nil, err
}

// isLocked probes with a shared lock, so that those who look never see each other.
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
